/* A sample type that is added by one row goes all the way, with no other code. */
#include <glob.h>
#include <stdlib.h>

#include "collectors/synchronous.h"
#include "os/capture/steady_clock.h"
#include "support/emulation.h"
#include "support/profiles.h"
#include "support/sampling.h"

/* The linker takes this table in place of the library's. */
const inp_type_info inp_type_infos[INP_TYPE_COUNT] = {
#define INP_TYPE(id, number, ...) [number] = {__VA_ARGS__},
#include "schema/type_rows.h"
    INP_TYPE(SPARE, INP_TYPE_SPARE, .name = "written", .unit = "bytes", .title = "written bytes",
             .label = "Written", .mode = INPROF_MODE_CPU, .counter = INP_TYPE_SPARE)};

static void write_in(fake_function *function, const char *route, uint64_t bytes) {
    fake_call(function, 7);
    fake_tag("route", route);
    inp_sample_synchronously(inp_sampler_borrow(), inp_steady_time(),
                             &(inp_extra_amounts){bytes, .type = INP_TYPE_SPARE},
                             fake_runtime.capture_allocation);
    inp_sampler_return();
    fake_tag(NULL, NULL);
    fake_return(1);
}

/* Writes 3 MiB in `save` and 1 MiB in `log`, and takes some samples of time. */
static void work(void) {
    static fake_function save = {.name = "save"}, log = {.name = "log"};
    for (int i = 0; i < 3; i++)
        write_in(&save, "/cart", 1 << 20);
    write_in(&log, "/search", 1 << 20);
    fake_work_sampled("burn", 3);
}

static void assert_reports_it(const inprof_profile *whole) {
    inprof_profile *profile = made_filter(whole, NULL, "type=written");
    char *report = inprof_profile_report(profile, NULL, 0, NULL);
    assert_contains(report, "Written    4.0 MiB\n");
    assert_contains(report, " 75.0%   3.0 MiB   75.0%   3.0 MiB  save");
    assert_contains(report, " 25.0%   1.0 MiB   25.0%   1.0 MiB  log");
    assert_null(strstr(report, "burn"));
    free(report);
    inprof_profile_free(profile);
    profile = made_filter(whole, "route=/cart", "");
    assert_int_equal(profile->total.of[INP_TYPE_SPARE], 3 << 20);
    inprof_profile_free(profile);
}

static void it_is_in_the_recording_the_report_and_pprof(void **state) {
    start_sampling(state, "output=parts/");
    work();
    stop_sampling();
    inprof_profile *profile = load_recording("parts/");
    assert_reports_it(profile);
    assert_int_equal(inp_shown_sample_type(profile), INP_TYPE_CPU);
    assert_int_equal(total_in(profile, "save").count, 0);
    static const char *const exports[] = {"saved.inprof", "saved.pb.gz"};
    for (size_t i = 0; i < INP_LENGTH(exports); i++) {
        assert_true(inprof_profile_save(profile, exports[i], NULL));
        assert_reports_it(load_recording(exports[i]));
    }
}

/* The page writes a number five bits to a character, the lowest first: 3 MiB is "____B". */
static void it_is_on_the_page(void **state) {
    start_sampling(state, "");
    work();
    assert_true(inprof_profile_save(stop_sampling(), "page.html", NULL));
    inp_buffer page = rec_read_file("page.html");
    assert_contains(page.data,
                    "{\"name\":\"written\",\"unit\":\"bytes\",\"title\":\"written bytes\"");
    assert_contains(page.data, "Written    4.0 MiB");
    assert_contains(page.data, "??____B");
    inp_buffer_free(&page);
}

static void it_is_read_from_the_live_file(void **state) {
    skip_under_qemu();
    start_sampling(state, "output=parts/");
    assert_true(park_drain());
    work();
    glob_t found;
    assert_int_equal(glob("parts/*.live", 0, NULL, &found), 0);
    assert_reports_it(load_recording(found.gl_pathv[0]));
    globfree(&found);
    inprof_unpark();
    stop_sampling();
}

static void its_losses_are_told_as_its_own(void **state) {
    static fake_function save = {.name = "save"};
    start_sampling(state, "rate=1");
    fake_refuse(true);
    write_in(&save, "/cart", 2048);
    fake_refuse(false);
    char *report = inprof_profile_report(stop_sampling(), NULL, 0, NULL);
    assert_contains(report, "2.0 KiB of written bytes (stack)\n");
    free(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(it_is_in_the_recording_the_report_and_pprof),
        SAMPLING_TEST(it_is_on_the_page),
        SAMPLING_TEST(it_is_read_from_the_live_file),
        SAMPLING_TEST(its_losses_are_told_as_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
