/* What a report says when most of the time lacks a tag. */
#include <stdlib.h>

#include "support/stacks.h"

/* A tenth of the time is tagged, on the main thread of pid 7. */
static inprof_profile *beside(const char *runtime, stacks_entry rest) {
    rest.count = 90;
    rest.runtime = runtime;
    return stacks_profile((stacks_entry[]){
        {"view@/s/app.py:1", 10, 7, 0, "main", "route=/cart", runtime}, rest, {0}});
}

/* Frees the profile. Without a `part`, nothing must be said. */
static void assert_says(inprof_profile *profile, const char *options, const char *part) {
    const made_pairs *given = made_split(options);
    char *text = inprof_profile_report(profile, given->options, given->count, NULL);
    if (part)
        assert_contains(text, part);
    else
        assert_null(strstr(text, "ntagged"));
    free(text);
    inprof_profile_free(profile);
}

static const stacks_entry native = {"", .pid = 7, .thread = 1, .thread_name = "polars-0"};
static const stacks_entry plain = {"resize@/s/app.py:9", .pid = 7, .thread = 1, .thread_name = "w"};

static void each_cause_has_its_remedy_in_the_profiles_language(void **state) {
    (void)state;
    assert_says(
        beside("cpython 3.13", native), "by=route",
        "Untagged   90.0% of the CPU time has no route, so a value may cost more than it "
        "shows.\n           90.0% ran on native threads (polars-0 in pid 7). A tag does not "
        "reach them: put the work in `with inprof.tag_process(route=...):`.\n\n");
    assert_says(beside("ruby 3.4", native), "by=route", "`Inprof.tag_process(route: ...) { }`");
    assert_says(beside("cpython 3.13", plain), "by=route,tree",
                "(w in pid 7), most in resize. Hand them work as `inprof.carry(function)`");
    assert_says(beside("ruby 3.4", plain), "by=route", "`Inprof.carry { }`");
    assert_says(beside("ruby 3.4", (stacks_entry){"boot", .pid = 7}), "by=route",
                "ran outside any tag (main in pid 7), most in boot. Put that work in `Inprof.tag(");
    assert_says(beside(NULL, (stacks_entry){"multiprocessing.queues.Queue.get", .pid = 8}),
                "by=route", "90.0% was a process pool's own work (in pid 8)");
    assert_says(beside(NULL, (stacks_entry){"job", .pid = 8}), "by=route",
                "ran in processes that never had it (in pid 8), most in job.");
    assert_says(beside(NULL, (stacks_entry){"job", .pid = 7, .tags = "Route=/pay"}), "by=route",
                "90.0% has the key Route (main in pid 7), most in job. If that means route, spell");
}

static void json_has_the_same(void **state) {
    (void)state;
    assert_says(beside("cpython 3.13", plain), "by=route,json",
                "\"untagged\": {\"key\": \"route\", \"total\": 900000000, \"whole\": 1000000000, "
                "\"causes\": [\n{\"cause\": \"thread\", \"total\": 900000000, \"processes\": 1, "
                "\"threads\": 1, \"thread_names\": [\"w\"], \"functions\": [{\"name\": \"resize\", "
                "\"file\": \"/s/app.py\", \"line\": 9, \"self\": 900000000}], \"advice\": \"Hand");
}

static void a_filter_tells_of_what_it_cannot_see(void **state) {
    (void)state;
    inprof_profile *whole = beside("cpython 3.13", plain),
                   *cart = made_filter(whole, "route=/cart", NULL);
    assert_says(made_filter(cart, NULL, "depth=1"), NULL, "(w in pid 7), most in resize.");
    assert_says(cart, NULL, "90.0% of the whole profile's CPU time has no route, so the filter");
    assert_says(made_filter(whole, "route=*", NULL), "by=route", NULL);
    assert_says(made_filter(whole, "route=", NULL), NULL, NULL);
    assert_says(whole, "by=thread_name", NULL);
}

static void a_key_that_no_sample_has_may_have_missed_all_the_work(void **state) {
    (void)state;
    inprof_profile *profile = beside(NULL, plain);
    inprof_error error;
    assert_null(inprof_profile_report(profile, made_split("by=tenant")->options, 1, &error));
    assert_contains(error.message, "a tag reaches those through carry");
    assert_null(inprof_profile_report(profile, made_split("by=ruote")->options, 1, &error));
    assert_null(strstr(error.message, "carry"));
    inprof_profile_free(profile);
}

static void nothing_is_said_while_most_time_is_tagged(void **state) {
    (void)state;
    const stacks_entry half[] = {{"a", 5, 7, .tags = "route=/cart"}, {"b", 5, .pid = 7}, {0}};
    assert_says(stacks_profile(half), "by=route", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cause_has_its_remedy_in_the_profiles_language),
        cmocka_unit_test(json_has_the_same),
        cmocka_unit_test(a_filter_tells_of_what_it_cannot_see),
        cmocka_unit_test(a_key_that_no_sample_has_may_have_missed_all_the_work),
        cmocka_unit_test(nothing_is_said_while_most_time_is_tagged),
    };
    return cmocka_run_group_tests_name("untagged", tests, NULL, NULL);
}
