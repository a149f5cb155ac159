/* What each filter keeps, and what it says when that is nothing. */
#include <stdlib.h>
#include <time.h>

#include "base/timestamp.h"
#include "support/profiles.h"

#define RUNPY "runpy._run_code@<frozen runpy>;"
#define MAIN "__main__.<module>@/srv/shop/main.py;"
#define CART "shop.cart.total@/srv/shop/shop/cart.py"
#define DJANGO "django.render@/srv/shop/.venv/lib/python3.12/site-packages/django/x.py"
#define JSON "json.dumps@/usr/lib/python3.12/json/__init__.py"

static const made_stack shop[] = {
    {RUNPY MAIN CART ";" DJANGO ";" JSON, 4, .tags = "route=/cart,user=a"},
    {RUNPY MAIN DJANGO ";" CART, 2, .tags = "route=/pay,user=b"},
    {RUNPY "shopping.list@/opt/shopping/list.py", 1, .tags = "route=/pay,user=a"},
    {"threading.Thread.run@/usr/lib/python3.12/threading.py;" DJANGO ";" JSON, .count = 3},
    {0}};

static void assert_stacks(const made_stack *stacks, const char *tags, const char *options,
                          const char *expected) {
    inprof_profile *whole = made_profile(1000, stacks), *part = made_filter(whole, tags, options);
    inprof_profile_free(whole);
    assert_string_equal(made_stacks(part), expected);
    assert_int_equal(rec_warning_count(part), 0);
    inprof_profile_free(part);
}

static void tags_mean_or_for_one_key_and_and_across_keys(void **state) {
    (void)state;
    assert_filter_keeps(shop, "route=/cart", NULL, 4, NULL);
    assert_filter_keeps(shop, "route=/cart,route=/pay", NULL, 7, NULL);
    assert_filter_keeps(shop, "route=/cart,user=a,route=/pay", NULL, 5, NULL);
    assert_filter_keeps(shop, "route=", NULL, 3, NULL);
    assert_filter_keeps(shop, "pid=42", NULL, 10, NULL);
}

static void what_matches_nothing_lists_what_exists(void **state) {
    (void)state;
    assert_filter_keeps(shop, "rout=/cart", NULL, 0,
                        "no sample has the key 'rout'; the keys are: route, user, pid");
    assert_filter_keeps(shop, "route=/x", NULL, 0,
                        "no sample has route=/x; the values are: /cart, /pay");
    assert_filter_keeps(shop, "route=/x,route=/cart", NULL, 4, "no sample has route=/x");
    assert_filter_keeps(shop, "route=/cart,user=b", NULL, 0, "no sample has them together");
    assert_filter_keeps(shop, NULL, "only=sho", 10,
                        "'sho'; there are: /srv/shop, /srv/shop/shop, /opt/shopping, django,");
    assert_filter_keeps(shop, NULL, "hide=flask", 10,
                        "hide: no code is in the path or module 'flask'");
    assert_filter_keeps(shop, NULL, "since=2s", 0,
                        "runs from 2023-11-14T22:13:20.000Z to 2023-11-14T22:13:21.000Z");
}

static void only_leaves_out_the_libraries_beneath_a_directory(void **state) {
    (void)state;
    const char *own = "(other code) 4, __main__.<module>;shop.cart.total 6";
    assert_stacks(shop, NULL, "only=shop", own);
    assert_stacks(shop, NULL, "only=/srv/shop/", own);
    assert_stacks(shop, NULL, "only=srv/shop", own);
    assert_stacks(shop, NULL, "only=shop.cart", "(other code) 4, shop.cart.total 6");
    assert_stacks(shop, NULL, "only=main", "(other code) 4, __main__.<module> 6");
    assert_stacks(shop, NULL, "only=.venv", "(other code) 1, django.render 9");
    assert_stacks(shop, "user=b", "only=django,only=cart.py", "django.render;shop.cart.total 2");
}

static void hidden_frames_give_their_time_to_their_callers(void **state) {
    (void)state;
    assert_stacks(shop, "route=/cart", "hide=site-packages,hide=runpy",
                  "__main__.<module>;shop.cart.total;json.dumps 4");
    assert_stacks(shop, "route=/cart", "only=shop,hide=shop.cart", "__main__.<module> 4");
    assert_stacks(shop, "route=", "hide=/", "(other code) 3");
}

static void ruby_modules_end_at_their_own_separators(void **state) {
    (void)state;
    const made_stack ruby[] = {{"Shop::Cart#total;Shopper#pay;Shop.open;Array#sort", .count = 1},
                               {0}};
    assert_stacks(ruby, NULL, "only=Shop", "Shop::Cart#total;Shop.open 1");
    assert_stacks(ruby, NULL, "only=Shop::Cart", "Shop::Cart#total 1");
}

static void a_path_may_be_relative_to_the_working_directory(void **state) {
    (void)state;
    inp_buffer frames = {0};
    char *here = realpath(".", NULL);
    inp_buffer_printf(&frames, "a@%s/a.py;b@/b.py;c@c.py", here);
    assert_stacks((made_stack[]){{frames.data, .count = 1}, {0}}, NULL, "only=.", "a;c 1");
    inp_buffer_free(&frames);
    free(here);
}

