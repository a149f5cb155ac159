/* Adds names to the name log, and frees its space. live/capture/name_log.h has the protocol.
 * Context: any, a signal handler included. Only the drain thread releases space. */
#ifndef INP_CAPTURE_NAME_LOG_WRITER_H
#define INP_CAPTURE_NAME_LOG_WRITER_H

#include "capture/mirror.h"

/* Empties the log. It starts past the positions of any earlier log in this process or its
 * ancestors, so that all their names are stale. */
void inp_name_log_reset(inp_name_log *log);

/* Returns the oldest name that a new sample may refer to. */
inprof_name inp_name_log_oldest_fresh(const inp_name_log *log);

/* Returns whether the log is so full that the drain thread should be woken. */
bool inp_name_log_is_filling(const inp_name_log *log);

/* Adds an entry and returns its name. Returns 0 if there is no room. */
inprof_name inp_name_log_add(inp_name_log *log, inprof_text text, inprof_text detail,
                             uint32_t line);

/* Copies the entries between two positions to the live file. */
static inline void inp_name_log_mirror(const inp_name_log *log, uint64_t from, uint64_t to) {
    inp_mirror_ring_buffer(log->mirror, log->buffer, from, to,
                           (inp_words){&log->state->head, &log->state->floor});
}

/* Marks a name as provisional. Its writer must do so before it passes the name on. */
void inp_name_log_mark_provisional(inp_name_log *log, inprof_name name);

/* Gives a provisional name its final form. Returns false if it is stale, or there is no room. */
bool inp_name_log_settle(inp_name_log *log, inprof_name provisional, inprof_text text,
                         inprof_text detail, uint32_t line);

/* Lets writers reuse the oldest space. `head` is the log's head before the rings were emptied. */
void inp_name_log_release(inp_name_log *log, uint64_t head);

#endif
