/* Standing by: a thread that sleeps until `inprof attach` calls.
 * Context: anywhere but a signal handler; under the lock of control.h, unless a declaration says
 * not.
 */
#ifndef INP_SESSION_STANDBY_H
#define INP_SESSION_STANDBY_H

#include "tree/tree.h"

/* Takes over the reference in the tree's options, if it succeeds. */
bool inp_standby_begin(const inp_tree *tree, inprof_error *error);
void inp_standby_end(void);

/* NULL unless the process stands by. Its options are those that it does so with. */
const inp_tree *inp_standby_tree(void);

/* Ends the thread for a moment, within a bounded wait, and begins it again. */
void inp_standby_park(void);
void inp_standby_unpark(void);

/* For a fork's hook. */
void inp_standby_after_fork(bool goes_on);

#endif
