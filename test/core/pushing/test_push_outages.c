/* Whatever the server does, each window arrives once or is counted as lost. The back-off is partly
 * random, and every bound here holds for all that it can be. */
#include <stdlib.h>

#include "support/outages.h"
#include "uploader/config.h"

static bool is_retry(const push_world *world, const world_request *request) {
    for (const world_request *earlier = world->requests; earlier < request; earlier++)
        if (earlier->checksum == request->checksum) return true;
    return false;
}

/* The waits between retries double from 1 second to 16, give or take an eighth. */
static void assert_backs_off(const push_world *world) {
    uint64_t usual = INP_SECOND, waits = 0, first_at_cap = 0, last = 0;
    bool varies = false;
    for (size_t i = 0; i < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        if (request->answer != world->answer || (last && !is_retry(world, request))) continue;
        uint64_t wait = request->time - last;
        bool is_first = last == 0;
        last = request->end;
        if (is_first) continue;
        assert_in_range(wait, usual * 7 / 8, usual * 9 / 8 + INP_SECOND / 8);
        if (usual < 16 * INP_SECOND)
            usual *= 2;
        else if (!first_at_cap)
            first_at_cap = wait;
        else
            varies |= wait != first_at_cap;
        waits++;
    }
    assert_true(waits > 5 && varies);
}

/* No request at all follows a failure sooner than this. */
static void assert_waits_for(const push_world *world, uint64_t asked) {
    for (size_t i = 0; i + 1 < world->request_count; i++)
        if (world->requests[i].answer != 200)
            assert_true(world->requests[i + 1].time >= world->requests[i].end + asked);
}

/* Each sample from then on, but for the poisoned windows', was stored within its window's length.
 */
static void assert_on_time_from(const push_world *world, uint64_t time) {
    for (size_t i = 0; i < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        if (request->answer == 200 && (request->first + request->count) * INP_SECOND >= time)
            assert_true(request->time <= (request->first + 10) * INP_SECOND + INP_SECOND / 8);
    }
}

static void windows_are_ten_seconds_long(void **state) {
    (void)state;
    push_world *world = world_begin();
    world_run(world, MINUTE + 5 * INP_SECOND);
    assert_counters_match_requests(world);
    assert_int_equal(world->request_count, 7);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(world->requests[i].time, (i + 1) * 10 * INP_SECOND);
        assert_int_equal(world->requests[i].count, 10);
    }
    world_end(world);
}

/* Only the windows that have become too old for the server are lost. */
static void wait_out_an_hour(long answer, int64_t retry_after) {
    push_world *world = begin_outage(answer, HOUR);
    world->retry_after = retry_after;
    live_through(world);
    if (!retry_after) assert_backs_off(world);
    assert_waits_for(world, (uint64_t)retry_after * INP_SECOND);
    assert_in_range(all_windows(world), 373, 377);
    assert_in_range(all_windows(world) - windows_with(world, INP_PUSH_SENT), 1, 3);
    world_end(world);
}

static void an_hour_of_refused_connections(void **state) {
    (void)state;
    wait_out_an_hour(WORLD_REFUSES, 0);
}

static void an_hour_of_429_with_retry_after(void **state) {
    (void)state;
    wait_out_an_hour(429, 5);
}

static void an_hour_of_503(void **state) {
    (void)state;
    wait_out_an_hour(503, 0);
}

static void an_hour_of_500(void **state) {
    (void)state;
    wait_out_an_hour(500, 0);
}

static void an_hour_of_400_is_not_tried_again(void **state) {
    (void)state;
    push_world *world = begin_outage(400, HOUR);
    live_through(world);
    assert_int_equal(windows_with(world, INP_PUSH_REFUSED), 360);
    assert_int_equal(world->sender.counters.retries, 0);
    world_end(world);
}

static void a_window_without_an_answer_is_not_sent_again(void **state) {
    (void)state;
    push_world *world = begin_outage(WORLD_HANGS, HOUR);
    live_through(world);
    assert_all_arrived_once(world);
    assert_int_equal(windows_with(world, INP_PUSH_UNCERTAIN), 360);
    assert_int_equal(world->sender.counters.retries, 0);
    world_end(world);
}

static void an_outage_of_under_an_hour_loses_nothing(void **state) {
    (void)state;
    const long answers[] = {500, 503, 404};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = begin_outage(answers[i], 59 * MINUTE);
        live_through(world);
        assert_all_arrived_once(world);
        assert_false(inp_sender_has_lost_any(&world->sender));
        world_end(world);
    }
}

static void the_newest_goes_first_and_the_backlog_drains_at_a_pace(void **state) {
    (void)state;
    push_world *world = begin_outage(500, 30 * MINUTE);
    live_through(world);
    assert_on_time_from(world, world->outage_end);
    const world_request *first = world->requests;
    while (first->time < world->outage_end)
        first++;
    size_t newest = first[0].first > first[1].first ? first[0].first : first[1].first;
    assert_true((newest + 20) * INP_SECOND >= first->time);
    for (; first + 13 < world->requests + world->request_count; first++)
        assert_true(first[13].time - first->time >= INP_SECOND);
    world_end(world);
}

