/* The backlog: the encoded windows that the server does not have yet. The push checkpoint moves
 * past a window as soon as it is stored here, so whichever pusher holds the backlog's file must
 * send it. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_BACKLOG_H
#define INP_PUSH_BACKLOG_BACKLOG_H

#include "push/backlog/checkpoint.h"
#include "push/backlog/files.h"
#include "push/backlog/queued_window.h"

/* This is one pusher's backlog. Set `checkpoint` and `format`, and zero the rest. */
typedef struct inp_backlog {
    inp_push_checkpoint *checkpoint;
    char format; /* This is the exporter's `backlog_format`. Windows of any other are left alone. */
    inp_backlog_files files;
    inp_buffer windows; /* This has an inp_queued_window for each window, oldest first. */
    /* Unless this is NULL, the backlog's own directory is temporary, and the windows that remain at
     * the end move here. The backlog owns the text. */
    char *fallback_directory;
} inp_backlog;

/* Reads the windows of the open files that it has not read yet. With `claimed_only`, it skips
 * windows that have no process which the checkpoint has claimed. */
void inp_backlog_read(inp_backlog *backlog, bool claimed_only);

/* Returns whether the backlog is under its limits of size. One more window may then exceed them. */
bool inp_backlog_has_room(inp_backlog *backlog);

/* Stores a window, which becomes the only fresh one, and applies its inp_advance to the checkpoint.
 * Each of `bodies` is an inp_buffer. On failure it sets errno, and leaves the checkpoint as it was.
 */
bool inp_backlog_add(inp_backlog *backlog, int64_t start, const inp_buffer *advances,
                     const inp_buffer *bodies);

/* Removes a window, and moves the later ones down in `windows`. If the server has none of it, this
 * also rolls back each watermark that no later window has moved, so that the samples can be pushed
 * again. */
void inp_backlog_remove(inp_backlog *backlog, inp_queued_window *window);

/* Removes those of this pusher's newest windows that a later pusher can make again from the
 * recording. */
void inp_backlog_unwind(inp_backlog *backlog);

/* Leaves the remaining windows where the next pusher will find them, and logs that they are good
 * for `max_age_text`. It may be called twice. */
void inp_backlog_close(inp_backlog *backlog, const char *max_age_text);

/* This loops over the windows from the newest to the oldest, so the body may remove `window`. */
#define INP_EACH_QUEUED_WINDOW(backlog, window)                                                    \
    for (size_t window_at_ = INP_COUNT((backlog).windows, inp_queued_window);                      \
         window_at_ > 0 &&                                                                         \
         ((window) = INP_ITEMS((backlog).windows, inp_queued_window) + window_at_ - 1);            \
         window_at_--)

#endif
