/* Whatever the server does, each window arrives once or is counted as lost. The back-off is partly
 * random, and every bound here holds for all that it can be. */
#include <stdlib.h>

#include "push/orders.h"
#include "support/push_world.h"

#define MINUTE (60 * INP_SECOND)
#define HOUR (60 * MINUTE)

static push_world *begin_outage(long answer, uint64_t length) {
    push_world *world = world_begin();
    world->answer = answer;
    world->outage_start = 25 * INP_SECOND;
    world->outage_end = world->outage_start + length;
    return world;
}

static uint64_t tally(const push_world *world, inp_fate fate) {
    return world->sender.tally.windows[fate];
}

static uint64_t all_windows(const push_world *world) {
    uint64_t count = 0;
    for (inp_fate fate = 0; fate < INP_FATE_COUNT; fate++)
        count += tally(world, fate);
    return count;
}

static void assert_all_arrived_once(const push_world *world) {
    assert_true(world->seconds > 0);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[second], 1);
}

static inp_fate fate_after(long last_answer) {
    if (last_answer == 200) return INP_FATE_SENT;
    if (last_answer == WORLD_HANGS) return INP_FATE_UNCERTAIN;
    return last_answer == 400 || last_answer == 500 ? INP_FATE_REFUSED : INP_FATE_UNSENT;
}

/* The windows come one at a time and in order, cover every second, and are counted as what the
 * server saw of them. */
static void assert_books_balance(const push_world *world) {
    uint64_t windows[INP_FATE_COUNT] = {0}, retries = 0;
    size_t next_second = 0;
    for (size_t i = 0; i < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        assert_int_equal(request->first, next_second);
        if (i + 1 < world->request_count && request[1].start == request->start) {
            assert_int_equal(request[1].count, request->count);
            retries++;
            continue;
        }
        inp_fate fate = fate_after(request->answer);
        windows[fate]++;
        assert_in_range(request->count, 1, 15);
        for (; next_second < request->first + request->count; next_second++)
            assert_int_equal(world->arrivals[next_second],
                             fate == INP_FATE_SENT || fate == INP_FATE_UNCERTAIN);
    }
    assert_int_equal(next_second, world->seconds);
    for (inp_fate fate = 0; fate < INP_FATE_COUNT; fate++)
        assert_int_equal(tally(world, fate), windows[fate]);
    assert_int_equal(world->sender.tally.retries, retries);
}

static void live_through(push_world *world) {
    world_run(world, world->outage_end + 2 * MINUTE);
    assert_books_balance(world);
    assert_int_equal(world->requests[world->request_count - 1].answer, 200);
    /* The backlog waits on disk. The margin is less than its requests alone would take. */
    assert_in_range(world->most_memory, 1, world->early_memory + (32 << 10));
}

/* Waits double from 1 second to 16, give or take an eighth, unless the server asks for more. */
static void assert_backs_off(const push_world *world, uint64_t asked) {
    uint64_t usual = INP_SECOND, waits = 0, first_at_cap = 0;
    bool varies = false;
    for (size_t i = 0; i + 1 < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        if (request->answer != world->answer || request[1].start != request->start) continue;
        uint64_t wait = request[1].time - request->end;
        uint64_t least = usual * 7 / 8, most = usual * 9 / 8;
        assert_in_range(wait, least > asked ? least : asked, most > asked ? most : asked);
        if (usual < 16 * INP_SECOND)
            usual *= 2;
        else if (!first_at_cap)
            first_at_cap = wait;
        else
            varies |= wait != first_at_cap;
        waits++;
    }
    assert_true(waits > 5);
    assert_true(varies == (asked < 18 * INP_SECOND));
}

