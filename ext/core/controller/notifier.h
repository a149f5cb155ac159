/* Short-lived threads that tell the runtime of an attach or its end. The standby thread and the
 * drain thread cannot do that themselves, since they have descriptor tables of their own and must
 * not wait for the runtime's lock. Context: anywhere but a signal handler. */
#ifndef INP_CONTROLLER_NOTIFIER_H
#define INP_CONTROLLER_NOTIFIER_H

#include <stdbool.h>

/* This is what a notifier does. */
typedef struct inp_notification {
    void (*deliver)(void);
} inp_notification;

/* Has a new thread deliver the notification, unless notifiers have been stopped. The notification
 * must last for ever. */
void inp_notifier_send(const inp_notification *notification);

/* Starts no more notifiers, and gives those under way a moment to end. */
void inp_notifiers_stop(void);

/* Returns whether inp_notifiers_stop has been called, and so the runtime may be gone. */
bool inp_notifiers_are_stopped(void);

/* Notes in a forked child that it has no notifiers. */
void inp_notifiers_forget_in_child(void);

#endif
