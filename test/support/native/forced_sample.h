/* Has inprof take a sample from another signal's handler. Needs timer=thread, under which every
 * such call becomes a sample. */
#ifndef FORCED_SAMPLE_H
#define FORCED_SAMPLE_H

#include <signal.h>

/* Call once inprof has started. The handler runs as inprof's own does. */
void handle_like_sampler(int signal, void (*handler)(int, siginfo_t *, void *));

void force_sample(void *context);

/* A ring that is a quarter full wakes inprof's drain thread. Waiting until that sleeps again keeps
 * the rings from overflowing, however long it is off its core. */
void wait_for_drain(void);

#endif