static void a_window_that_is_never_taken_holds_up_no_other(void **state) {
    (void)state;
    const long answers[] = {500, 429};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = world_begin();
        world_add_memory(world);
        world->poison[WORLD_CPU][25] = world->poison[WORLD_MEMORY][45] = answers[i];
        world_run(world, HOUR + 5 * INP_SECOND);
        assert_on_time_from(world, 0);
        world->sender.deadline = 0;
        world_run(world, HOUR + 35 * INP_SECOND);
        assert_int_equal(INP_COUNT(world->sender.backlog.windows, inp_queued_window), 1);
        world->sender.deadline = 0;
        world_run(world, HOUR + MINUTE);
        assert_int_equal(windows_with(world, INP_PUSH_UNSENT), 2);
        assert_int_equal(all_windows(world) - windows_with(world, INP_PUSH_SENT), 2);
        for (size_t second = 0; second < world->seconds; second++) {
            assert_int_equal(world->arrivals[WORLD_CPU][second], second / 10 != 2);
            assert_int_equal(world->arrivals[WORLD_MEMORY][second], second / 10 != 4);
        }
        world_end(world);
    }
}

static void a_retry_after_for_one_request_holds_up_the_others_once(void **state) {
    (void)state;
    push_world *world = world_begin();
    world->poison[WORLD_CPU][25] = 429;
    world->retry_after = 30;
    world_run(world, 10 * MINUTE);
    assert_on_time_from(world, 70 * INP_SECOND);
    assert_int_equal(windows_with(world, INP_PUSH_SENT), 59);
    world_end(world);
}

static void a_long_retry_after_is_honoured_and_loses_nothing(void **state) {
    (void)state;
    const int64_t asked[] = {300, 86400};
    for (size_t i = 0; i < INP_LENGTH(asked); i++) {
        push_world *world = begin_outage(429, 10 * MINUTE);
        world->retry_after = asked[i];
        world_run(world, 45 * MINUTE);
        assert_waits_for(world, MINUTE);
        for (size_t one = 0; one < world->request_count; one++)
            for (size_t again = one + 1; again < world->request_count; again++)
                if (world->requests[again].checksum == world->requests[one].checksum)
                    assert_true(world->requests[again].time - world->requests[one].end >=
                                5 * MINUTE);
        assert_on_time_from(world, world->outage_end + 70 * INP_SECOND);
        assert_all_arrived_once(world);
        world_end(world);
    }
}

static void a_request_that_is_too_large_goes_in_parts(void **state) {
    (void)state;
    push_world *world = world_begin();
    world->most_samples = 2;
    world_run(world, MINUTE + 5 * INP_SECOND);
    assert_all_arrived_once(world);
    assert_int_equal(all_windows(world), windows_with(world, INP_PUSH_SENT));
    for (size_t one = 0; one < world->request_count; one++)
        for (size_t other = 0; other < one; other++)
            if (world->requests[one].answer == 200 && world->requests[other].answer == 200)
                assert_true(llabs(world->requests[one].start - world->requests[other].start) >
                            1000);
    world_end(world);
}

static void the_back_off_begins_anew_after_a_success(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 2 * MINUTE);
    world_run(world, 3 * MINUTE);
    world->sender.deadline = 0; /* as for a host's orphans */
    world->request_count = 0;
    world->outage_end = 6 * MINUTE;
    world_run(world, 7 * MINUTE);
    assert_backs_off(world);
    assert_all_arrived_once(world);
    world_end(world);
}

static void the_private_variables_change_the_timing(void **state) {
    (void)state;
    const char *const bad[] = {"", "0", "-200", "200ms", "99999999999999999999"};
    for (size_t i = 0; i < INP_LENGTH(bad); i++) {
        setenv("_INPROF_PUSH_WINDOW_MS", bad[i], 1);
        assert_int_equal(inp_push_timing_read(1).window, 10 * INP_SECOND);
    }
    setenv("_INPROF_PUSH_WINDOW_MS", "200", 1);
    inp_push_timing timing = inp_push_timing_read(1);
    unsetenv("_INPROF_PUSH_WINDOW_MS");
    assert_int_equal(timing.window, 200 * INP_MILLISECOND);
    assert_int_equal(inp_push_step(&timing), 20 * INP_MILLISECOND);
    assert_int_equal(timing.answer, 10 * INP_SECOND);
    assert_int_equal(timing.finish, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(windows_are_ten_seconds_long),
        rec_test(an_hour_of_refused_connections),
        rec_test(an_hour_of_429_with_retry_after),
        rec_test(an_hour_of_503),
        rec_test(an_hour_of_500),
        rec_test(an_hour_of_400_is_not_tried_again),
        rec_test(a_window_without_an_answer_is_not_sent_again),
        rec_test(an_outage_of_under_an_hour_loses_nothing),
        rec_test(the_newest_goes_first_and_the_backlog_drains_at_a_pace),
        rec_test(a_window_that_is_never_taken_holds_up_no_other),
        rec_test(a_retry_after_for_one_request_holds_up_the_others_once),
        rec_test(a_long_retry_after_is_honoured_and_loses_nothing),
        rec_test(a_request_that_is_too_large_goes_in_parts),
        rec_test(the_back_off_begins_anew_after_a_success),
        cmocka_unit_test(the_private_variables_change_the_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
