/* The latest samples of a directory or a process, read on a thread of their own, so that a large
 * recording never holds up the keys. Context: anywhere but a signal handler; one thread at a time.
 */
#ifndef INP_CLI_SAMPLING_TOP_LOADER_H
#define INP_CLI_SAMPLING_TOP_LOADER_H

#include "attach/attachment.h"
#include "filter/filter.h"

/* Set the fields above `load`, and zero the rest. */
typedef struct inp_top_loader {
    const char *directory;      /* or else: */
    inp_attachment *attachment; /* owned */
    const inp_filter *filter;
    uint64_t window; /* nanoseconds, or 0 for all */

    struct inp_top_load *load; /* NULL unless one is under way */
    inprof_error absence;      /* why the last gave no profile */
} inp_top_loader;

bool inp_top_loader_begin(inp_top_loader *loader, inprof_error *error);

/* Waits a moment for what was asked for. Once it has come, `load` is NULL and `*profile` is what
 * passes the filter, or NULL if nothing has been recorded yet. */
bool inp_top_loader_take(inp_top_loader *loader, inprof_profile **profile, inprof_error *error);

/* Call often. False once the process and its descendants have ended. */
bool inp_top_loader_update(inp_top_loader *loader);

void inp_top_loader_close(inp_top_loader *loader);

#endif
