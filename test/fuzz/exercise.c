#include "exercise.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __LINE__))
#define OPTIONS(...)                                                                               \
    (const inprof_option[]){__VA_ARGS__}, INP_LENGTH(((const inprof_option[]){__VA_ARGS__}))

static _Noreturn void give_up(const char *condition, int line) {
    fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, line, condition);
    abort();
}

static const char *scratch_path(const char *name) {
    static char path[PATH_MAX];
    const char *directory = getenv("FUZZ_SCRATCH");
    REQUIRE(directory != NULL);
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

const char *fuzz_write(const char *name, inprof_text bytes) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file != NULL);
    REQUIRE(bytes.size == 0 || fwrite(bytes.data, bytes.size, 1, file) == 1);
    REQUIRE(fclose(file) == 0);
    return path;
}

static void check_text(char *text) {
    REQUIRE(inp_text_is_valid(inp_text_of(text)));
    REQUIRE(!text || !strchr(text, '\033'));
    free(text);
}

/* So that no view opens a path that the fuzzer made up. */
static void give_sources(inprof_profile *profile) {
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        inprof_text file = inp_string_at(profile, inp_function_at(profile, i)->file);
        inp_buffer copy = {0};
        REQUIRE(inp_buffer_append(&copy, file.data, file.size));
        inprof_profile_give_source(profile, inp_buffer_text(&copy),
                                   inp_text_of("def total():\n\treturn '\033'\r\n\n# \xff"), NULL);
        inp_buffer_free(&copy);
    }
}

static void view(const inprof_profile *profile) {
    check_text(inprof_profile_report(profile, OPTIONS({"width", "30"}, {"by", "route"}), NULL));
    check_text(inprof_profile_report(profile, OPTIONS({"tree", "true"}, {"by", "pid"}), NULL));
    check_text(inprof_profile_report(profile, OPTIONS({"lines", "true"}, {"json", "true"}), NULL));
    check_text(inprof_profile_annotate(profile, OPTIONS({"width", "60"}), NULL));
    inprof_cursor *cursor = inprof_cursor_new(profile, NULL);
    for (const inprof_sample *sample; (sample = inprof_cursor_next(cursor));)
        REQUIRE(sample->frame_count > 0);
    inprof_cursor_free(cursor);
}

static bool same_totals(const inprof_profile *profile, const inprof_profile *other) {
    inp_sample_type column = inp_type_set_main(profile->types);
    return profile->total.of[column] == other->total.of[column];
}

static void filter(const inprof_profile *profile) {
    inprof_profile *moved = inprof_profile_filter(
        profile, NULL, 0, OPTIONS({"only", "app.py"}, {"hide", "walk"}, {"depth", "2"}), NULL);
    REQUIRE(moved && same_totals(profile, moved));
    check_text(inprof_profile_diff(profile, moved, OPTIONS({"width", "80"}), NULL));
    inprof_profile_free(moved);

    const inprof_tag tag = {inp_text_of("route"), inp_text_of("/cart")};
    inprof_profile *part = inprof_profile_filter(profile, &tag, 1, OPTIONS({"since", "1ms"}), NULL);
    if (!part) part = inprof_profile_filter(profile, &tag, 1, NULL, 0, NULL);
    REQUIRE(part != NULL);
    check_text(inprof_profile_report(part, NULL, 0, NULL));
    check_text(inprof_profile_diff(part, profile, OPTIONS({"json", "true"}), NULL));
    inprof_profile_free(part);
}

static void save(const inprof_profile *profile) {
    static const struct {
        const char *name;
        bool keeps_totals;
    } outputs[] = {{"out.inprof", true},           {"out.pb.gz", true}, {"out.folded", false},
                   {"out.speedscope.json", false}, {"out.svg", false},  {"out.html", false}};
    for (size_t i = 0; i < INP_LENGTH(outputs); i++) {
        const char *path = scratch_path(outputs[i].name);
        REQUIRE(inprof_profile_save(profile, path, NULL));
        if (!outputs[i].keeps_totals) continue;
        inprof_profile *again = inprof_load(&path, 1, NULL);
        REQUIRE(again && same_totals(profile, again));
        inprof_profile_free(again);
    }
}

void fuzz_exercise(const char *path) {
    inprof_error error;
    inprof_profile *profile = inprof_load(&path, 1, &error);
    if (!profile) {
        REQUIRE(error.kind != INPROF_NO_MEMORY);
        check_text(strdup(error.message));
        return;
    }
    for (size_t i = 0; inprof_profile_warning(profile, i); i++)
        check_text(strdup(inprof_profile_warning(profile, i)));
    give_sources(profile);
    view(profile);
    filter(profile);
    save(profile);
    inprof_profile_free(profile);
}
