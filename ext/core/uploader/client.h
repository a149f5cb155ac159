/* The host's side of pushing: it starts the family's uploader, and tells it when to finish. It
 * holds nothing in between. Context: anywhere but a signal handler. */
#ifndef INP_UPLOADER_CLIENT_H
#define INP_UPLOADER_CLIENT_H

#include "push/counters.h"
#include "tree/tree.h"

#define INP_STANDBY_CANNOT_PUSH                                                                    \
    "a process that stands by cannot have a server: choose one of the two"

/* Does nothing unless the options name a server. What is earlier than `since` is not pushed. */
bool inp_pushing_begin(inp_family *family, int64_t since, inprof_error *error);

/* Waits for the last window, for under 2 seconds. `tally` may be NULL. Returns whether the uploader
 * has taken over a temporary directory, which it then removes. */
bool inp_pushing_end(const inp_family *family, bool spares_survivors, inp_push_tally *tally);

inp_push_tally inp_pushing_tally(const inp_family *family);
void inp_push_tally_visit(const inp_push_tally *tally, inprof_stat_visitor *visit, void *context);

/* Says so, once, if the uploader has been killed for good. It looks once in a window, and keeps the
 * time of the next look in `*next_look`. */
void inp_pushing_check(const inp_family *family, uint64_t *next_look);

/* Has the uploader look, for a moment, whether a process has changed its user. */
void inp_pushing_before_user_change(const inp_family *family);

/* Through which the uploader is told to finish. */
inp_path inp_pushing_fifo(const inp_family *family);

#endif
