/* Has a CPython of 3.14 or later run a script, as PEP 768 provides. Its main thread does so when it
 * next runs Python code. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_PEP768_H
#define INP_ATTACH_PEP768_H

#include "attach/target.h"

/* This is a request that has been written into another process. */
typedef struct inp_pep768_call {
    pid_t pid;
    uintptr_t flag;   /* Its "pending" flag has this address there. */
    uintptr_t script; /* The script's path has this address there. */
} inp_pep768_call;

/* Asks the target to run the script at that path. On failure the error gives the cause and the
 * remedy. */
bool inp_pep768_call_make(const inp_target *target, const char *script, inp_pep768_call *call,
                          inprof_error *error);

/* Cancels a request. Returns whether it was still pending. */
bool inp_pep768_call_withdraw(const inp_pep768_call *call, const char *script);

#endif
