/* Describes the process in the `process` map, which opens each chunk of a recording.
 * Context: anywhere but a signal handler. */
#ifndef INP_SESSION_PROCESS_MAP_H
#define INP_SESSION_PROCESS_MAP_H

#include "session/session.h"

/* Sets the steady clock, and appends the map to `out`. Returns false if memory ran out. */
bool inp_process_map_pack(const inp_session *session, const inp_birth *birth, inp_buffer *out);

#endif
