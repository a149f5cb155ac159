/* The sender, which has each window encoded once, keeps it in the backlog, and tries it until it
 * has an outcome. A pusher is a process that has a sender: the uploader, or `inprof push`. Context:
 * anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_SEND_SENDER_H
#define INP_PUSH_SEND_SENDER_H

#include "push/send/state.h"

/* Opens a sender, which borrows the destination's text. Close it even if this fails. */
bool inp_sender_open(inp_sender *sender, const inp_destination *destination, inprof_error *error);

/* Releases the sender's files, closes its transport, and frees it. */
void inp_sender_close(inp_sender *sender);

/* Opens the checkpoint in a directory, and the backlog beside it. A child that is forked afterwards
 * may use them, even as another user, and so may another child if that one is killed. */
bool inp_sender_add_checkpoint(inp_sender *sender, const char *directory,
                               const inp_destination *destination, inprof_error *error);

/* Names the directory for unsent windows, when that of the checkpoint is temporary. The sender
 * leaves its own there at the end, and adopts those of earlier runs. Returns false if memory ran
 * out. */
bool inp_sender_set_fallback_directory(inp_sender *sender, const char *directory);

/* Leaves the checkpoint and the backlog to the next pusher. */
void inp_sender_release(inp_sender *sender);

/* Adopts the windows that ended pushers left unsent, and returns their number. A sender that is not
 * continuous adopts only windows of the processes that it has claimed. */
size_t inp_sender_adopt(inp_sender *sender);

/* Encodes a window, and puts it into the backlog. If that fails, it counts the window as unsent. */
void inp_sender_add(inp_sender *sender, const inp_window *window);

/* Sends the requests that are due, and waits for nothing but the server. */
void inp_sender_send_due(inp_sender *sender);

/* Sends requests as they fall due, until `end` on the monotonic clock or until a deadline is set.
 */
void inp_sender_wait(inp_sender *sender, uint64_t end);

/* Sends until another window is worth adding, and returns false if it has given up. It is for a
 * sender that is not continuous. */
bool inp_sender_wait_for_room(inp_sender *sender);

/* Sends until nothing is left, or the time or the tries have run out. The remaining windows, and
 * `never_added` more, are counted as lost unless the sender goes on later. */
void inp_sender_finish(inp_sender *sender, uint64_t never_added);

/* Logs one line with the number of windows that have had each outcome. */
void inp_sender_log_counters(const inp_sender *sender);

/* Returns whether any window has had another outcome than INP_PUSH_SENT. */
bool inp_sender_has_lost_any(const inp_sender *sender);

#endif
