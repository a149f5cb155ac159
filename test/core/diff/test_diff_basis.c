/* Which basis a comparison takes, what it says first, and what its gate does. */
#include <stdlib.h>

#include "diff/diff.h"
#include "support/profiles.h"

#define UNTOLD "Cannot tell whether this is the same job twice"

/* Samples of three functions. The first has the tag route=a. */
typedef struct run {
    int milliseconds, f, g, h;
} run;

static inprof_profile *made(inp_ending ending, run self) {
    inprof_profile *profile =
        made_profile(self.milliseconds, (made_stack[]){{"main;f", self.f, .tags = "route=a"},
                                                       {"main;g", .count = self.g},
                                                       {"main;h", .count = self.h},
                                                       {0}});
    inp_profile_set_ending(profile, ending);
    return profile;
}

/* Checks the text, or else the error's message after a "!". Frees both profiles. */
static void assert_gives(inprof_profile *before, inprof_profile *after, const char *options,
                         const char *part) {
    const made_pairs *given = made_split(options);
    inprof_error error;
    char *text = inprof_profile_diff(before, after, given->options, given->count, &error);
    assert_contains(text ? text : error.message, part + (*part == '!'));
    assert_int_equal(text == NULL, *part == '!');
    free(text);
    inprof_profile_free(before);
    inprof_profile_free(after);
}

static void assert_says(inp_ending ending, run before, run after, const char *options,
                        const char *part) {
    assert_gives(made(ending, before), made(ending, after), options, part);
}

/* None of these takes a round time. */
static const run job = {6400, 200, 200, 200}, job_of_f = {10670, 600, 200, 200},
                 job_of_all = {19200, 600, 600, 600}, server = {12500, 200, 200, 200},
                 longer_server = {37500, 600, 600, 600}, server_of_f = {37500, 1200, 600, 600};

static void one_dearer_function_of_a_job_is_found_however_that_ended(void **state) {
    (void)state;
    for (inp_ending ending = INP_ENDING_UNKNOWN; ending <= INP_ENDING_SIGNAL; ending++)
        assert_says(ending, job, job_of_f, NULL,
                    "The whole: +67% CPU time per run, from 6.00 s to 10.00 s. That is a real "
                    "change.\nChanged: f +200%.\nBasis: per run, since");
    assert_says(INP_ENDING_TIME, job, job_of_f, NULL, UNTOLD);
    assert_says(INP_ENDING_EXIT, job_of_f, job, NULL, "\nChanged: f -67%.\n");
    assert_says(INP_ENDING_EXIT, job, (run){4000, 0, 200, 200}, NULL, "\nChanged: f gone.\n");
    assert_says(INP_ENDING_EXIT, (run){4000, 0, 200, 200}, job, NULL, "\nChanged: f new.\n");
}

static void the_ending_tells_a_dearer_job_from_a_longer_load(void **state) {
    (void)state;
    static const char *const dearer = "The whole: +200% CPU time per run",
                             *const same = "The whole: no real change in CPU time per second";
    static const char *const busy[INP_ENDING_COUNT] = {
        [INP_ENDING_UNKNOWN] = UNTOLD, [INP_ENDING_SHUTDOWN] = UNTOLD};
    for (inp_ending ending = 0; ending < INP_ENDING_COUNT; ending++) {
        bool is_whole =
            ending == INP_ENDING_EXIT || ending == INP_ENDING_BLOCK || ending == INP_ENDING_STOP;
        const char *verdicts[] = {busy[ending] ? busy[ending]
                                  : is_whole   ? dearer
                                               : same,
                                  is_whole || ending == INP_ENDING_UNKNOWN ? UNTOLD : same};
        for (int idles = 0; idles < 2; idles++) {
            inprof_profile *before = made(ending, idles ? server : job),
                           *after = made(ending, idles ? longer_server : job_of_all);
            char *text = inprof_profile_diff(before, after, NULL, 0, NULL);
            assert_ptr_equal(strstr(text, verdicts[idles]), text);
            free(text);
            inprof_profile_free(before);
            inprof_profile_free(after);
        }
    }
    assert_gives(
        made(INP_ENDING_EXIT, job_of_all), made(INP_ENDING_NONE, job), NULL,
        "Basis: per second, since the first side ran to its end and the second was cut short");
    assert_gives(made(INP_ENDING_UNKNOWN, job), made(INP_ENDING_EXIT, job_of_all), NULL,
                 "all changed alike.\nBasis: per run");
}

