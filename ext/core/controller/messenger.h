/* Short-lived threads that tell the runtime of an attach or its end. The standby thread and the
 * drain thread cannot do that themselves, since they have descriptor tables of their own and must
 * not wait for the runtime's lock. Context: anywhere but a signal handler. */
#ifndef INP_CONTROLLER_MESSENGER_H
#define INP_CONTROLLER_MESSENGER_H

#include <stdbool.h>

/* This is what a messenger does. */
typedef struct inp_message {
    void (*deliver)(void);
} inp_message;

/* Has a new thread deliver the message, unless messengers have been stopped. The message must last
 * for ever. */
void inp_messenger_send(const inp_message *message);

/* Starts no more messengers, and gives those under way a moment to end. */
void inp_messengers_stop(void);

/* Returns whether inp_messengers_stop has been called, and so the runtime may be gone. */
bool inp_messengers_are_stopped(void);

/* Notes in a forked child that it has no messengers. */
void inp_messengers_forget_in_child(void);

#endif