static void windows_are_ten_seconds_long(void **state) {
    (void)state;
    push_world *world = world_begin();
    world_run(world, MINUTE + 5 * INP_SECOND);
    assert_books_balance(world);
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
    assert_backs_off(world, (uint64_t)retry_after * INP_SECOND);
    assert_in_range(all_windows(world), 373, 377);
    assert_in_range(all_windows(world) - tally(world, INP_FATE_SENT), 1, 3);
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

static void an_hour_of_500_costs_a_window_for_every_ten_tries(void **state) {
    (void)state;
    push_world *world = begin_outage(500, HOUR);
    live_through(world);
    size_t faults = 0;
    for (size_t i = 0; i < world->request_count; i++)
        faults += world->requests[i].answer == 500;
    assert_true(faults > 200);
    assert_int_equal(tally(world, INP_FATE_REFUSED), faults / 10);
    assert_int_equal(tally(world, INP_FATE_SENT), all_windows(world) - faults / 10);
    world_end(world);
}

static void an_hour_of_400_is_not_tried_again(void **state) {
    (void)state;
    push_world *world = begin_outage(400, HOUR);
    live_through(world);
    assert_int_equal(tally(world, INP_FATE_REFUSED), 360);
    assert_int_equal(world->sender.tally.retries, 0);
    world_end(world);
}

static void a_window_without_an_answer_is_not_sent_again(void **state) {
    (void)state;
    push_world *world = begin_outage(WORLD_HANGS, HOUR);
    live_through(world);
    assert_all_arrived_once(world);
    assert_int_equal(tally(world, INP_FATE_UNCERTAIN), 360);
    assert_int_equal(world->sender.tally.retries, 0);
    world_end(world);
}

static void an_outage_of_under_an_hour_loses_nothing(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 59 * MINUTE);
    live_through(world);
    assert_all_arrived_once(world);
    assert_false(inp_sender_has_lost_any(&world->sender));
    for (size_t i = 0; i + 1 < world->request_count; i++)
        if (world->requests[i].time < world->outage_end)
            assert_int_equal(world->requests[i].count, 10);
    world_end(world);
}

static void retry_after_counts_for_at_most_a_minute(void **state) {
    (void)state;
    push_world *world = begin_outage(429, 10 * MINUTE);
    world->retry_after = 86400;
    live_through(world);
    assert_backs_off(world, MINUTE);
    assert_all_arrived_once(world);
    world_end(world);
}

static void the_back_off_begins_anew_after_a_success(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 2 * MINUTE);
    world_run(world, 3 * MINUTE);
    world->sender.deadline = 0; /* as for a host's survivors */
    world->request_count = 0;
    world->outage_end = 6 * MINUTE;
    world_run(world, 7 * MINUTE);
    assert_backs_off(world, 0);
    assert_all_arrived_once(world);
    world_end(world);
}

/* The exit comes amid the outage. The transport looks at the time every 100 ms. */
static push_world *exit_amid(long answer, uint64_t delay, uint64_t exit_time) {
    push_world *world = begin_outage(answer, HOUR);
    world->delay = delay;
    world->retry_after = answer == 429 ? 60 : 0;
    world_run(world, exit_time);
    assert_in_range(world->now, exit_time, exit_time + INP_TIME_TO_FINISH + 100 * INP_MILLISECOND);
    assert_true(inp_sender_has_lost_any(&world->sender));
    return world;
}

static void no_outage_holds_up_the_exit(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, WORLD_HANGS, 400, 429, 500, 503};
    for (size_t i = 0; i < INP_LENGTH(answers); i++)
        for (uint64_t delay = 0; delay <= 2 * INP_SECOND; delay += INP_SECOND / 4) {
            world_end(exit_amid(answers[i], delay, 27 * INP_SECOND));
            world_end(exit_amid(answers[i], delay, 45 * INP_SECOND));
        }
}

/* With 500, the exit finds the follower amid a backlog. */
static void a_backlog_at_the_exit_is_counted_once(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, 500};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = exit_amid(answers[i], 0, 10 * MINUTE);
        assert_int_equal(tally(world, INP_FATE_SENT), 2);
        assert_in_range(all_windows(world), 60, 61);
        world_end(world);
    }
}

static void the_next_pusher_sends_only_what_has_not_arrived(void **state) {
    (void)state;
    const long answers[] = {WORLD_HANGS, WORLD_REFUSES, 503, 400};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = exit_amid(answers[i], 0, 65 * INP_SECOND);
        world->outage_end = 0;
        world_restart_pusher(world);
        world_run(world, 2 * MINUTE);
        assert_all_arrived_once(world);
        world_end(world);
    }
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
        rec_test(an_hour_of_500_costs_a_window_for_every_ten_tries),
        rec_test(an_hour_of_400_is_not_tried_again),
        rec_test(a_window_without_an_answer_is_not_sent_again),
        rec_test(an_outage_of_under_an_hour_loses_nothing),
        rec_test(retry_after_counts_for_at_most_a_minute),
        rec_test(the_back_off_begins_anew_after_a_success),
        rec_test(no_outage_holds_up_the_exit),
        rec_test(a_backlog_at_the_exit_is_counted_once),
        rec_test(the_next_pusher_sends_only_what_has_not_arrived),
        cmocka_unit_test(the_private_variables_change_the_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
