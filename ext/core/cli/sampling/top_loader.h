/* The latest samples of a directory or a process, read on a thread of their own, so that a large
 * recording never holds up the keys. Context: anywhere but a signal handler; one thread at a time.
 */
#ifndef INP_CLI_SAMPLING_TOP_LOADER_H
#define INP_CLI_SAMPLING_TOP_LOADER_H

#include "attach/attachment.h"
#include "filter/filter.h"

/* This loads profiles for `top`. Set the fields above `load`, and zero the rest. */
typedef struct inp_top_loader {
    const char *directory;      /* This is the directory to read, unless there is an attachment. */
    inp_attachment *attachment; /* The loader owns this, unless it is NULL. */
    const inp_filter *filter;
    uint64_t window; /* It loads the last this many nanoseconds, or everything if this is 0. */

    struct inp_top_load *load; /* This is NULL unless a load is under way. */
    inprof_error absence;      /* This says why the last load gave no profile. */
} inp_top_loader;

/* Begins a load on a new thread. */
bool inp_top_loader_begin(inp_top_loader *loader, inprof_error *error);

/* Waits briefly for the load. Once that has ended, `load` is NULL and `*profile` is what passes the
 * filter, or NULL if nothing has been recorded yet. */
bool inp_top_loader_take(inp_top_loader *loader, inprof_profile **profile, inprof_error *error);

/* Updates the attachment, so call it often. Returns false once the process and its descendants have
 * ended. */
bool inp_top_loader_update(inp_top_loader *loader);

/* Ends or abandons the load, and frees the attachment. */
void inp_top_loader_close(inp_top_loader *loader);

#endif
