/* Requests that are shorter than a tick get their true shares, on an idle core and a crowded one.
 */
#include <stdio.h>

#include "capture/capture.h"
#include "support/simulated_core.h"

enum { SHORT, MEDIUM, LONG, KINDS };
enum { SERVER = KINDS };

static const uint64_t lengths[KINDS] = {500 * US, MS, 3 * MS};

static void serve(uint64_t seconds, bool has_thread_for_each) {
    for (uint64_t end = kernel.cpu + seconds * INP_SECOND; kernel.cpu < end;) {
        sleep_for(between(MS, 6 * MS));
        if (has_thread_for_each)
            begin_thread();
        else
            work(SERVER, 50 * US);
        size_t kind = seeded_below(&world.seed, KINDS);
        work(kind, lengths[kind]);
    }
}

static void tag_requests(void) {
    for (size_t kind = 0; kind < KINDS; kind++)
        give_tags(kind);
}

static void functions_on_an_idle_core(void **state) {
    (void)state;
    serve(200, false);
    assert_true_times(0.008);
}

static void functions_that_follow_one_another_in_each_request(void **state) {
    (void)state;
    while (kernel.cpu < 300 * INP_SECOND) {
        sleep_for(between(MS, 9 * MS));
        for (size_t part = 0; part < 3; part++)
            work(part, 2300 * US);
    }
    assert_true_times(0.01);
}

static void routes_beside_busy_neighbours(void **state) {
    (void)state;
    tag_requests();
    for (world.neighbours = 0; world.neighbours <= 3; world.neighbours++) {
        serve(20, false);
        assert_true_times(plan->kind == INP_TIMER_PERF ? 0.015 : 0.005);
    }
}

static void routes_that_have_a_thread_for_each_request(void **state) {
    (void)state;
    tag_requests();
    world.neighbours = 2;
    serve(15, true);
    assert_true_times(0.01);
}

/* Each run begins at a tick. So ticks find every request of 5 ms, and none of the others. */
static void a_route_that_no_tick_finds_gets_its_time_but_no_stack(void **state) {
    (void)state;
    give_tags(SHORT);
    give_tags(LONG);
    world.neighbours = 1;
    while (kernel.cpu < 20 * INP_SECOND) {
        size_t kind = seeded_below(&world.seed, 2) ? SHORT : LONG;
        kernel.waits++;
        queue_for_core();
        work(kind, kind == SHORT ? 2 * MS : 5 * MS);
    }
    assert_true_times(0.007);
    assert_near(world.unseen, world.weighed[SHORT], 0.01);
}

static void chance_alone_leaves_nearly_all_time_its_stack(void **state) {
    (void)state;
    tag_requests();
    serve(60, false);
    assert_in_range(world.unseen, 0, sum(world.spent) / 200);
}

static void give_route_and_id(size_t kind, uint32_t request) {
    char route[] = {(char)('0' + kind), 0}, id[16];
    snprintf(id, sizeof id, "%u", request);
    inprof_tag tags[] = {{inp_text_of("id"), inp_text_of(id)},
                         {inp_text_of("route"), inp_text_of(route)}};
    inprof_tags_release(world.tags[kind]);
    world.tags[kind] = inprof_tags_new(tags, 2, NULL);
}

static void routes_whose_requests_each_have_an_id(void **state) {
    (void)state;
    world.neighbours = 3;
    for (uint32_t request = 0; kernel.cpu < 20 * INP_SECOND; request++) {
        size_t kind = seeded_below(&world.seed, KINDS);
        give_route_and_id(kind, request);
        sleep_for(between(MS, 6 * MS));
        work(SERVER, 50 * US);
        work(kind, lengths[kind]);
    }
    assert_true_times(0.005);
}

/* In wall mode the address is another thread's, which may have freed the tags since. */
static void tags_of_a_blocked_thread_are_only_copied(void **state) {
    (void)state;
    give_tags(SHORT);
    work(SHORT, MS);
    assert_true(world.slot->thread.spans.is_on);
    inp_blocked_stack blocked = {.tags_size = 1};
    inprof_capture capture;
    inp_capture_begin(&capture, &world.sampler, &world.slot->thread);
    capture.blocked = &blocked;
    inprof_capture_tags(&capture, (inprof_tags *)(uintptr_t)64);
    assert_int_equal(blocked.tags_size, 0);
}

/* No account can learn anything, so none may do harm. */
static void tags_that_never_come_again_keep_their_stacks(void **state) {
    (void)state;
    for (uint32_t request = 0; kernel.cpu < 100 * INP_SECOND; request++) {
        size_t kind = seeded_below(&world.seed, KINDS);
        char id[16];
        snprintf(id, sizeof id, "%u", request);
        inprof_tags_release(world.tags[kind]);
        world.tags[kind] =
            inprof_tags_new(&(inprof_tag){inp_text_of("id"), inp_text_of(id)}, 1, NULL);
        sleep_for(between(MS, 6 * MS));
        work(kind, lengths[kind]);
    }
    assert_true_times(0.01);
    assert_int_equal(world.unseen, 0);
}

static void time_under_tags_that_are_not_known_is_credited_to_none(void **state) {
    (void)state;
    give_tags(SHORT);
    while (kernel.cpu < 10 * INP_SECOND) {
        sleep_for(between(MS, 6 * MS));
        work(SERVER, 3 * MS);
        if (inprof_span_is_due()) inprof_span_end(world.tags[SHORT], false);
        work(SHORT, 500 * US);
    }
    assert_true_times(0.005);
}

/* Reading its clock would let the scheduler take the core away between ticks. */
static void a_thread_that_never_sleeps_seldom_reads_its_clock(void **state) {
    (void)state;
    tag_requests();
    while (kernel.cpu < 10 * INP_SECOND)
        work(seeded_below(&world.seed, KINDS), 100 * US);
    assert_in_range(kernel.clock_reads, 0, world.samples + 300);
}

#define UNDER_THE_TICK(test) SIMULATED(test, THREAD, 100), SIMULATED(test, THREAD, 1000)

int main(void) {
    const struct CMUnitTest tests[] = {
        UNDER_THE_TICK(functions_on_an_idle_core),
        UNDER_THE_TICK(functions_that_follow_one_another_in_each_request),
        UNDER_THE_TICK(routes_beside_busy_neighbours),
        SIMULATED(routes_beside_busy_neighbours, PERF, 100),
        UNDER_THE_TICK(routes_that_have_a_thread_for_each_request),
        UNDER_THE_TICK(a_route_that_no_tick_finds_gets_its_time_but_no_stack),
        UNDER_THE_TICK(chance_alone_leaves_nearly_all_time_its_stack),
        UNDER_THE_TICK(routes_whose_requests_each_have_an_id),
        SIMULATED(tags_of_a_blocked_thread_are_only_copied, THREAD, 100),
        UNDER_THE_TICK(tags_that_never_come_again_keep_their_stacks),
        UNDER_THE_TICK(time_under_tags_that_are_not_known_is_credited_to_none),
        UNDER_THE_TICK(a_thread_that_never_sleeps_seldom_reads_its_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
