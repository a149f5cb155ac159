/* The text of a report. */
#include <stdlib.h>

#include "report/text/numbers.h"
#include "support/recordings.h"

static char *report_of(const char *path, const char *by, inprof_error *error) {
    inprof_profile *profile = rec_load(path);
    char *report = inprof_profile_report(profile, &(inprof_option){"by", by}, 1, error);
    inprof_profile_free(profile);
    return report;
}

#define SHOP_HEADER                                                                                \
    "Duration   1.00 s\n"                                                                          \
    "CPU time   100.0 ms in 1 process, 2 threads\n"                                                \
    "Samples    5 at 100 Hz (100 Hz asked, timer perf)\n"                                          \
    "Lost       3 samples, 37.5% (ring 2, max_size 1)\n"                                           \
    "Truncated  1 stack deeper than max_depth\n"                                                   \
    "Tags       4 dropped, 1 cut\n"                                                                \
    "Error      sampling ended early: the disk is full\n\n"

static void functions_are_ranked_and_recursion_counts_once(void **state) {
    (void)state;
    rec_write_shop("shop");
    char *report = report_of("shop", NULL, NULL);
    assert_string_equal(report, SHOP_HEADER
                        "            self             total  function\n"
                        " 35.0%   35.0 ms   35.0%   35.0 ms  (native thread)\n"
                        " 30.0%   30.0 ms   30.0%   30.0 ms  total            app.py:10\n"
                        " 20.0%   20.0 ms   20.0%   20.0 ms  (lost)\n"
                        " 15.0%   15.0 ms   15.0%   15.0 ms  walk             app.py:10\n"
                        "  0.0%    0.0 ms   45.0%   45.0 ms  <module>         app.py:10\n"
                        "  0.0%    0.0 ms    5.0%    5.0 ms  (truncated)      app.py:10\n");
    free(report);
}

static void time_is_split_by_a_tag(void **state) {
    (void)state;
    rec_write_shop("shop");
    char *report = report_of("shop", "route", NULL);
    assert_string_equal(
        report, SHOP_HEADER
        "Untagged   70.0% of the CPU time has no route, so a value may cost more than it shows.\n"
        "           35.0% ran on native threads (in pid 42). A tag does not reach them: put the "
        "work in `with inprof.tag_process(route=...):`.\n"
        "           20.0% was lost. A lost sample has only its process's tags.\n"
        "           15.0% ran on threads that never had it (worker in pid 42), most in walk. Hand "
        "them work as `inprof.carry(function)`, from within the tag.\n\n"
        "        CPU time  route, and its hottest functions by self time\n"
        " 70.0%   70.0 ms  (none)\n"
        "                   35.0%   35.0 ms  (native thread)\n"
        "                   20.0%   20.0 ms  (lost)\n"
        "                   15.0%   15.0 ms  walk             app.py:10\n"
        " 30.0%   30.0 ms  /cart\n"
        "                   30.0%   30.0 ms  total  app.py:10\n");
    free(report);
}

static void time_is_split_by_process_and_thread(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"pid", "\n100.0%  100.0 ms  42  python3 app.py\n"},
                                           {"thread_id", "\n 15.0%   15.0 ms  43  worker\n"},
                                           {"thread_name", "\n 50.0%   50.0 ms  main\n"}};
    rec_write_shop("shop");
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        char *report = report_of("shop", cases[i][0], NULL);
        assert_contains(report, cases[i][1]);
        free(report);
    }
}

static void an_unknown_key_lists_those_that_exist(void **state) {
    (void)state;
    rec_write_shop("shop");
    inprof_error error;
    assert_null(report_of("shop", "rout", &error));
    assert_string_equal(error.message, "no sample has the key 'rout'; the keys are: "
                                       "env, route, pid, thread_id, thread_name");
}

static void an_empty_profile_says_so(void **state) {
    (void)state;
    rec_write_plain("empty", "a", 0);
    char *report = report_of("empty", "route", NULL);
    assert_contains(report, "Lost       none\n\nThe profile is empty");
    free(report);
}

static void the_functions_that_do_not_fit_are_summed(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    for (char i = 0; i < 40; i++)
        rec_plain(rec_process("a", 1), (char[]){(char)('A' + i), 0}, 1, &bytes);
    rec_move_to_file("many", &bytes);
    char *report = report_of("many", NULL, NULL);
    assert_contains(report, "\n 25.0%  100.0 ms                    (10 more)\n");
    free(report);
}

static void no_control_character_reaches_the_terminal(void **state) {
    (void)state;
    const inprof_text odd = REC_BYTES("\x1b[2J\0%s\n");
    inp_process_info process = rec_process("a", 1);
    process.timer = odd;
    inp_chunk_writer *writer = rec_writer(process);
    uint32_t stack = inp_chunk_stack(writer, 0, inp_chunk_function(writer, odd, odd, 1), 1);
    inp_chunk_sample(writer, REC_START, inp_chunk_thread(writer, 1, 1, odd), stack, 0, 1);
    inp_chunk_error(writer, odd);
    inp_buffer bytes = {0};
    rec_finish(writer, &bytes);
    rec_move_to_file("odd", &bytes);
    for (int split = 0; split < 2; split++) {
        char *report = report_of("odd", split ? "thread_name" : NULL, NULL);
        assert_null(strchr(report, '\x1b'));
        assert_contains(report, "?[2J?%s?  ?[2J?%s?:1\n");
        free(report);
    }
}

static void numbers_are_rounded_and_grouped(void **state) {
    (void)state;
    assert_string_equal(inp_format_count(999).text, "999");
    assert_string_equal(inp_format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(inp_format_time(999949999).text, "999.9 ms");
    assert_string_equal(inp_format_time(999950000).text, "1.00 s");
    assert_string_equal(inp_format_time(12045000000).text, "12.05 s");
    assert_string_equal(inp_format_share(2, 3).text, "66.7%");
    assert_string_equal(inp_format_share(0, 0).text, "0.0%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(functions_are_ranked_and_recursion_counts_once),
        rec_test(time_is_split_by_a_tag),
        rec_test(time_is_split_by_process_and_thread),
        rec_test(an_unknown_key_lists_those_that_exist),
        rec_test(an_empty_profile_says_so),
        rec_test(the_functions_that_do_not_fit_are_summed),
        rec_test(no_control_character_reaches_the_terminal),
        cmocka_unit_test(numbers_are_rounded_and_grouped),
    };
    return cmocka_run_group_tests_name("report", tests, NULL, NULL);
}
