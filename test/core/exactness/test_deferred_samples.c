/* A runtime that cannot always read its stack or name its frames in the handler. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "support/sampling.h"

static inprof_marker now = INPROF_MARKER("now"), later = INPROF_MARKER("later");

static bool (*chosen_capture)(inprof_capture *capture);

static bool count_and_capture(inprof_capture *capture) {
    fake_count_sample();
    return chosen_capture(capture);
}

static void start_with(void **state, bool (*capture)(inprof_capture *capture)) {
    static const inprof_runtime runtime = {
        .name = "late", .capture = count_and_capture, .reuses_threads = true};
    chosen_capture = capture;
    inprof_runtime_set(&runtime);
    start_sampling(state, "rate=1000");
}

static bool hold(inprof_capture *capture) {
    inprof_capture_defer(capture, 1);
    return true;
}

static void release(inprof_capture *capture) {
    assert_false(inprof_capture_has_deferred(capture, 0));
    inprof_capture_marker(capture, &later);
    inprof_capture_resolve(capture, 1, true);
}

static void discard(inprof_capture *capture) {
    inprof_capture_marker(capture, &now);
    inprof_capture_resolve(capture, 1, true);
}

static void held_samples_keep_their_time_or_count_as_lost(void **state) {
    start_with(state, hold);
    fake_settle();
    inprof_deferred_samples_complete(discard);
    uint64_t released = fake_burn_weighed(0.2);
    inprof_deferred_samples_complete(release);
    uint64_t abandoned = fake_burn_weighed(0.13);
    const inprof_profile *profile = stop_sampling();
    assert_near(total_in(profile, "later").cpu, released, 0.1);
    assert_near(total_in(profile, "(lost)").cpu, abandoned, 0.15);
    assert_true(figure(profile, "stack") > 10);
}

static _Atomic inprof_name provisional;

static bool name_provisionally(inprof_capture *capture) {
    if (!provisional)
        provisional =
            inprof_capture_define_provisional(capture, inp_text_of("bare"), inp_text_of("a.rb"), 1);
    inprof_capture_frame(capture, provisional, 2);
    return true;
}

static void a_settled_name_reaches_samples_already_written(void **state) {
    provisional = 0;
    start_with(state, name_provisionally);
    fake_await_samples(11);
    uint64_t written = total_in(keep_profile(inprof_snapshot(0, NULL)), "bare").count;
    assert_true(written > 10);
    inprof_name_settle(provisional, inp_text_of("Whole#name"), inp_text_of("/a.rb"), 1);
    fake_await_samples(5);
    const inprof_profile *profile = stop_sampling();
    assert_int_equal(total_in(profile, "bare").count, 0);
    assert_true(total_in(profile, "Whole#name").count > written);
}

static const volatile char *_Atomic address;

static bool read_address(inprof_capture *capture) {
    (void)capture;
    return *address == 0;
}

static bool read_guarded(inprof_capture *capture) {
    if (!address) return false;
    inprof_capture_marker(capture, inprof_capture_guarded(capture, read_address) ? &later : &now);
    return true;
}

static void a_fault_under_the_guard_fails_that_call_alone(void **state) {
#ifdef __SANITIZE_THREAD__
    skip(); /* TSan cannot follow a jump out of one handler into another */
#endif
    char *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_false(inprof_fault_guard_is_intact());
    inprof_fault_guard_install();
    assert_true(inprof_fault_guard_is_intact());
    start_with(state, read_guarded);
    fake_settle();
    address = page;
    uint64_t faulting = fake_burn_weighed(0.13);
    mprotect(page, 1, PROT_READ);
    uint64_t reading = fake_burn_weighed(0.13);
    const inprof_profile *profile = stop_sampling();
    munmap(page, 1);
    assert_near(total_in(profile, "now").cpu, faulting, 0.15);
    assert_near(total_in(profile, "later").cpu, reading, 0.15);
}

static bool name_by_token(inprof_capture *capture) {
    inprof_capture_marker(capture, inprof_capture_token(capture) >= 32 ? &later : &now);
    return true;
}

static uintptr_t visited;

static void visit(uintptr_t token) {
    visited += token;
}

static void another_token_makes_another_thread(void **state) {
    start_with(state, name_by_token);
    const uintptr_t tokens[] = {16, 17, 32};
    for (size_t i = 0; i < INP_LENGTH(tokens); i++) {
        assert_true(inprof_thread_bind(0, tokens[i]));
        fake_await_samples(6);
    }
    assert_false(inprof_thread_bind(INT32_MAX, 48));
    inprof_thread_tokens(visit);
    assert_int_equal(visited, 32);
    const inprof_profile *profile = stop_sampling();
    assert_int_equal(figure(profile, "threads"), 2);
    assert_true(total_in(profile, "later").count > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_EACH_TIMER(held_samples_keep_their_time_or_count_as_lost),
        SAMPLING_TEST(a_settled_name_reaches_samples_already_written),
        SAMPLING_TEST(another_token_makes_another_thread),
        SAMPLING_TEST(a_fault_under_the_guard_fails_that_call_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
