/* Decides which request of a backlog goes next, and when. A new window goes at once, a failing
 * server is tried seldom, and a request that fails alone delays no other. Context: anywhere but a
 * signal handler; one thread at a time. */
#ifndef INP_PUSH_SEND_SCHEDULE_H
#define INP_PUSH_SEND_SCHEDULE_H

#include "push/backlog/backlog.h"

/* This is a schedule. Set `step`, and zero the rest. Its times are nanoseconds on the monotonic
 * clock. */
typedef struct inp_schedule {
    uint64_t step;       /* The back-off begins with this wait, and doubles it. */
    uint64_t fresh_at;   /* A fresh window may go at this time. */
    uint64_t retry_at;   /* Any other window may go at this time. */
    uint32_t successes;  /* The server has settled this many requests. */
    unsigned failures;   /* This many rounds of tries have failed in a row. */
    bool prefers_newest; /* The next retry is of the newest window, and not of the oldest. */
    bool has_deadline; /* The sender is ending, so there is no back-off and there are few tries. */
} inp_schedule;

/* This is the request to send next, or else the time to wait for. */
typedef struct inp_choice {
    inp_queued_window *window;
    inp_request *request; /* It is NULL if no request is due. */
    /* If none is due, the next is due at this time, which is UINT64_MAX for never. */
    uint64_t time;
} inp_choice;

/* Returns the request that should go now. */
inp_choice inp_schedule_choose(const inp_schedule *schedule, const inp_backlog *backlog,
                               uint64_t now);

/* Returns another request of the window that may go together with the chosen one, or NULL. */
inp_request *inp_schedule_companion(const inp_schedule *schedule, inp_choice choice, uint64_t now);

/* Notes that the server has settled a request, whether it accepted it or not. */
void inp_schedule_note_success(inp_schedule *schedule, bool was_newest, uint64_t now);

/* Notes that a request has failed. `asked` is the wait that the server asked for, or 0. */
void inp_schedule_note_failure(inp_schedule *schedule, inp_request *request, uint64_t asked,
                               uint64_t now);

/* Notes that a request got no response. Such a request cannot be sent again, so this holds the
 * older windows back while new ones find out whether the server works. */
void inp_schedule_note_silence(inp_schedule *schedule, uint64_t now);

#endif
