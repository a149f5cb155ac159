/* The process's one session, shared by the calls that start and stop it (control.c) and those that
 * see it through forks, execs and exits (lifecycle.c). Context: anywhere but a signal handler. */
#ifndef INP_SESSION_CONTROLLER_H
#define INP_SESSION_CONTROLLER_H

#include "session/session.h"

extern pthread_mutex_t inp_control_lock;

/* Changed under the lock. It is whole whenever it is set, so a forked child can read it. */
extern inp_session *_Atomic inp_current_session;

/* Under the lock. Takes over the reference in `options`. */
bool inp_control_start(const inp_options *options, inprof_error *error);

/* Under the lock, with no session. Opens one in a tree that has its options and its output. */
bool inp_control_open(inp_tree *tree, const inp_birth *birth, inprof_error *error);

/* Holds the lock if it returns a session, which is then this process's own. */
inp_session *inp_control_lock_session(uint64_t timeout);

/* Under the lock, and releases it. `at_exit` leaves the rest of the tree sampling,
 * and gives a tree without an output its file. */
bool inp_control_finish(bool at_exit, inprof_profile **profile, inprof_error *error);

/* Under the lock. Leaves the tree that this process has inherited, if any, as an exit would. */
void inp_control_leave_inherited(void);

/* Under the lock. Ends this process's part and does nothing about the output. */
void inp_control_end_own_part(uint64_t timeout);

/* Under the lock, before each start. Hooks fork and exit, the first time. */
bool inp_lifecycle_prepare(int signal, inprof_error *error);

const inprof_runtime *inp_control_runtime(void);

#endif
