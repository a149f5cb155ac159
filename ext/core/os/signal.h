/* Owning the sampling signal. Context: anywhere but a signal handler. */
#ifndef INP_OS_SIGNAL_H
#define INP_OS_SIGNAL_H

#include <signal.h>

#include "inprof/common.h"

typedef void inp_signal_handler(int signal, siginfo_t *info, void *context);

/* The names that inp_signal_parse takes, for a message. */
extern const char inp_signal_choices[];

/* Takes a name, with or without "SIG", or a number. 0 if that signal cannot serve. */
int inp_signal_parse(const char *text);

typedef struct inp_signal_label {
    char text[24];
} inp_signal_label;
inp_signal_label inp_signal_name(int signal);

/* Refuses a signal that has another handler. Ours is never removed, since a signal that is still
 * on its way would then kill the process. */
bool inp_signal_claim(int signal, inp_signal_handler *handler, inprof_error *error);
bool inp_signal_is_handled_by(int signal, inp_signal_handler *handler);

/* Drops those that are pending, in every thread. */
void inp_signal_discard_pending(int signal);

/* These change the calling thread's mask. */
void inp_signal_block(int signal, sigset_t *previous);
void inp_signal_unblock(int signal);
void inp_signal_restore(const sigset_t *previous);

/* Unblocks it if this thread blocks even the signals that nobody minds, as a server does that wants
 * its own signals on its first thread. A mask that singles it out is left alone. */
void inp_signal_exempt_from_blanket(int signal);

#endif
