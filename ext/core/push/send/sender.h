/* Sees windows to their outcomes. Each is encoded once, and waits in the backlog's file until the
 * server has it. Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_SEND_SENDER_H
#define INP_PUSH_SEND_SENDER_H

#include "push/clock.h"
#include "push/send/schedule.h"
#include "push/timing.h"
#include "push/transport.h"
#include "push/window.h"

typedef struct inp_sender {
    /* The caller sets these, and zeroes the rest. */
    inp_push_clock clock;
    inp_push_timing timing;
    inp_transport transport; /* which is closed with the sender */
    bool is_continuous;      /* it tries for as long as the server would take the window */

    inp_push_checkpoint checkpoint;
    inp_backlog backlog;
    inp_schedule schedule;
    inp_push_counters counters;
    inp_push_counters
        pending;         /* the part of that which still waits, and is taken off if it goes on */
    uint64_t too_old;    /* windows that an earlier pusher left, and that were dropped untried */
    uint64_t incomplete; /* windows that an earlier pusher left with a request of which nothing more
                         can go */
    uint64_t deadline;   /* on the monotonic clock, once it has been hurried; otherwise 0 */

    const char *service;
    inp_buffer address;
    inp_series series;
    inp_table logged; /* the kinds of failure that have been said */

    /* What is known of the server. */
    bool has_been_answered;
    bool may_take_others;  /* the last failure may have been that request's own */
    long last_status;      /* of the last failure */
    unsigned failed_tries; /* since the last success */
    uint64_t answer_time;  /* how long the last answer took */
} inp_sender;

/* Borrows `destination`'s text. Close it either way. */
bool inp_sender_open(inp_sender *sender, const inp_destination *destination, inprof_error *error);
void inp_sender_close(inp_sender *sender);

/* Opens the checkpoint in a directory, and the backlog beside it. A child that is forked next may
 * use them, as another user too, and so may a second child if the first is killed. */
bool inp_sender_add_checkpoint(inp_sender *sender, const char *directory,
                               const inp_destination *destination, inprof_error *error);

/* For a checkpoint whose directory goes at the end: the backlog is then left in this one instead,
 * and those that earlier runs left there are sent. */
bool inp_sender_set_fallback_directory(inp_sender *sender, const char *directory);

/* Leaves the checkpoint and the backlog to the next pusher. Closing does so too. */
void inp_sender_release(inp_sender *sender);

/* Takes over what pushers that have ended left unsent, and returns the number of windows. One that
 * is not patient takes only the windows of the processes which it has claimed. */
size_t inp_sender_adopt(inp_sender *sender);

/* Encodes the window, and puts it into the backlog. */
void inp_sender_add(inp_sender *sender, const inp_window *window);

/* Sends what is due by now, and waits for nothing but the server. */
void inp_sender_send_due(inp_sender *sender);

/* Sends what falls due until that time on the monotonic clock, or until it has been hurried. */
void inp_sender_wait(inp_sender *sender, uint64_t end);

/* For one that is not patient: sends until another window is worth adding. False if none is. */
bool inp_sender_wait_for_room(inp_sender *sender);

/* Sends until nothing is left, or its time or its tries have run out. It counts the rest, with
 * `never_added` more, for as long as it does not go on. */
void inp_sender_finish(inp_sender *sender, uint64_t never_added);

/* Leaves it this many nanoseconds, unless it has been hurried before. */
void inp_sender_set_deadline(inp_sender *sender, uint64_t time);
bool inp_sender_is_out_of_time(const inp_sender *sender);

/* Gives the microseconds for which the server would still take a window that starts then. */
int64_t inp_sender_time_left(const inp_sender *sender, int64_t start);

/* Tells whether that kind of failure has not been said before, and takes it as said. */
bool inp_sender_should_log(inp_sender *sender, long kind);

/* One line on stderr. */
void inp_sender_log_counters(const inp_sender *sender);
bool inp_sender_has_lost_any(const inp_sender *sender);

#endif
