/* Wall mode's look at one thread, which accounts for its time off the CPU since the last one.
 * collectors/wall_sampler.h decides when. Context: the drain thread. */
#ifndef INP_COLLECTORS_WALL_POLL_H
#define INP_COLLECTORS_WALL_POLL_H

#include "collectors/wall_sampler.h"

/* Accounts for the watch's last step. The caller has borrowed the sampler. */
void inp_wall_poll_thread(inp_wall_sampler *watch, inp_slot *slot);

/* Accounts for a stop that the watch has just taken out of its step, since by the next look the
 * thread may be elsewhere, or gone. `now` is on the monotonic clock. */
void inp_wall_poll_over_stop(inp_wall_sampler *watch, inp_slot *slot, uint64_t length,
                             uint64_t now);

/* Counts the looks that could not read the thread's stack as lost. */
void inp_wall_poll_lose_unread(inp_wall_sampler *watch, inp_wall_account *books);

/* Forgets all waits if their chunk has ended, since it covers them and their numbers were its own.
 */
void inp_wall_poll_follow_chunk(inp_wall_sampler *watch);

#endif
