#include "outages.h"

#include "uploader/config.h"

push_world *begin_outage(long answer, uint64_t length) {
    push_world *world = world_begin();
    world->answer = answer;
    world->outage_start = 25 * INP_SECOND;
    world->outage_end = world->outage_start + length;
    return world;
}

uint64_t windows_with(const push_world *world, inp_push_outcome outcome) {
    return world->sender.counters.windows[outcome];
}

uint64_t all_windows(const push_world *world) {
    uint64_t count = 0;
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        count += windows_with(world, outcome);
    return count;
}

void assert_all_arrived_once(const push_world *world) {
    assert_true(world->seconds > 0);
    for (size_t second = 0; second < world->seconds; second++)
        for (size_t kind = 0; kind < WORLD_KINDS && world->users[kind]; kind++)
            assert_int_equal(world->arrivals[kind][second], 1);
}

static inp_push_outcome outcome_after(long last_answer) {
    if (last_answer == 200) return INP_PUSH_SENT;
    if (last_answer == WORLD_HANGS) return INP_PUSH_UNCERTAIN;
    return last_answer == 400 ? INP_PUSH_REFUSED : INP_PUSH_UNSENT;
}

void assert_counters_match_requests(const push_world *world) {
    uint64_t windows[INP_PUSH_OUTCOME_COUNT] = {0}, retries = 0;
    size_t second = 0;
    while (second < world->seconds) {
        world_request last = {0};
        for (size_t i = 0; i < world->request_count; i++) {
            if (world->requests[i].first != second) continue;
            if (last.count) assert_int_equal(world->requests[i].checksum, last.checksum);
            retries += last.count > 0;
            last = world->requests[i];
        }
        assert_in_range(last.count, 1, 15);
        inp_push_outcome outcome = outcome_after(last.answer);
        windows[outcome]++;
        for (; second < last.first + last.count; second++)
            assert_int_equal(world->arrivals[WORLD_CPU][second],
                             outcome == INP_PUSH_SENT || outcome == INP_PUSH_UNCERTAIN);
    }
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        assert_int_equal(windows_with(world, outcome), windows[outcome]);
    assert_int_equal(world->sender.counters.retries, retries);
}

void live_through(push_world *world) {
    world_run(world, world->outage_end + 2 * MINUTE);
    assert_counters_match_requests(world);
    assert_int_equal(world->requests[world->request_count - 1].answer, 200);
    /* The backlog waits on disk. Memory has under 256 bytes for each window, which is less than
     * even these small requests would take. */
    assert_in_range(world->most_memory, 1, world->early_memory + (90 << 10));
}

push_world *exit_amid(long answer, uint64_t delay, uint64_t exit_time) {
    push_world *world = begin_outage(answer, HOUR);
    world->delay = delay;
    world->retry_after = answer == 429 ? 60 : 0;
    world_run(world, exit_time);
    /* The transport looks at the time every 100 ms. */
    assert_in_range(world->now, exit_time, exit_time + INP_TIME_TO_FINISH + 100 * INP_MILLISECOND);
    assert_true(inp_sender_has_lost_any(&world->sender));
    return world;
}