static void depth_counts_from_the_programs_own_first_frame(void **state) {
    (void)state;
    assert_stacks(shop, NULL, "depth=1", "__main__.<module> 6, django.render 3, shopping.list 1");
    assert_stacks(shop, "user=b", "depth=2", "__main__.<module>;django.render 2");
    assert_stacks(shop, "user=b", "depth=2,hide=django", "__main__.<module>;shop.cart.total 2");
    const made_stack spawned[] = {{"__main__.<module>@<string>;multiprocessing.spawn.spawn_main@/"
                                   "usr/lib/python3.12/s.py;" CART,
                                   .count = 1},
                                  {0}};
    assert_stacks(spawned, NULL, "depth=1", "shop.cart.total 1");
}

static void a_command_in_a_virtual_environment_is_not_the_programs_own(void **state) {
    (void)state;
    const made_stack served[] = {
        {"__main__.<module>@/srv/shop/.venv/bin/serve;" DJANGO ";" CART, .count = 1}, {0}};
    assert_stacks(served, NULL, "depth=1", "shop.cart.total 1");
    assert_stacks(served, NULL, "only=/srv/shop", "shop.cart.total 1");
}

static void adjoining_ranges_of_time_share_no_sample(void **state) {
    (void)state;
    const made_stack phases[] = {{"a", 5, .to = 500}, {"b", 5, .from = 500}, {0}};
    assert_stacks(phases, NULL, "until=0.5", "a 5");
    assert_stacks(phases, NULL, "since=500ms", "b 5");
    assert_stacks(phases, NULL, "since=2023-11-14T23:13:20.4+01:00,until=0.7s", "a 1, b 2");
    assert_stacks(phases, NULL, "since=1700000000.9", "b 1");
}

static void losses_stay_in_sight(void **state) {
    (void)state;
    rec_write_shop("shop");
    inprof_profile *whole = rec_load("shop"), *own = made_filter(whole, NULL, "only=total");
    assert_string_equal(made_stacks(own), "(lost) 1, (native thread) 2, (other code) 2, total 2");
    assert_memory_equal(&own->stats, &whole->stats, offsetof(inp_stats, requested_rate));
    inprof_profile *cart = made_filter(own, "route=/cart", NULL);
    char *report = inprof_profile_report(cart, NULL, 0, NULL);
    assert_contains(report, "CPU time   30.0 ms in 1 process, 1 thread\n");
    assert_contains(report, " here, 3 samples in the whole profile\n"
                            "Filter     only total, route=/cart (30.0% of 100.0 ms)\n");
    free(report);
    inprof_profile_free(cart);
    inprof_profile_free(own);
    inprof_profile_free(whole);
}

static void a_bad_filter_names_its_fault(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"depth=0", "depth must be"},
                                           {"depth=99999999999", "depth must be"},
                                           {"since=yesterday", "since must be an offset"},
                                           {"since=2s,until=1s", "earlier than until"},
                                           {"only=", "only needs"},
                                           {"limit=1", "no filter is called 'limit'"}};
    inprof_profile *whole = made_profile(1000, shop);
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        const made_pairs *given = made_split(cases[i][0]);
        inprof_error error;
        assert_null(inprof_profile_filter(whole, NULL, 0, given->options, given->count, &error));
        assert_contains(error.message, cases[i][1]);
    }
    inprof_profile_free(whole);
}

static void times_are_read_in_each_iso_form(void **state) {
    (void)state;
    static const char *const same[] = {"2023-11-14T22:13:20Z", "20231114T221320Z",
                                       "2023-11-14 17:13:20-05", "2023-11-15T03:43:20,000+0530",
                                       "2023-11-15T00:13:20"};
    static const char *const wrong[] = {"2023-02-30", "2023-11-14T25:00", "2023-11-14T22:13:20Zx",
                                        "2023", ""};
    setenv("TZ", "TEST-2", 1);
    tzset();
    int64_t time;
    for (size_t i = 0; i < INP_LENGTH(same); i++) {
        assert_true(inp_timestamp_parse(same[i], &time));
        assert_int_equal(time, REC_START);
    }
    for (size_t i = 0; i < INP_LENGTH(wrong); i++)
        assert_false(inp_timestamp_parse(wrong[i], &time));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(tags_mean_or_for_one_key_and_and_across_keys),
        rec_test(what_matches_nothing_lists_what_exists),
        rec_test(only_leaves_out_the_libraries_beneath_a_directory),
        rec_test(hidden_frames_give_their_time_to_their_callers),
        rec_test(ruby_modules_end_at_their_own_separators),
        rec_test(a_path_may_be_relative_to_the_working_directory),
        rec_test(depth_counts_from_the_programs_own_first_frame),
        rec_test(a_command_in_a_virtual_environment_is_not_the_programs_own),
        rec_test(adjoining_ranges_of_time_share_no_sample),
        rec_test(losses_stay_in_sight),
        rec_test(a_bad_filter_names_its_fault),
        rec_test(times_are_read_in_each_iso_form),
    };
    return cmocka_run_group_tests_name("filter", tests, NULL, NULL);
}
