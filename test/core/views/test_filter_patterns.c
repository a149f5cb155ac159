/* Patterns in a filter's tags, and filters that would otherwise do nothing in silence. */
#include <stdlib.h>

#include "support/profiles.h"

static const made_stack shop[] = {{"a@/s/a.py", 1, .tags = "route=/api/cart,user=ann"},
                                  {"a@/s/a.py", 2, .tags = "route=/api/pay"},
                                  {"a@/s/a.py", 4, .tags = "route=/health,hot!=yes"},
                                  {"a@/s/a.py", 8, .tags = "route=/h*"},
                                  {"b@/s/b.py", .count = 16},
                                  {0}};

static void a_tag_may_be_any_value_a_prefix_or_all_but_one(void **state) {
    (void)state;
    assert_filter_keeps(shop, "route=*", NULL, 15, NULL);
    assert_filter_keeps(shop, "route!=", NULL, 15, NULL);
    assert_filter_keeps(shop, "route!=*", NULL, 16, NULL);
    assert_filter_keeps(shop, "route=/api/*", NULL, 3, NULL);
    assert_filter_keeps(shop, "route=/api/*,route=/health", NULL, 7, NULL);
    assert_filter_keeps(shop, "route!=/health", NULL, 27, NULL);
    assert_filter_keeps(shop, "route!=/health,route!=/api/*", NULL, 24, NULL);
    assert_filter_keeps(shop, "route=/api/*,route!=/api/pay", NULL, 1, NULL);
    assert_filter_keeps(shop, "route=/api/*,user!=ann", NULL, 2, NULL);
    assert_filter_keeps(shop, "pid!=", NULL, 31, NULL);
}

static void a_mark_that_was_recorded_stands_for_itself(void **state) {
    (void)state;
    assert_filter_keeps(shop, "route=/h*", NULL, 8, NULL);
    assert_filter_keeps(shop, "route!=/h*", NULL, 23, NULL);
    assert_filter_keeps(shop, "hot!=yes", NULL, 4, NULL);
}

static void a_filter_that_does_nothing_says_so(void **state) {
    (void)state;
    assert_filter_keeps(shop, "rout=", NULL, 31,
                        "no sample has the key 'rout'; the keys are: route,");
    assert_filter_keeps(shop, "Route!=/health", NULL, 0, "no sample has the key 'Route'");
    assert_filter_keeps(shop, "ruote!=", NULL, 0, "no sample has the key 'ruote'");
    assert_filter_keeps(shop, "route!=/helth", NULL, 31,
                        "no sample has route=/helth; the values are");
    assert_filter_keeps(shop, "route=/x*", NULL, 0, "no sample has route=/x*;");
    assert_filter_keeps(shop, "route=*pay", NULL, 0, "only at the end");
    assert_filter_keeps(shop, "route=/health,route!=/health", NULL, 0, "rule out every sample");
    assert_filter_keeps(shop, NULL, "only=a.py,hide=a.py", 31, "hide drops all");
}

static void a_malformed_filter_is_refused(void **state) {
    (void)state;
    inprof_profile *whole = made_profile(1000, shop);
    inprof_error error;
    assert_null(inprof_profile_filter(whole, made_split("=x")->tags, 1, NULL, 0, &error));
    assert_contains(error.message, "needs a key");
    assert_null(
        inprof_profile_filter(whole, NULL, 0, made_split("depth=1,depth=2")->options, 2, &error));
    assert_contains(error.message, "depth takes one value");
    inprof_profile_free(whole);
}

static void a_value_that_was_ruled_out_is_dropped_with_its_key(void **state) {
    (void)state;
    inprof_profile *whole = made_profile(1000, shop),
                   *part = made_filter(whole, "route!=/health", NULL);
    free(inprof_profile_export(part, "p.svg", made_split("drop-tag=route")->options, 1, NULL));
    inp_buffer text = rec_read_file("p.svg");
    assert_contains(text.data, "route!=...");
    assert_null(strstr(text.data, "health"));
    inp_buffer_free(&text);
    inprof_profile_free(whole);
    inprof_profile_free(part);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_tag_may_be_any_value_a_prefix_or_all_but_one),
        rec_test(a_mark_that_was_recorded_stands_for_itself),
        rec_test(a_filter_that_does_nothing_says_so),
        rec_test(a_malformed_filter_is_refused),
        rec_test(a_value_that_was_ruled_out_is_dropped_with_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
