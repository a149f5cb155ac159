/* Makes one try at a request, and notes in the backlog what came of it.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_SEND_DELIVERY_H
#define INP_PUSH_SEND_DELIVERY_H

#include "push/send/state.h"

/* Sends the chosen request, with another of its window if one is due. The window stays in the
 * backlog, even if nothing of it is left to send. */
void inp_deliver(inp_sender *sender, inp_choice choice);

#endif
