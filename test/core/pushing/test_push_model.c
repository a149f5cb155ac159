/* Random outages, poisoned windows, exits and kills, under followers and `inprof push` by turns. No
 * sample arrives twice, each arrives that can, and those that do not are counted. */
#include <stdlib.h>

#include "support/push_world.h"
#include "support/seeded.h"

enum { USUAL_SEEDS = 60, TURNS = 6, LONGEST_TURN = 60 };

/* A window is no longer than this, in seconds. */
enum { LONGEST_WINDOW = 15 };

static uint64_t time_within(uint64_t *seed, uint32_t seconds) {
    return (1 + seeded_below(seed, seconds * 20)) * (INP_SECOND / 20);
}

static void plan_outage(push_world *world, uint64_t *seed) {
    const long answers[] = {WORLD_REFUSES, WORLD_HANGS, 301, 401, 403, 404, 408,
                            429,           500,         500, 502, 503, 504};
    world->answer = answers[seeded_below(seed, INP_LENGTH(answers))];
    world->outage_start = world->now + time_within(seed, LONGEST_TURN / 2) - INP_SECOND / 20;
    world->outage_end = world->outage_start + time_within(seed, 2 * LONGEST_TURN);
    world->retry_after = seeded_below(seed, 4) ? 0 : seeded_below(seed, 20);
    world->delay = seeded_below(seed, 2) ? time_within(seed, 2) : 0;
}

static void plan_server(push_world *world, uint64_t *seed) {
    const long answers[] = {400, 429, 500};
    for (uint32_t count = seeded_below(seed, 2) * seeded_below(seed, 6); count > 0; count--) {
        long *poison = world->poison[seeded_below(seed, WORLD_KINDS)];
        size_t second = seeded_below(seed, TURNS * LONGEST_TURN / 2);
        poison[second] = answers[seeded_below(seed, INP_LENGTH(answers))];
    }
    world->most_samples = seeded_below(seed, 4) ? 0 : 1 + seeded_below(seed, 8);
}

static void take_turn(push_world *world, uint64_t *seed) {
    plan_outage(world, seed);
    uint64_t end = world->now + INP_SECOND + time_within(seed, LONGEST_TURN);
    world->kill_time = seeded_below(seed, 3) ? 0 : end - INP_SECOND + time_within(seed, 2);
    if (world->seconds && seeded_below(seed, 3) == 0)
        world_replay(world, end);
    else
        world_run(world, end);
    world_restart_pusher(world);
}

static void check(const push_world *world, uint64_t counted, unsigned number) {
    size_t missing = 0, excused = 0;
    for (size_t kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t second = 0; second < world->seconds; second++) {
            unsigned arrivals = world->arrivals[kind][second];
            if (arrivals > 1 || (arrivals == 0 && !world->is_excused[kind][second]))
                fail_msg("seed %u: the sample of kind %zu in second %zu arrived %u times", number,
                         kind, second, arrivals);
            missing += arrivals == 0;
            excused += world->is_excused[kind][second];
        }
    if (missing > counted * LONGEST_WINDOW * WORLD_KINDS || (counted && !excused))
        fail_msg("seed %u: %zu samples are missing, and %llu windows are counted", number, missing,
                 (unsigned long long)counted);
}

static void each_sample_arrives_once_or_is_counted(void **state) {
    (void)state;
    const char *asked = getenv("PUSH_SEEDS");
    for (unsigned number = 0; number < (asked ? strtoul(asked, NULL, 10) : USUAL_SEEDS); number++) {
        uint64_t seed = number;
        push_world *world = world_begin();
        world_add_memory(world);
        plan_server(world, &seed);
        for (int turn = 0; turn < TURNS; turn++)
            take_turn(world, &seed);
        world->outage_end = world->kill_time = world->delay = 0;
        world->retry_after = 0;
        world_run(world, world->now + 2 * LONGEST_TURN * INP_SECOND);
        const uint64_t *windows = world->sender.counters.windows;
        check(world,
              world->counted_lost + world->sender.incomplete + windows[INP_PUSH_UNCERTAIN] +
                  windows[INP_PUSH_REFUSED] + windows[INP_PUSH_UNSENT],
              number);
        world_end(world);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {rec_test(each_sample_arrives_once_or_is_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
