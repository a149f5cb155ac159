/* The host's side of pushing: it starts the tree's uploader, and tells it when to finish. It
 * holds nothing in between. Context: anywhere but a signal handler. */
#ifndef INP_UPLOADER_CLIENT_H
#define INP_UPLOADER_CLIENT_H

#include "push/counters.h"
#include "tree/tree.h"

#define INP_STANDBY_CANNOT_PUSH                                                                    \
    "a process that stands by cannot have a server: choose one of the two"

/* Does nothing unless the options name a server. What is earlier than `since` is not pushed. */
bool inp_uploader_client_begin(inp_tree *tree, int64_t since, inprof_error *error);

/* Waits for the last window, for under 2 seconds. `counters` may be NULL. Returns whether the
 * uploader has taken over a temporary directory, which it then removes. */
bool inp_uploader_client_end(const inp_tree *tree, bool may_have_orphans,
                             inp_push_counters *counters);

inp_push_counters inp_uploader_client_counters(const inp_tree *tree);
void inp_push_counters_visit(const inp_push_counters *counters, inprof_stat_visitor *visit,
                             void *context);

/* Says so, once, if the uploader has been killed for good. It looks once in a window, and keeps the
 * time of the next look in `*next_check`. */
void inp_uploader_client_check(const inp_tree *tree, uint64_t *next_check);

/* Has the uploader look, for a moment, whether a process has changed its user. */
void inp_uploader_client_before_user_change(const inp_tree *tree);

/* Through which the uploader is told to finish. */
inp_path inp_uploader_client_fifo(const inp_tree *tree);

#endif
