/* Decides which request of a backlog goes next, and when. A new window goes at once, a failing
 * server is asked seldom, and a request that fails alone holds up no other.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_SEND_SCHEDULE_H
#define INP_PUSH_SEND_SCHEDULE_H

#include "push/backlog/backlog.h"

/* Set `step`, and zero the rest. Times are nanoseconds, on the monotonic clock. */
typedef struct inp_schedule {
    uint64_t step;
    uint64_t fresh_at, retry_at; /* when a fresh window may go, and when any other may */
    uint32_t successes;
    unsigned failures; /* in a row */
    bool prefers_newest;
    bool has_deadline; /* the end has come, so there is no back-off and few tries */
} inp_schedule;

/* Without a request, nothing is due before `time`, which is UINT64_MAX if nothing ever is. */
typedef struct inp_choice {
    inp_queued_window *window;
    inp_request *request;
    uint64_t time;
} inp_choice;

inp_choice inp_schedule_choose(const inp_schedule *schedule, const inp_backlog *backlog,
                               uint64_t now);

/* Gives another request of the window that may go side by side with the chosen one, or NULL. */
inp_request *inp_schedule_companion(const inp_schedule *schedule, inp_choice choice, uint64_t now);

/* The server has settled a request, whether it took it or not. */
void inp_schedule_note_success(inp_schedule *schedule, bool was_newest, uint64_t now);

/* The request has failed, and the server has asked for a wait of `asked`, or 0. */
void inp_schedule_note_failure(inp_schedule *schedule, inp_request *request, uint64_t asked,
                               uint64_t now);

/* A request that gets no answer cannot go again, so the backlog is kept from such a server for as
 * long as new windows can try it. */
void inp_schedule_note_silence(inp_schedule *schedule, uint64_t now);

#endif