static void what_cannot_be_told_is_shown_on_both_bases(void **state) {
    (void)state;
    assert_says(INP_ENDING_UNKNOWN, job, job_of_all, NULL,
                "If it is a job, give --per run. The whole: +200% CPU time per run");
    assert_says(INP_ENDING_UNKNOWN, job, job_of_all, NULL,
                "If it is a load, give --per second. The whole: no real change");
    assert_says(INP_ENDING_UNKNOWN, job, job_of_all, "json", "\"verdict\": \"unknown\"");
    assert_says(INP_ENDING_UNKNOWN, job, job_of_all, "per=run", "Basis: per run, as asked.");
    assert_says(INP_ENDING_EXIT, job, job_of_all, "per=second",
                "937.5 ms/s before and 937.5 ms/s after");
    assert_says(INP_ENDING_UNKNOWN, job, (run){6720, 210, 210, 210}, NULL,
                "and per run the verdicts are the same");
}

static void waiting_and_round_durations_tell_too(void **state) {
    (void)state;
    assert_says(INP_ENDING_UNKNOWN, server, (run){24500, 600, 600, 600}, NULL,
                "Basis: per run, since both sides waited for as long.");
    assert_says(INP_ENDING_UNKNOWN, server, server_of_f, NULL, "f +100%.\nBasis: per second");
    assert_says(INP_ENDING_UNKNOWN, (run){10000, 100, 100, 100}, (run){30000, 300, 300, 300}, NULL,
                "Basis: per second");
    const run loop = {10000, 400, 300, 300}, longer_loop = {30000, 1200, 900, 900};
    assert_says(INP_ENDING_STOP, loop, longer_loop, NULL, "Basis: per second");
    assert_says(INP_ENDING_EXIT, loop, longer_loop, NULL, UNTOLD);
    assert_says(INP_ENDING_UNKNOWN, loop, longer_loop, NULL, UNTOLD);
    /* As many requests, and then a longer wait for Ctrl-C. */
    assert_says(INP_ENDING_SIGNAL, server, (run){30000, 200, 200, 200}, NULL,
                "no real change in CPU time per run");
}

static inprof_profile *with_helper(inp_ending ending, run self) {
    inprof_profile *profile =
        made_profile(self.milliseconds, (made_stack[]){{"main;f;helper", .count = self.f},
                                                       {"main;g;helper", .count = self.g},
                                                       {0}});
    inp_profile_set_ending(profile, ending);
    return profile;
}

static void the_callers_of_one_helper_tell_in_its_place(void **state) {
    (void)state;
    for (inp_ending ending = INP_ENDING_UNKNOWN; ending <= INP_ENDING_STOP; ending++)
        if (ending != INP_ENDING_NONE)
            assert_gives(with_helper(ending, (run){4000, 200, 200, 0}),
                         with_helper(ending, (run){8000, 600, 200, 0}), NULL,
                         "Changed: helper +100%. Counting what it calls, f +200%.\nBasis: per run");
}

static void growth_on_both_bases_is_not_one_answer(void **state) {
    (void)state;
    assert_says(INP_ENDING_UNKNOWN, (run){10500, 200, 200, 200}, job_of_all, NULL, UNTOLD);
}

static void a_slower_machine_is_no_change_of_any_function(void **state) {
    (void)state;
    const run before = {60000, 2000, 2000, 2000};
    assert_says(INP_ENDING_EXIT, before, (run){78000, 2500, 2600, 2700}, NULL,
                "No function stands out: all changed alike, as they do on a faster or slower");
    assert_says(INP_ENDING_EXIT, before, (run){130400, 7800, 2600, 2600}, NULL,
                "\nChanged: f +290%.\n");
}

