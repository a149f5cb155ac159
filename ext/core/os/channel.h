/* The socket on which a process stands by. It is local, and has no file. A request and its answer
 * are one message each. Context: anywhere but a signal handler. These set errno when they fail. */
#ifndef INP_OS_CHANNEL_H
#define INP_OS_CHANNEL_H

#include <sys/types.h>

#include "inprof/common.h"

/* These are the largest sizes of a message in each direction. */
enum { INP_LONGEST_REQUEST = 64 << 10, INP_LONGEST_ANSWER = 2048 };

/* This request, with a child config after it, asks for an attached session. */
#define INP_REQUEST_TO_HOST "host "

/* This request asks the process to end its attached session. */
#define INP_REQUEST_TO_TIDY "tidy"

/* This answer says that the request has been met. */
#define INP_ANSWER_DONE "done"

/* This answer says that the process is busy. */
#define INP_ANSWER_BUSY "busy"

/* This answer has the reason for a refusal after it. */
#define INP_ANSWER_REFUSED "refused "

/* Opens this process's socket. Returns the descriptor, or -1. */
int inp_channel_listen(void);

/* Waits for a caller, and reads a request into `request`, with a NUL after it. Returns the
 * descriptor to answer on, or -1 for a caller who is not trusted or stays silent. */
int inp_channel_accept(int listener, char request[INP_LONGEST_REQUEST]);

/* Sends the answer, and closes the descriptor. */
void inp_channel_answer(int caller, const char *answer);

/* Makes this process's own inp_channel_accept return. */
void inp_channel_ring(void);

/* Sends a request, and waits `timeout` milliseconds for the answer. It fails with ECONNREFUSED if
 * the process does not stand by. */
bool inp_channel_ask(pid_t pid, const char *request, char answer[INP_LONGEST_ANSWER], int timeout);

#endif
