/* The socket on which a process stands by. It is local, and has no file. A request and its answer
 * are one message each. Context: anywhere but a signal handler. These set errno when they fail. */
#ifndef INP_OS_CHANNEL_H
#define INP_OS_CHANNEL_H

#include <sys/types.h>

#include "inprof/common.h"

enum { INP_LONGEST_REQUEST = 64 << 10, INP_LONGEST_ANSWER = 2048 };

/* A request is one of these words, the first with a child config after it. */
#define INP_REQUEST_TO_HOST "host "
#define INP_REQUEST_TO_TIDY "tidy"

/* An answer is one of these, the last with the reason after it. */
#define INP_ANSWER_DONE "done"
#define INP_ANSWER_BUSY "busy"
#define INP_ANSWER_REFUSED "refused "

/* Gives the descriptor, or -1. */
int inp_channel_listen(void);

/* Waits for a caller, and reads a request into `request`, with a NUL after it. Gives the descriptor
 * to answer on; or -1 for a caller who is a stranger, or is silent for more than a moment. */
int inp_channel_accept(int listener, char request[INP_LONGEST_REQUEST]);

/* Closes the descriptor. */
void inp_channel_answer(int caller, const char *answer);

/* Makes this process's own inp_channel_accept return. */
void inp_channel_ring(void);

/* Fails with ECONNREFUSED if the process does not stand by. `timeout` is in milliseconds. */
bool inp_channel_ask(pid_t pid, const char *request, char answer[INP_LONGEST_ANSWER], int timeout);

#endif