static void where_time_is_full_a_gain_is_not_the_others_loss(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++)
        assert_says(i ? INP_ENDING_TIME : INP_ENDING_EXIT, (run){18000, 600, 600, 600},
                    (run){18000, 1080, 360, 360}, NULL,
                    "Changed: f +200%. Both sides were always busy, most functions moved by -40%");
    assert_says(INP_ENDING_TIME, (run){12000, 600, 600, 0}, (run){12000, 900, 300, 0}, NULL,
                "so it may as well be the others that changed");
}

static inprof_profile *started_server(inp_ending ending, int milliseconds, int start_up) {
    int count = (milliseconds - 2000) / 100;
    inprof_profile *profile =
        made_profile(milliseconds, (made_stack[]){{"load;a", start_up, .to = 2000},
                                                  {"load;b", 60, .to = 2000},
                                                  {"load;c", 60, .to = 2000},
                                                  {"load;d", 60, .to = 2000},
                                                  {"serve;f", count, .from = 2000},
                                                  {"serve;g", 2 * count, .from = 2000},
                                                  {0}});
    inp_profile_set_ending(profile, ending);
    return profile;
}

static void a_servers_start_up_is_no_change(void **state) {
    (void)state;
    assert_gives(started_server(INP_ENDING_SIGNAL, 12000, 20),
                 started_server(INP_ENDING_SIGNAL, 32000, 20), NULL,
                 "No function changed by more than sampling noise.\nBasis: per second, since each "
                 "side was ended by a signal. The start-up is left out: the first 2.00 s and");
    assert_gives(started_server(INP_ENDING_SHUTDOWN, 12000, 20),
                 started_server(INP_ENDING_SHUTDOWN, 32000, 20), NULL, "noise.\nBasis: per second");
    assert_gives(started_server(INP_ENDING_EXIT, 12000, 20),
                 started_server(INP_ENDING_EXIT, 32000, 20), NULL, "noise.\nBasis: per second");
    assert_gives(started_server(INP_ENDING_EXIT, 12500, 20),
                 started_server(INP_ENDING_EXIT, 32700, 20), NULL,
                 "give --per second. The whole, after its start-up: no real change");
    assert_gives(started_server(INP_ENDING_EXIT, 12000, 20),
                 started_server(INP_ENDING_EXIT, 32000, 20), "per=second", "No function changed");
    assert_gives(started_server(INP_ENDING_SIGNAL, 12000, 20),
                 started_server(INP_ENDING_SIGNAL, 32000, 200), NULL, " a +");
}

static void slices_and_exports_keep_what_tells(void **state) {
    (void)state;
    inprof_profile *whole = made(INP_ENDING_EXIT, job_of_all);
    assert_gives(made_filter(whole, NULL, "until=3s"), made_filter(whole, NULL, "since=3s"), NULL,
                 "no real change in CPU time per second");
    inprof_profile_free(whole);
    static const char *const paths[][2] = {
        {"a.inprof", "b.inprof"}, {"a.pb.gz", "b.pb.gz"}, {"a.folded", "b.folded"}};
    for (size_t i = 0; i < INP_LENGTH(paths); i++) {
        const run runs[] = {job_of_f, job_of_all, server_of_f};
        static const char *const verdicts[][3] = {
            {"Changed: f +200%.", "all changed alike.\nBasis: per run", "Basis: per run"},
            {"Changed: f +200%.", "The whole: cannot tell, since a side has no duration",
             "Changed: f +100%. As shares"}};
        for (size_t which = 0; which < INP_LENGTH(runs); which++) {
            for (int side = 0; side < INP_SIDES; side++) {
                inprof_profile *profile = made(INP_ENDING_EXIT, side ? runs[which] : job);
                assert_true(inprof_profile_save(profile, paths[i][side], NULL));
                inprof_profile_free(profile);
            }
            assert_gives(rec_load(paths[i][0]), rec_load(paths[i][1]), NULL,
                         verdicts[i == 2][which]);
        }
    }
    assert_gives(rec_load("a.folded"), rec_load("b.folded"), "per=second",
                 "!a side has only counts");
}

