/* Puts a push_world through outages, and judges what came of them. Context: a rec_test. */
#ifndef TEST_SUPPORT_OUTAGES_H
#define TEST_SUPPORT_OUTAGES_H

#include "push_world.h"

#define MINUTE (60 * INP_SECOND)
#define HOUR (60 * MINUTE)

/* Begins a world whose server gives that answer for that long, from its 25th second. */
push_world *begin_outage(long answer, uint64_t length);

/* Returns how many windows the sender has counted with that outcome. */
uint64_t windows_with(const push_world *world, inp_push_outcome outcome);

/* Returns how many windows the sender has counted in all. */
uint64_t all_windows(const push_world *world);

/* Fails unless the server has stored each sample exactly once. */
void assert_all_arrived_once(const push_world *world);

/* Fails unless the windows cover every second, and are counted as the server last saw them. */
void assert_counters_match_requests(const push_world *world);

/* Runs until two minutes after the outage, and checks the counters and the memory. */
void live_through(push_world *world);

/* Begins an outage, ends the host amid it, and checks that the exit is not held up. */
push_world *exit_amid(long answer, uint64_t delay, uint64_t exit_time);

#endif
