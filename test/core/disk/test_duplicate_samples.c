/* A sample that several files hold counts once. */
#include <stdlib.h>
#include <unistd.h>

#include "load/load.h"
#include "support/mode_recordings.h"

#define PATHS(...)                                                                                 \
    (const char *const[]){__VA_ARGS__}, INP_LENGTH(((const char *const[]){__VA_ARGS__}))

/* Frees the profile. */
static inp_values total_of(inprof_profile *profile) {
    assert_non_null(profile);
    assert_int_equal(rec_warning_count(profile), 0);
    inp_values total = profile->total;
    inprof_profile_free(profile);
    return total;
}

static void assert_total(inprof_profile *profile, inp_values expected) {
    inp_values total = total_of(profile);
    assert_memory_equal(&total, &expected, sizeof total);
}

/* `route` may be NULL, for all samples. */
static void export(const char *from, const char *route, const char *to) {
    inprof_profile *whole = rec_load(from);
    const inprof_tag tag = {inp_text_of("route"), inp_text_of(route)};
    inprof_profile *part = inprof_profile_filter(whole, &tag, route != NULL, NULL, 0, NULL);
    assert_true(inprof_profile_save(part, to, NULL));
    inprof_profile_free(part);
    inprof_profile_free(whole);
}

static void an_export_beside_what_it_was_made_from_adds_nothing(void **state) {
    (void)state;
    rec_write_shop("shop.inprof");
    rec_write_plain("other.inprof", "other", 4);
    inp_values total = total_of(rec_load("."));
    export(".", NULL, "all.inprof");
    assert_total(rec_load("."), total);
    assert_total(inprof_load(PATHS("shop.inprof", "all.inprof", "other.inprof"), NULL), total);
    assert_int_equal(unlink("other.inprof"), 0);
    assert_total(rec_load("."), total);
}

static void parts_of_one_process_add_up_and_their_overlap_counts_once(void **state) {
    (void)state;
    rec_write_wall("whole");
    export("whole", "/cart", "cart.inprof");
    export("whole", "/search", "search.inprof");
    inp_values cart = total_of(rec_load("cart.inprof")),
               search = total_of(rec_load("search.inprof"));
    assert_int_equal(total_of(rec_load(".")).of[INP_TYPE_WALL],
                     cart.of[INP_TYPE_WALL] + search.of[INP_TYPE_WALL]);
    assert_total(inprof_load(PATHS(".", "whole"), NULL), total_of(rec_load("whole")));
}

static void equal_sums_of_two_imports_both_count(void **state) {
    (void)state;
    rec_write_file("run", REC_BYTES("a;b 3\n"));
    export("run", NULL, "first.inprof");
    export("run", NULL, "second.inprof");
    assert_int_equal(total_of(rec_load(".")).of[INP_TYPE_SAMPLES], 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(an_export_beside_what_it_was_made_from_adds_nothing),
        rec_test(parts_of_one_process_add_up_and_their_overlap_counts_once),
        rec_test(equal_sums_of_two_imports_both_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
