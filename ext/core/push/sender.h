/* Sees one window at a time to its fate, so that a backlog waits on disk and not in memory.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_SENDER_H
#define INP_PUSH_SENDER_H

#include "push/clock.h"
#include "push/ledger.h"
#include "push/tally.h"
#include "push/timing.h"
#include "push/transport.h"
#include "push/window.h"

typedef struct inp_sender {
    /* The caller sets these, and zeroes the rest. */
    inp_push_clock clock;
    inp_push_timing timing;
    inp_transport transport; /* which is closed with the sender */
    bool is_patient;         /* it tries for as long as the server would take the window */

    inp_ledger ledger; /* the caller adds its directories */
    inp_push_tally tally;
    uint64_t deadline; /* on the monotonic clock, once it has been hurried; otherwise 0 */
    bool is_futile;    /* the next window would fare no better than the last */

    const char *service;
    inp_buffer address;
    inp_series series;
    inp_table told; /* the kinds of failure that have been said */
    bool has_been_answered;
    unsigned failures; /* in a row */
} inp_sender;

/* Borrows `destination`'s text. Close it either way. */
bool inp_sender_open(inp_sender *sender, const inp_destination *destination, inprof_error *error);
void inp_sender_close(inp_sender *sender);

void inp_sender_send(inp_sender *sender, const inp_window *window);

/* Until that time on the monotonic clock, or until it has been hurried. */
void inp_sender_wait(inp_sender *sender, uint64_t end);

/* Leaves it this many nanoseconds, unless it has been hurried before. */
void inp_sender_hurry(inp_sender *sender, uint64_t time);
bool inp_sender_is_out_of_time(const inp_sender *sender);

/* One line on stderr. */
void inp_sender_say_tally(const inp_sender *sender);
bool inp_sender_has_lost_any(const inp_sender *sender);

#endif
