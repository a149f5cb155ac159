/* What the drain thread does each time that it wakes. Context: the drain thread. */
#ifndef INP_SESSION_DRAIN_PASS_H
#define INP_SESSION_DRAIN_PASS_H

#include "session/session.h"

/* Returns the functions that the drain thread is to call for this session. */
inp_drain_work inp_pass_work(inp_session *session);

#endif
