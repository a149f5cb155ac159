/* The windows that the server does not have yet. The checkpoint passes over a window once it is
 * here, so these are the checkpoint's gaps, and whichever pusher holds them fills them. Context:
 * anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_BACKLOG_BACKLOG_H
#define INP_PUSH_BACKLOG_BACKLOG_H

#include "push/backlog/checkpoint.h"
#include "push/backlog/files.h"
#include "push/backlog/queued_window.h"

/* Set `checkpoint`, and zero the rest. */
typedef struct inp_backlog {
    inp_push_checkpoint *checkpoint;
    inp_backlog_files files;
    inp_buffer windows;       /* inp_queued_window, oldest first */
    char *fallback_directory; /* owned: where they go at the end, if their directory is temporary */
} inp_backlog;

/* Takes in the windows of the files that are open and not yet read. With `claimed_only`, it leaves
 * those that have none of the processes which the checkpoint has claimed. */
void inp_backlog_read(inp_backlog *backlog, bool claimed_only);

/* Tells whether it is within its bounds, which one more window may then pass. */
bool inp_backlog_has_room(inp_backlog *backlog);

/* Stores a window, whose `bodies` are inp_buffer, and moves the checkpoint by its inp_advance. It
 * is the only fresh one then. Sets errno if it fails, and leaves the checkpoint as it was. */
bool inp_backlog_add(inp_backlog *backlog, int64_t start, const inp_buffer *advances,
                     const inp_buffer *bodies);

/* If the server has none of the window, the checkpoint is moved back wherever no later one has
 * moved it on, so that the recording can be pushed again. Later windows move down by one. */
void inp_backlog_remove(inp_backlog *backlog, inp_queued_window *window);

/* Removes this pusher's newest windows, as far as the recording alone can stand for them. */
void inp_backlog_unwind(inp_backlog *backlog);

/* Leaves what remains where the next pusher finds it, and says so. It may be called again. */
void inp_backlog_close(inp_backlog *backlog);

/* It goes from the newest to the oldest, so that the body may remove the window. */
#define INP_EACH_QUEUED_WINDOW(backlog, window)                                                    \
    for (size_t window_at_ = INP_COUNT((backlog).windows, inp_queued_window);                      \
         window_at_ > 0 &&                                                                         \
         ((window) = INP_ITEMS((backlog).windows, inp_queued_window) + window_at_ - 1);            \
         window_at_--)

#endif
