/* Functions of one name stay apart in every view and format, and other names stay as they are. */
#include <stdlib.h>

#include "formats/pprof/writer.h"
#include "support/stacks.h"

#define TOP "<top (required)>"
#define LAMBDA "m.f.<locals>.<lambda>"

static const stacks_entry namesakes[] = {
    {"main@/s/main.rb:1;" TOP "@/s/alpha/init.rb:1", 30, .pid = 1},
    {"main@/s/main.rb:1;" TOP "@/s/beta/init.rb:1", 10, .pid = 1},
    {"main@/s/main.rb:1;" LAMBDA "@/s/m.py:4", 20, .pid = 1},
    {"main@/s/main.rb:1;" LAMBDA "@/s/m.py:5", 40, .pid = 1},
    {0}};

static inp_buffer saved(const stacks_entry *entries, const char *path) {
    inprof_profile *profile = stacks_profile(entries);
    assert_true(inprof_profile_save(profile, path, NULL));
    inprof_profile_free(profile);
    return rec_read_file(path);
}

static void assert_holds(const inp_buffer *bytes, const char *part) {
    if (!memmem(bytes->data, bytes->size, part, strlen(part))) fail_msg("no %s", part);
}

static void each_format_keeps_them_apart(void **state) {
    (void)state;
    static const char *const paths[] = {"p.folded", "p.svg", "p.speedscope.json"};
    static const char *const places[] = {" [alpha/init.rb:1]", " [beta/init.rb:1]", " [m.py:4]",
                                         " [m.py:5]"};
    for (size_t i = 0; i < INP_LENGTH(paths); i++) {
        inp_buffer bytes = saved(namesakes, paths[i]);
        for (size_t place = 0; place < INP_LENGTH(places); place++)
            assert_holds(&bytes, places[place]);
        assert_null(memmem(bytes.data, bytes.size, "main [", strlen("main [")));
        inp_buffer_free(&bytes);
    }
    inp_buffer bytes = saved(namesakes, "p.pb.gz");
    assert_null(memmem(bytes.data, bytes.size, LAMBDA " [", strlen(LAMBDA " [")));
    inp_buffer_free(&bytes);
    inprof_profile *folded = rec_load("p.folded"), *pprof = rec_load("p.pb.gz");
    assert_string_equal(made_stacks(folded),
                        "main;" TOP " [alpha/init.rb:1] 1, main;" TOP " [beta/init.rb:1] 1, "
                        "main;" LAMBDA " [m.py:4] 1, main;" LAMBDA " [m.py:5] 1");
    assert_string_equal(made_stacks(pprof), "main;" TOP " 2, main;" LAMBDA " 2");
    char *text = inprof_profile_diff(folded, pprof, NULL, 0, NULL);
    assert_contains(text, "No function changed");
    free(text);
    inprof_profile_free(folded);
    inprof_profile_free(pprof);
}

static void a_diffs_verdict_says_which_one_changed(void **state) {
    (void)state;
    stacks_entry later[INP_LENGTH(namesakes)];
    memcpy(later, namesakes, sizeof later);
    later[2].count = 200;
    inprof_profile *before = stacks_profile(namesakes), *after = stacks_profile(later);
    char *text = inprof_profile_diff(before, after, made_split("per=second")->options, 1, NULL);
    assert_contains(text, "Changed: " LAMBDA " [m.py:4] +");
    free(text);
    inprof_profile_free(before);
    inprof_profile_free(after);
}

static void a_verdict_tells_two_apart_that_each_ran_on_one_side(void **state) {
    (void)state;
    const stacks_entry alpha[] = {namesakes[0], {0}};
    const stacks_entry beta[] = {{namesakes[1].frames, 30, .pid = 2}, {0}};
    inprof_profile *before = stacks_profile(alpha), *after = stacks_profile(beta);
    char *text = inprof_profile_diff(before, after, made_split("per=run")->options, 1, NULL);
    assert_contains(text, TOP " [alpha/init.rb:1] gone");
    assert_contains(text, TOP " [beta/init.rb:1] new");
    free(text);
    inprof_profile_free(before);
    inprof_profile_free(after);
}

static void one_function_of_two_releases_keeps_its_name(void **state) {
    (void)state;
    const stacks_entry releases[] = {{"Cart#total@/one/cart.rb:2", 3, .pid = 1},
                                     {"Cart#total@/two/cart.rb:9", 4, .pid = 2},
                                     {0}};
    inp_buffer bytes = saved(releases, "p.folded");
    assert_string_equal(bytes.data, "Cart#total 7\n");
    inp_buffer_free(&bytes);
}

static void a_push_has_the_plain_name_whatever_else_ran_and_wherever_its_line_is(void **state) {
    (void)state;
    inprof_profile *profile = stacks_profile(namesakes + 2);
    const inp_pprof_sample sample = {{.stack = inp_site_at(profile, 0)->stack},
                                     inp_total_at(profile, 0)};
    const inp_pprof_excerpt excerpt = {&sample, 1, INP_CPU_TYPES, .period_name = "cpu",
                                       .period_unit = "nanoseconds"};
    inp_buffer bytes = {0};
    assert_true(inp_write_pprof_excerpt(profile, &excerpt, SIZE_MAX, &bytes));
    assert_holds(&bytes, LAMBDA);
    assert_null(memmem(bytes.data, bytes.size, LAMBDA " [", strlen(LAMBDA " [")));
    inp_buffer_free(&bytes);
    inprof_profile_free(profile);
}

static void a_narrow_terminal_keeps_what_tells_them_apart(void **state) {
    (void)state;
    const stacks_entry entries[] = {{"A::Very::Long::Name::That::Takes::The#room@/s/x.rb:1;" TOP
                                     "@/srv/plugins/alpha/lib/init.rb:1",
                                     3, .pid = 1},
                                    {TOP "@/srv/plugins/beta/lib/init.rb:1", 1, .pid = 1},
                                    {0}};
    static const char *const views[] = {"width=80", "width=50", "width=50,tree", "width=60,by=pid"};
    inprof_profile *profile = stacks_profile(entries);
    for (size_t i = 0; i < INP_LENGTH(views); i++) {
        const made_pairs *given = made_split(views[i]);
        char *text = inprof_profile_report(profile, given->options, given->count, NULL);
        assert_contains(text, "alpha/lib/init.rb:1\n");
        assert_contains(text, "beta/lib/init.rb:1\n");
        free(text);
    }
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(each_format_keeps_them_apart),
        rec_test(a_diffs_verdict_says_which_one_changed),
        rec_test(a_verdict_tells_two_apart_that_each_ran_on_one_side),
        rec_test(one_function_of_two_releases_keeps_its_name),
        rec_test(a_push_has_the_plain_name_whatever_else_ran_and_wherever_its_line_is),
        rec_test(a_narrow_terminal_keeps_what_tells_them_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
