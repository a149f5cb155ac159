/* Root is about to become another user, who must be able to go on with the recording.
 * Context: anywhere but a signal handler, while the session's drain thread is parked. */
#ifndef INP_SESSION_USER_CHANGE_H
#define INP_SESSION_USER_CHANGE_H

#include "session/session.h"

/* Gives the session's files to `user`. A failure shows later, as losses of the cause `disk`. */
void inp_session_hand_over(inp_session *session, uid_t user);

#endif
