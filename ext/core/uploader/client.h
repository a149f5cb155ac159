/* The host's side of pushing. It starts the process tree's uploader, and tells it when to finish.
 * The host has no descriptor open in between. Context: anywhere but a signal handler. */
#ifndef INP_UPLOADER_CLIENT_H
#define INP_UPLOADER_CLIENT_H

#include "push/counters.h"
#include "tree/tree.h"

/* This is the error for a process that has both `standby` and `server`. */
#define INP_STANDBY_CANNOT_PUSH                                                                    \
    "a process that stands by cannot have a server: choose one of the two"

/* Starts an uploader if the options name a server, and sets the tree's `pushes`. Samples from
 * before `since`, in microseconds since the Unix epoch, are not pushed. */
bool inp_uploader_client_begin(inp_tree *tree, int64_t since, inprof_error *error);

/* Has the uploader push the last window, and waits under 2 seconds for that. With
 * `may_have_orphans`, the uploader goes on for the processes that outlive this one. `counters` may
 * be NULL. Returns whether the uploader has taken over a temporary directory, which it will remove.
 */
bool inp_uploader_client_end(const inp_tree *tree, bool may_have_orphans,
                             inp_push_counters *counters);

/* Returns the counters that the uploader has last published. */
inp_push_counters inp_uploader_client_counters(const inp_tree *tree);

/* Calls `visit` with each counter, as a statistic of the group "push". */
void inp_push_counters_visit(const inp_push_counters *counters, inprof_stat_visitor *visit,
                             void *context);

/* Logs, once, that the uploader has been killed for good, if it has. It checks once in each window,
 * and keeps the time of the next check in `*next_check`. */
void inp_uploader_client_check(const inp_tree *tree, uint64_t *next_check);

/* Tells the uploader that a process is about to change its user. It does not wait. */
void inp_uploader_client_before_user_change(const inp_tree *tree);

/* Returns the path of the FIFO through which the uploader gets control messages. */
inp_path inp_uploader_client_fifo(const inp_tree *tree);

#endif
