/* The ways in to one process, and why none is open. Context: anywhere but a signal handler. */
#ifndef INP_ATTACH_STRATEGY_H
#define INP_ATTACH_STRATEGY_H

#include "attach/pep768.h"
#include "attach/workdir.h"
#include "tree/tree.h"

typedef enum inp_way {
    INP_NO_WAY,
    INP_WAY_READ,    /* it samples by itself, into `target->recording` */
    INP_WAY_STANDBY, /* it samples for us now */
    INP_WAY_CALLED   /* it will when its main thread wakes, or else leave a file with the reason */
} inp_way;

#define INP_REFUSAL_SUFFIX ".refused"

/* `tree` has the id and the options. With `is_patient`, it allows for a process that has stopped
 * listening for a moment, as over a fork. */
inp_way inp_attach_strategy(const inp_target *target, inp_workdir *site, inp_tree *tree,
                            bool is_patient, inp_pep768_call *call, inprof_error *error);

/* Returns whether the call was still pending. */
bool inp_attach_strategy_withdraw(const inp_workdir *site, const inp_pep768_call *call);

#endif