/* Runs of a second, one after another, or the commands of one `inprof run`. */
static inprof_profile *repeated(int count, const char *parent) {
    inp_buffer bytes = {0};
    for (int64_t i = 0; i < count; i++) {
        inp_process_info process = rec_process((char[]){(char)('a' + i), 0}, i);
        process.start += i * 2000000;
        process.parent_id = (inprof_text){parent, strlen(parent)};
        inp_chunk_writer *writer = rec_writer(process);
        uint32_t stack = rec_stack(writer, "f");
        for (int64_t sample = 0; sample < 100; sample++)
            inp_chunk_sample(writer, process.start + sample * 10000, 0, stack, 0, 10000);
        inp_chunk_counters(writer, &(inp_counters){.ending = INP_ENDING_EXIT});
        assert_true(inp_chunk_end_block(writer, process.start + 1000000, &bytes));
        inp_chunk_writer_free(writer);
    }
    rec_move_to_file("runs", &bytes);
    return rec_load("runs");
}

static void several_runs_count_as_their_mean(void **state) {
    (void)state;
    inprof_profile *one = repeated(1, "");
    assert_gives(one, repeated(3, ""), NULL, "per run: 1.00 s before and 1.00 s after");
    one = repeated(1, "run");
    assert_gives(one, repeated(3, "run"), NULL, "per run, from 1.00 s to 3.00 s");
}

static void the_gate_fails_on_real_growth_and_never_passes_in_doubt(void **state) {
    (void)state;
    assert_says(INP_ENDING_EXIT, job, job_of_f, "fail-over=20%",
                "!f grew by more than fail-over allows: 2.00 s to 6.00 s per run (+200%)");
    assert_says(INP_ENDING_EXIT, job, job_of_f, "fail-over=250.5%", "Changed: f");
    assert_says(INP_ENDING_EXIT, job_of_f, job, "fail-over=0%", "Changed: f");
    assert_says(INP_ENDING_EXIT, job, (run){6100, 210, 200, 200}, "fail-over=0%", "no real change");
    assert_says(INP_ENDING_EXIT, (run){400000, 10, 20000, 20000}, (run){403000, 300, 20000, 20000},
                "fail-over=20%", "Changed: f +2900%");
    assert_says(INP_ENDING_UNKNOWN, job, job_of_all, "fail-over=20%", "!fail-over cannot tell");
    assert_says(INP_ENDING_UNKNOWN, job_of_all, job, "fail-over=20%", UNTOLD);
    inprof_profile *mixes[INP_SIDES];
    for (int i = 0; i < INP_SIDES; i++) {
        mixes[i] = made_profile(20000, (made_stack[]){{"f", i ? 300 : 100, .tags = "route=a"},
                                                      {"f", i ? 1700 : 1900, .tags = "route=b"},
                                                      {0}});
        inp_profile_set_ending(mixes[i], INP_ENDING_TIME);
    }
    assert_gives(mixes[0], mixes[1], "fail-over=20%", "!route=a grew");
}

static void bad_options_are_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"per=request", "!cannot compare per request"}, {"per=total", "!per must be run or second"},
        {"per=run,shares", "!each name a basis"},       {"fail-over=0.2", "!must be a percentage"},
        {"fail-over=%", "!must be a percentage"},       {"fail-over=-5%", "!must be a percentage"}};
    for (size_t i = 0; i < INP_LENGTH(cases); i++)
        assert_says(INP_ENDING_EXIT, job, job, cases[i][0], cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_dearer_function_of_a_job_is_found_however_that_ended),
        cmocka_unit_test(the_ending_tells_a_dearer_job_from_a_longer_load),
        cmocka_unit_test(what_cannot_be_told_is_shown_on_both_bases),
        cmocka_unit_test(waiting_and_round_durations_tell_too),
        cmocka_unit_test(the_callers_of_one_helper_tell_in_its_place),
        cmocka_unit_test(growth_on_both_bases_is_not_one_answer),
        cmocka_unit_test(a_slower_machine_is_no_change_of_any_function),
        cmocka_unit_test(where_time_is_full_a_gain_is_not_the_others_loss),
        cmocka_unit_test(a_servers_start_up_is_no_change),
        rec_test(slices_and_exports_keep_what_tells),
        rec_test(several_runs_count_as_their_mean),
        cmocka_unit_test(the_gate_fails_on_real_growth_and_never_passes_in_doubt),
        cmocka_unit_test(bad_options_are_named),
    };
    return cmocka_run_group_tests_name("basis of a diff", tests, NULL, NULL);
}
