/* The table of options. */
#include <stdlib.h>

#include "options/options.h"
#include "support/sampling.h"

static inp_options accepted(const char *name, const char *value) {
    inp_options options;
    inprof_error error;
    if (!inp_options_read(&(inprof_option){name, value}, 1, NULL, &options, &error))
        fail_msg("%s", error.message);
    return options;
}

static void assert_refused(const char *name, const char *value, const char *words) {
    inp_options options;
    inprof_error error;
    if (inp_options_read(&(inprof_option){name, value}, 1, NULL, &options, &error))
        fail_msg("%s=%s was accepted", name, value);
    assert_int_equal(error.kind, INPROF_BAD_ARGUMENT);
    if (!strstr(error.message, words)) fail_msg("no '%s' in: %s", words, error.message);
}

static void good_values_are_read(void **state) {
    (void)state;
    inp_options defaults = accepted("rate", NULL);
    assert_true(defaults.rate == 100 && defaults.max_depth == 1024 && defaults.subprocesses &&
                defaults.max_size == 1 << 30 && defaults.signal == SIGPROF &&
                defaults.timer == INP_TIMER_AUTO && !defaults.output && !defaults.tags);
    assert_int_equal(accepted("rate", "10000").rate, 10000);
    assert_int_equal(accepted("max_depth", "3").max_depth, 3);
    assert_int_equal(accepted("max_size", "65536").max_size, 65536);
    assert_int_equal(accepted("max_size", "200 MiB").max_size, 200 << 20);
    assert_int_equal(accepted("timer", "itimer").timer, INP_TIMER_ITIMER);
    assert_int_equal(accepted("signal", "urg").signal, SIGURG);
    assert_int_equal(accepted("signal", "SIGRTMIN+2").signal, SIGRTMIN + 2);
    assert_false(accepted("subprocesses", "No").subprocesses);

    inprof_tag list[INPROF_MAX_TAGS];
    inprof_tags *tags = accepted("tags", "a=1, b = x=y").tags;
    assert_int_equal(inprof_tags_list(tags, list), 2);
    assert_true(inp_text_is(list[1].key, "b") && inp_text_is(list[1].value, "x=y"));
    inprof_tags_release(tags);
}

static void bad_values_are_told_what_is_allowed(void **state) {
    (void)state;
    static const struct {
        const char *name, *allowed, *values[9];
    } cases[] = {
        {"output", "a file or a directory", {""}},
        {"mode", "cpu, wall or alloc", {"heap", ""}},
        {"alloc_interval", "from 1 to", {"0", "1KiB"}},
        {"rate", "1 to 10000", {"0", "10001", "-1", "1.5", "", " 5", "4294967297"}},
        {"tags", "KEY=VALUE", {"a", "a=1,b", "pid=1"}},
        {"native", "true", {"2", "maybe"}},
        {"subprocesses", "true or false", {"2", ""}},
        {"max_depth", "3 to 65535", {"2", "65536"}},
        {"timer", "itimer", {"fast", ""}},
        {"signal", "SIGVTALRM", {"SIGKILL", "11", "0", "", "RTMIN+99", "RTMIN-1", "RTMIN+"}},
        {"max_size", "64 KiB", {"65535", "-1", "MiB", "1X", "99999999999T", "99999iB", "1.5G"}},
        {"standby", "true or false", {"maybe"}},
        {"speed", "the options are output, mode, rate", {"1"}},
        {"RATE", "unknown option 'RATE'", {"1"}},
    };
    for (size_t i = 0; i < INP_LENGTH(cases); i++)
        for (const char *const *value = cases[i].values; *value; value++)
            assert_refused(cases[i].name, *value, cases[i].allowed);
}

static void an_argument_beats_the_environment(void **state) {
    (void)state;
    setenv("INPROF_RATE", "7", 1);
    assert_int_equal(accepted("mode", "cpu").rate, 7);
    setenv("INPROF_RATE", "", 1);
    assert_int_equal(accepted("mode", "cpu").rate, 100);
    setenv("INPROF_RATE", "fast", 1);
    assert_int_equal(accepted("rate", "9").rate, 9);
    assert_refused("tags", "a=1", "INPROF_RATE must be");
    unsetenv("INPROF_RATE");
    setenv("INPROF_RAET", "7", 1);
    assert_refused("mode", "cpu", "unknown option 'INPROF_RAET'");
    unsetenv("INPROF_RAET");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_values_are_read),
        cmocka_unit_test(bad_values_are_told_what_is_allowed),
        cmocka_unit_test(an_argument_beats_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
