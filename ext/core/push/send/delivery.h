/* Makes one try at the chosen request, and notes in the backlog what the server made of it.
 * Context: the sender's. */
#ifndef INP_PUSH_SEND_DELIVERY_H
#define INP_PUSH_SEND_DELIVERY_H

#include "push/send/sender.h"

/* The window stays in the backlog, even if nothing of it is left to send. */
void inp_deliver(inp_sender *sender, inp_choice choice);

/* Tells whether the status may be about one request alone, while the server takes others. */
static inline bool inp_status_is_busy(long status) {
    return status == 408 || status == 429 || status >= 499;
}

/* Tells whether it is about the address or the credentials, as from a proxy in mid-deploy too. */
static inline bool inp_status_is_denial(long status) {
    return status >= 300 && !inp_status_is_busy(status);
}

#endif
