/* Owning the sampling signal. Context: anywhere but a signal handler. */
#ifndef INP_OS_SIGNAL_H
#define INP_OS_SIGNAL_H

#include <signal.h>

#include "inprof/common.h"

/* This is a handler for SA_SIGINFO. */
typedef void inp_signal_handler(int signal, siginfo_t *info, void *context);

/* This lists the names that inp_signal_parse takes, for a message. */
extern const char inp_signal_choices[];

/* Parses a name, with or without "SIG", or a number. Returns 0 if that signal cannot serve. */
int inp_signal_parse(const char *text);

/* This holds a signal's name, so that a function can return one by value. */
typedef struct inp_signal_label {
    char text[24];
} inp_signal_label;

/* Returns the name of a signal that inp_signal_parse takes. */
inp_signal_label inp_signal_name(int signal);

/* Installs the handler, unless the signal has another. It is never removed, since a signal that is
 * still on its way would then kill the process. */
bool inp_signal_claim(int signal, inp_signal_handler *handler, inprof_error *error);

/* Returns whether the signal still has that handler. */
bool inp_signal_is_handled_by(int signal, inp_signal_handler *handler);

/* Drops the signal wherever it is pending, in every thread. */
void inp_signal_discard_pending(int signal);

/* Blocks the signal in the calling thread, and gives the mask that it had. */
void inp_signal_block(int signal, sigset_t *previous);

/* Unblocks the signal in the calling thread. */
void inp_signal_unblock(int signal);

/* Gives the calling thread the mask that inp_signal_block saved. */
void inp_signal_restore(const sigset_t *previous);

/* Unblocks the signal if this thread blocks even harmless ones, as a server does that wants its
 * signals on its first thread. A mask that singles the signal out is left alone. */
void inp_signal_exempt_from_blanket(int signal);

#endif
