/* The state of a sender, which push/send/sender.h and its helpers share.
 * Context: anywhere but a signal handler or a host; one thread at a time. */
#ifndef INP_PUSH_SEND_STATE_H
#define INP_PUSH_SEND_STATE_H

#include "push/clock.h"
#include "push/exporter.h"
#include "push/send/schedule.h"
#include "push/timing.h"
#include "push/transport.h"

/* This is a sender. Set the first five fields, zero the rest, and call inp_sender_open. */
typedef struct inp_sender {
    inp_push_clock clock;
    inp_push_timing timing;
    inp_transport transport; /* It is closed with the sender. */
    const inp_exporter *exporter;
    /* The sender serves a running program, so it tries a window for as long as the server would
     * take it. Otherwise it gives up after a few failures in a row. */
    bool is_continuous;

    void *encoder;      /* The exporter has opened this. */
    inp_buffer address; /* This is the server's URL without credentials, for messages. */
    inp_table logged;   /* This has each topic that has been logged. */
    inp_push_checkpoint checkpoint;
    inp_backlog backlog;
    inp_schedule schedule;
    /* The sender must end by this time on the monotonic clock, unless it is 0. */
    uint64_t deadline;

    inp_push_counters counters;
    inp_push_counters pending; /* This part of `counters` is of windows that may yet be sent. */
    uint64_t too_old;          /* This many adopted windows were dropped for their age. */
    uint64_t incomplete; /* This many adopted windows had a request that cannot be sent again. */

    bool has_been_answered; /* The server has responded at least once. */
    bool may_take_others;   /* The last failure may have concerned that request alone. */
    bool was_denied;        /* The last failure was INP_RESPONSE_DENIED. */
    unsigned failed_tries;  /* This many failures count towards giving up. A success resets it. */
    uint64_t answer_time;   /* The last response took this many nanoseconds. */
} inp_sender;

/* These are topics of failure, each of which is logged once. An HTTP status is a topic too. */
enum {
    INP_TOPIC_TRANSPORT = -2, /* A transport's `failure` is subtracted from this. */
    INP_TOPIC_WINDOW = 0,     /* A window could not be encoded or stored. */
    INP_TOPIC_FILE = 1,       /* A backlog's file could not be written. */
    INP_TOPIC_DAMAGE = 2,     /* A backlog's file is damaged. */
    INP_TOPIC_NO_ANSWER = 3   /* A request got no response. */
};

/* Gives the sender `time` more nanoseconds to finish, unless it has a deadline already. */
void inp_sender_set_deadline(inp_sender *sender, uint64_t time);

/* Returns whether the sender's deadline has passed. */
bool inp_sender_is_out_of_time(const inp_sender *sender);

/* Returns the microseconds for which the server will still take a window that begins at `start`. */
int64_t inp_sender_time_left(const inp_sender *sender, int64_t start);

/* Returns true the first time that it is called with a topic. */
bool inp_sender_should_log(inp_sender *sender, long topic);

#endif
