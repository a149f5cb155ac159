/* Chooses how to attach to one process, or says why that cannot be done. Context: anywhere but a
 * signal handler. */
#ifndef INP_ATTACH_STRATEGY_H
#define INP_ATTACH_STRATEGY_H

#include "attach/pep768.h"
#include "attach/workdir.h"
#include "tree/tree.h"

/* This says how a process is being sampled. */
typedef enum inp_attach_method {
    INP_METHOD_NONE,    /* It is not being sampled. */
    INP_METHOD_FOLLOW,  /* It samples by itself, into `target->recording`. */
    INP_METHOD_STANDBY, /* It has opened an attached session. */
    INP_METHOD_PEP768   /* It has a script to run when its main thread wakes. */
} inp_attach_method;

/* A script that fails leaves the reason in a file with this suffix. */
#define INP_REFUSAL_SUFFIX ".refused"

/* Attaches to the target, and returns the method, or INP_METHOD_NONE with an error. `tree` has the
 * id and the options. With `is_patient`, it allows for a process that has stopped listening for a
 * moment, as during a fork. */
inp_attach_method inp_attach_process(const inp_target *target, inp_workdir *workdir, inp_tree *tree,
                                     bool is_patient, inp_pep768_call *call, inprof_error *error);

/* Cancels the script of INP_METHOD_PEP768. Returns whether it was still pending. */
bool inp_attach_withdraw_script(const inp_workdir *workdir, const inp_pep768_call *call);

#endif
