/* Opens a session: makes its files, arms the timers and starts the drain thread.
 * Context: anywhere but a signal handler, and the child's hook of a fork; one thread at a time. */
#ifndef INP_SESSION_OPENING_H
#define INP_SESSION_OPENING_H

#include "session/session.h"

/* Returns a session that samples, with a copy of `tree`, or NULL. If it succeeds, the session takes
 * over the tree's membership and the reference to its tags. */
inp_session *inp_session_open(const inp_tree *tree, const inp_birth *birth, inprof_error *error);

#endif
