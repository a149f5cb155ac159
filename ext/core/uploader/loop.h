/* The uploader's loop, which decides when the follower reads.
 * Context: the uploader's one thread. */
#ifndef INP_UPLOADER_LOOP_H
#define INP_UPLOADER_LOOP_H

#include "uploader/state.h"

/* Pushes once in each window, until the sender is given a deadline. */
void inp_uploader_push_until_deadline_is_set(inp_uploader *self);

/* Pushes what is left, before the sender's deadline. */
void inp_uploader_push_the_rest(inp_uploader *self);

#endif
