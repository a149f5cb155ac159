#include "export/diff.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/save_flags.h"
#include "cli/view.h"
#include "export/save.h"
#include "profile/labels.h"

enum { BY, PER, FAIL_OVER, OUTPUT };

typedef struct sides {
    inprof_profile *profiles[INP_SIDES];
    inp_buffer names[INP_SIDES];
} sides;

static int load_two(const inp_call *call, sides *both) {
    if (call->operand_count != INP_SIDES)
        return inp_cli_wrong_call(call->command, "two PROFILEs are needed, or --by KEY=A,B");
    inp_detail detail = call->values[OUTPUT] ? INP_DETAIL_SAMPLES : INP_DETAIL_FEW_SAMPLES;
    int status = INP_EXIT_SUCCESS;
    for (int i = 0; i < INP_SIDES && status == INP_EXIT_SUCCESS; i++) {
        inp_buffer_append_repaired(&both->names[i], inp_text_of(call->operands[i]));
        status = inp_input_load(call, call->operands + i, 1, detail, &both->profiles[i]);
        inprof_error side;
        inp_fail(&side, INPROF_BAD_FILE, "nothing to compare in %s", call->operands[i]);
        if (status == INP_EXIT_FAILURE) inp_cli_fail(&side);
    }
    return status;
}

/* A value may have a comma of its own, so this splits at the comma that leaves two values which the
 * profile has. */
static void split_values(const inprof_profile *profile, inprof_text key, const char *list,
                         inprof_tag *tags) {
    for (const char *comma = strchr(list, ','); comma; comma = strchr(comma + 1, ',')) {
        tags[INP_BEFORE] = (inprof_tag){key, {list, (size_t)(comma - list)}};
        tags[INP_AFTER] = (inprof_tag){key, inp_text_of(comma + 1)};
        if (inp_label_occurs(profile, tags[INP_BEFORE]) &&
            inp_label_occurs(profile, tags[INP_AFTER]))
            return;
    }
}

static int load_values(const inp_call *call, sides *both) {
    const char *by = call->values[BY], *equals = strchr(by, '=');
    if (!equals || equals == by || !strchr(equals, ','))
        return inp_cli_wrong_call(call->command, "--by must be KEY=A,B, not '%s'", by);
    inprof_profile *whole;
    int status =
        inp_input_load(call, call->operands, call->operand_count, INP_DETAIL_SAMPLES, &whole);
    if (!whole) return status;
    inprof_tag tags[INP_SIDES] = {0};
    split_values(whole, (inprof_text){by, (size_t)(equals - by)}, equals + 1, tags);
    for (int i = 0; i < INP_SIDES && status == INP_EXIT_SUCCESS; i++) {
        inp_buffer_append_repaired(&both->names[i], (inprof_text){by, (size_t)(equals - by) + 1});
        inp_buffer_append_repaired(&both->names[i], tags[i].value);
        status = inp_input_narrow(&(inp_filter){&tags[i], .tag_count = 1}, whole, whole,
                                  &both->profiles[i]);
    }
    inprof_profile_free(whole);
    return status;
}

static int compare(const inp_call *call, sides *both, inp_view_options *options) {
    for (int i = 0; i < INP_SIDES; i++) {
        if (!inp_buffer_append(&both->names[i], "", 1)) return inp_cli_fail_memory();
        options->list[options->count++] =
            (inprof_option){i == INP_BEFORE ? "before" : "after", both->names[i].data};
    }
    inprof_error error;
    inp_buffer notes = {0};
    inp_gate_result gate;
    char *text = inp_diff_render((const inprof_profile *const *)both->profiles, options->list,
                                 options->count, call->save_options, call->save_option_count,
                                 &notes, &gate, &error);
    int status = inp_view_print(text, &error);
    inp_save_notes_log(notes.data);
    if (status != INP_EXIT_SUCCESS || gate == INP_GATE_PASSED) return status;
    status = inp_cli_fail(&error);
    return gate == INP_GATE_FAILED ? INP_EXIT_OVER_LIMIT : status;
}

static int read_options(const inp_call *call, inp_view_options *options) {
    int status = inp_view_options_read(call, OUTPUT, options);
    options->list[options->count++] = (inprof_option){"per", call->values[PER]};
    options->list[options->count++] = (inprof_option){"fail-over", call->values[FAIL_OVER]};
    inp_diff_request trial;
    inprof_error error;
    if (status != INP_EXIT_SUCCESS ||
        inp_diff_request_read(&trial, options->list, options->count, &error))
        return status;
    return inp_cli_wrong_call(call->command, "%s", error.message);
}

static int run(const inp_call *call) {
    inprof_error error;
    if (call->values[OUTPUT] && !inp_save_check_diff_suffix(call->values[OUTPUT], &error))
        return inp_cli_wrong_call(call->command, "%s", error.message);
    if (call->save_option_count && !call->values[OUTPUT])
        return inp_cli_wrong_call(call->command, "--%s is about a page, so -o FILE is needed",
                                  call->save_options->name);
    inp_view_options options;
    sides both = {0};
    int status = read_options(call, &options);
    if (status == INP_EXIT_SUCCESS)
        status = (call->values[BY] ? load_values : load_two)(call, &both);
    if (status == INP_EXIT_SUCCESS) status = compare(call, &both, &options);
    for (int i = 0; i < INP_SIDES; i++) {
        inprof_profile_free(both.profiles[i]);
        inp_buffer_free(&both.names[i]);
    }
    return status;
}

const inp_command inp_diff_command = {
    .name = "diff",
    .usage = "BEFORE AFTER [FILTERS] [-o FILE.html]",
    .summary = "Compare two profiles, and set real changes apart from sampling noise",
    .details =
        "  --by KEY=A,B         compare two values of a tag, in PROFILE...\n"
        "  --per run|second     compare whole runs of a job, or the rates of a load; without\n"
        "                       it, the basis follows from how each side ended\n"
        "  --shares             compare shares of the total instead\n"
        "  --fail-over 20%      exit with 3 if the whole, a function or a tag's value really\n"
        "                       grew by more; with 1 if that depends on an unknown basis\n"
        "  --json               for programs, with every row\n"
        "  -n, --limit N        show N rows, or all for 0\n"
        "  -o, --output FILE    also write a page, whose name ends in .html\n" INP_SAVE_DETAILS(""),
    .flags = {[BY] = {.name = "--by"},
              [PER] = {.name = "--per"},
              [FAIL_OVER] = {.name = "--fail-over"},
              [OUTPUT] = {"--output", .letter = "-o"},
              {"--shares", .is_switch = true},
              {"--json", .is_switch = true},
              {"--limit", .letter = "-n"}},
    .takes_filters = true,
    .takes_save_flags = true,
    .run = run,
};
