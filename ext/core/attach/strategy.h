/* The ways in to one process, and why none is open. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_STRATEGY_H
#define INP_ATTACH_STRATEGY_H

#include "attach/pep768.h"
#include "attach/workdir.h"
#include "tree/tree.h"

typedef enum inp_attach_method {
    INP_METHOD_NONE,
    INP_METHOD_FOLLOW,  /* it samples by itself, into `target->recording` */
    INP_METHOD_STANDBY, /* it samples for us now */
    INP_METHOD_PEP768 /* it will when its main thread wakes, or else leave a file with the reason */
} inp_attach_method;

#define INP_REFUSAL_SUFFIX ".refused"

/* `tree` has the id and the options. With `is_patient`, it allows for a process that has stopped
 * listening for a moment, as over a fork. */
inp_attach_method inp_attach_process(const inp_target *target, inp_workdir *workdir, inp_tree *tree,
                                     bool is_patient, inp_pep768_call *call, inprof_error *error);

/* Returns whether the call was still pending. */
bool inp_attach_withdraw_script(const inp_workdir *workdir, const inp_pep768_call *call);

#endif
