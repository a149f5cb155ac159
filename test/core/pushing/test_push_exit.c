/* No outage holds up an exit, and what an exit leaves unsent is counted once and sent once. */
#include "support/outages.h"

static void no_outage_holds_up_the_exit(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, WORLD_HANGS, 400, 429, 500, 503};
    for (size_t i = 0; i < INP_LENGTH(answers); i++)
        for (uint64_t delay = 0; delay <= 2 * INP_SECOND; delay += INP_SECOND / 4) {
            world_end(exit_amid(answers[i], delay, 27 * INP_SECOND));
            world_end(exit_amid(answers[i], delay, 45 * INP_SECOND));
        }
}

static void a_backlog_at_the_exit_is_counted_once(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, 500};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = exit_amid(answers[i], 0, 10 * MINUTE);
        assert_int_equal(windows_with(world, INP_PUSH_SENT), 2);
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

static void what_is_counted_at_the_exit_and_then_sent_for_survivors_is_not_lost(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
    world->outage_end = 0;
    world->sender.deadline = 0;
    world_run(world, 2 * MINUTE);
    assert_counters_match_requests(world);
    assert_false(inp_sender_has_lost_any(&world->sender));
    world_end(world);
}

static void the_exit_sends_the_newest_first_and_cuts_off_nothing(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 10 * MINUTE);
    world->delay = 300 * INP_MILLISECOND;
    world->retry_after = 60;
    world_run(world, world->outage_end);
    assert_int_equal(world->arrivals[WORLD_CPU][world->seconds - 1], 1);
    assert_int_equal(world->arrivals[WORLD_CPU][world->seconds - 25], 1);
    assert_int_equal(windows_with(world, INP_PUSH_UNCERTAIN), 0);
    world_restart_pusher(world);
    world_run(world, 15 * MINUTE);
    assert_all_arrived_once(world);
    world_end(world);
}

static void the_backlog_is_not_spent_on_a_server_that_does_not_answer(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 2 * MINUTE);
    world->sender.timing.answer = INP_SECOND;
    world->answer = WORLD_HANGS;
    world->outage_end = 5 * MINUTE;
    world->sender.deadline = 0;
    world_run(world, 6 * MINUTE);
    size_t spent = 0;
    for (size_t i = 0; i < world->request_count; i++)
        spent += world->requests[i].answer == WORLD_HANGS && world->requests[i].first < 120;
    assert_in_range(spent, 0, 1);
    assert_all_arrived_once(world);
    world_end(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(no_outage_holds_up_the_exit),
        rec_test(a_backlog_at_the_exit_is_counted_once),
        rec_test(the_next_pusher_sends_only_what_has_not_arrived),
        rec_test(what_is_counted_at_the_exit_and_then_sent_for_survivors_is_not_lost),
        rec_test(the_exit_sends_the_newest_first_and_cuts_off_nothing),
        rec_test(the_backlog_is_not_spent_on_a_server_that_does_not_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
