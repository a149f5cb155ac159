/* Keeps a process recording when other programs remove, move or truncate its files, as log rotation
 * and cleaners of temporary files do. Context: the drain thread, between two flushes. */
#ifndef INP_SESSION_FILE_WATCH_H
#define INP_SESSION_FILE_WATCH_H

#include "session/session.h"

/* Makes the output directory again if it has gone, and notes whether files may be made there. */
void inp_check_directory(inp_session *session);

/* Replaces the files that have gone, and counts what they held. Unless `is_thorough`, it may leave
 * the earlier segments for a later call. */
void inp_check_files(inp_session *session, bool is_thorough);

/* Checks the current segment alone, if that is due. Call it before the wall sampler polls, since
 * its waits go straight into the chunk. */
void inp_check_segment_if_due(inp_session *session);

#endif
