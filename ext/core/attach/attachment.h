/* Samples a running process and its descendants, from outside. One that is sampling already is only
 * read. Sampling that this began ends when this process does, however that comes.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_ATTACH_ATTACHMENT_H
#define INP_ATTACH_ATTACHMENT_H

#include <sys/types.h>

#include "tree/tree.h"
#include "tree/unsampled.h"

/* An attachment is one `inprof attach` to a process and its descendants. */
typedef struct inp_attachment inp_attachment;

/* Attaches to a process. It returns NULL within a second if it cannot, with an error that gives the
 * cause and the remedy. It may log to stderr. */
inp_attachment *inp_attachment_begin(pid_t pid, const inp_options *options, inprof_error *error);

/* Attaches to new descendants when a search is due, so call it often. Returns false once nothing is
 * left to sample. It logs nothing. */
bool inp_attachment_update(inp_attachment *self);

/* Returns a profile of the samples from `since` (microseconds since the Unix epoch, or 0) on, or
 * NULL. */
inprof_profile *inp_attachment_read(inp_attachment *self, int64_t since, bool totals_only,
                                    inprof_error *error);

/* Ends the sampling, and counts the processes that could not be sampled. The samples can still be
 * read. */
void inp_attachment_stop(inp_attachment *self, inp_unsampled *missed);

/* Stops, unless that has been done, and removes what was recorded. */
void inp_attachment_free(inp_attachment *self);

#endif
