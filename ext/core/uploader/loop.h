/* When the uploader pushes. Context: the uploader's one thread. */
#ifndef INP_UPLOADER_LOOP_H
#define INP_UPLOADER_LOOP_H

#include "uploader/state.h"

/* Pushes once in each window, until the sender is hurried. */
void inp_uploader_push_until_deadline_is_set(inp_uploader *self);

/* Pushes what is left, in the time that the hurried sender has. */
void inp_uploader_push_the_rest(inp_uploader *self);

#endif
