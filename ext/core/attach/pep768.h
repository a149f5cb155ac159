/* Has a CPython of 3.14 or later run a script, as PEP 768 provides. Its main thread does so when it
 * next runs Python code. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_PEP768_H
#define INP_ATTACH_PEP768_H

#include "attach/target.h"

typedef struct inp_pep768_call {
    pid_t pid;
    uintptr_t flag, script; /* in that process */
} inp_pep768_call;

/* The error says what stands in the way, and the way out. */
bool inp_pep768_call_make(const inp_target *target, const char *script, inp_pep768_call *call,
                          inprof_error *error);

/* Returns whether it was still pending. */
bool inp_pep768_call_withdraw(const inp_pep768_call *call, const char *script);

#endif
