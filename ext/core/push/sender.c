#include "push/sender.h"

#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "os/process.h"

enum { TRIES = 10, TRIES_OF_A_STRANGER = 5, TRIES_IN_A_HURRY = 2 };
enum { LONGEST_BACKOFF = 16 };                  /* steps */
enum { LONGEST_RETRY_AFTER = 60 };              /* seconds */
#define OLDEST_MICROSECONDS INT64_C(3600000000) /* that the server takes */

typedef struct delivery {
    inp_sender *sender;
    const inp_window *window;
    inp_buffer *requests; /* the unsettled come first */
    size_t unsettled;
    inp_fate fate;
    bool is_marked;  /* in the ledger */
    bool has_landed; /* any request, for all that is known */
    unsigned tries, hurried_tries, faults;
    int64_t retry_after;
} delivery;

bool inp_sender_open(inp_sender *sender, const inp_destination *destination, inprof_error *error) {
    sender->service = destination->service;
    sender->series.asked_for = destination->labels;
    sender->told.key_size = sizeof(long);
    return inp_destination_address(destination, &sender->address) || inp_fail_memory(error);
}

void inp_sender_close(inp_sender *sender) {
    /* Closing might wait. */
    if (sender->transport.close && !inp_sender_is_out_of_time(sender))
        sender->transport.close(sender->transport.context);
    inp_ledger_close(&sender->ledger);
    inp_series_free(&sender->series);
    inp_table_free(&sender->told);
    inp_buffer_free(&sender->address);
}

static void pause_until(inp_sender *sender, uint64_t end, bool heeds_hurry) {
    const inp_push_clock *clock = &sender->clock;
    for (uint64_t now; (now = inp_push_now(clock)) < end && !(heeds_hurry && sender->deadline);)
        clock->pause(clock->context, end - now);
}

void inp_sender_wait(inp_sender *sender, uint64_t end) {
    pause_until(sender, end, true);
}

void inp_sender_hurry(inp_sender *sender, uint64_t time) {
    if (!sender->deadline) sender->deadline = inp_push_now(&sender->clock) + time;
}

bool inp_sender_is_out_of_time(const inp_sender *sender) {
    return sender->deadline && inp_push_now(&sender->clock) >= sender->deadline;
}

static bool is_news(inp_sender *sender, long kind) {
    bool added = false;
    inp_table_intern(&sender->told, &kind, sizeof kind, &added);
    return added;
}

static bool write_marks(const delivery *self) {
    const inp_mark *marks = INP_ITEMS(self->window->marks, inp_mark);
    bool good = true;
    for (size_t i = 0; i < INP_COUNT(self->window->marks, inp_mark); i++)
        good &= inp_ledger_write(&self->sender->ledger, marks[i].entry, marks[i].time);
    return good;
}

static void settle_marks(delivery *self) {
    const inp_mark *marks = INP_ITEMS(self->window->marks, inp_mark);
    for (size_t i = 0; i < INP_COUNT(self->window->marks, inp_mark); i++) {
        if (self->has_landed)
            inp_ledger_keep(&self->sender->ledger, marks[i].entry, marks[i].time);
        else
            inp_ledger_take_back(&self->sender->ledger, marks[i].entry);
    }
    self->is_marked = self->has_landed;
}

/* Ahead of the body, so that not even a kill can lead to sending it twice. */
static bool before_body(void *context) {
    enum { LEDGER = 1 };
    delivery *self = context;
    if (self->is_marked) return true;
    self->is_marked = write_marks(self);
    if (!self->is_marked && is_news(self->sender, LEDGER))
        inp_say("cannot note what has been pushed: %s", strerror(errno));
    return self->is_marked;
}

static bool is_out_of_time(void *context) {
    inp_sender *sender = ((delivery *)context)->sender;
    sender->clock.pause(sender->clock.context, 0);
    return inp_sender_is_out_of_time(sender);
}

static bool is_passing(long status) {
    return status == 408 || status == 429 || (status >= 502 && status <= 504);
}

static void tell(inp_sender *sender, const inp_post *post) {
    enum { NO_ANSWER = 2 };
    const char *address = sender->address.data;
    inprof_text said = inp_text_of(post->message);
    while (said.size && strchr(" \r\n", said.data[said.size - 1]))
        said.size--;
    if (post->status) {
        if (!is_news(sender, post->status)) return;
        inp_say("%s answered %ld%s%.*s%s", address, post->status, said.size ? ": " : "",
                (int)said.size, said.data,
                post->status / 100 == 3 ? ". No redirect is followed: give the final address" : "");
    } else if (post->went_out) {
        if (is_news(sender, NO_ANSWER))
            inp_say("%s did not answer (%s). It may have the window, which is counted as "
                    "uncertain and not sent again",
                    address, post->message);
    } else if (is_news(sender, -post->failure - 2L)) {
        inp_say("cannot push to %s: %s", address, post->message);
    }
}

/* False if it is to be tried again. */
static bool settle(delivery *self, const inp_post *post) {
    inp_sender *sender = self->sender;
    long status = post->status;
    inp_fate fate = status / 100 == 2 ? INP_FATE_SENT
                    : status          ? INP_FATE_REFUSED
                                      : INP_FATE_UNCERTAIN;
    sender->has_been_answered |= status != 0;
    if (fate != INP_FATE_SENT) tell(sender, post);
    if (status ? is_passing(status) || (status >= 500 && self->faults < TRIES - 1)
               : !post->went_out) {
        if (post->retry_after > self->retry_after) self->retry_after = post->retry_after;
        return false;
    }
    self->has_landed |= fate != INP_FATE_REFUSED;
    sender->is_futile |=
        fate == INP_FATE_REFUSED && status != 400 && status != 413 && status != 422;
    if (fate > self->fate) self->fate = fate;
    return true;
}

/* Returns whether all of them are settled. */
static bool try_some(delivery *self) {
    inp_post posts[INP_MOST_POSTS];
    size_t count = self->unsettled < INP_MOST_POSTS ? self->unsettled : INP_MOST_POSTS;
    if (self->sender->failures > 0) count = 1;
    inp_buffer *tried = self->requests + self->unsettled - count;
    for (size_t i = 0; i < count; i++)
        posts[i].body = inp_buffer_text(&tried[i]);
    const inp_transport *transport = &self->sender->transport;
    transport->post(transport->context, posts, count,
                    &(inp_post_hooks){before_body, is_out_of_time, self});
    size_t kept = 0;
    bool is_fault = false;
    self->retry_after = 0;
    for (size_t i = 0; i < count; i++) {
        is_fault |= posts[i].status >= 500 && !is_passing(posts[i].status);
        if (settle(self, &posts[i]))
            inp_buffer_free(&tried[i]);
        else
            tried[kept++] = tried[i];
    }
    self->faults += is_fault;
    self->unsettled -= count - kept;
    settle_marks(self);
    return kept == 0;
}

static bool may_try_again(delivery *self) {
    const inp_sender *sender = self->sender;
    self->tries++;
    if (sender->deadline) return ++self->hurried_tries < TRIES_IN_A_HURRY;
    if (sender->is_patient)
        return inp_push_wall_time(&sender->clock) - self->window->start < OLDEST_MICROSECONDS;
    return self->tries < (sender->has_been_answered ? TRIES : TRIES_OF_A_STRANGER);
}

/* At random, so that a fleet does not come back all at once. */
static void back_off(const delivery *self) {
    inp_sender *sender = self->sender;
    uint64_t step = inp_push_step(&sender->timing), wait = step;
    for (unsigned i = 1; i < sender->failures && wait < LONGEST_BACKOFF * step; i++)
        wait *= 2;
    wait = wait * 7 / 8 + inp_random() % (wait / 4);
    int64_t asked =
        self->retry_after < LONGEST_RETRY_AFTER ? self->retry_after : LONGEST_RETRY_AFTER;
    if (wait < (uint64_t)asked * INP_SECOND) wait = (uint64_t)asked * INP_SECOND;
    bool was_hurried = sender->deadline != 0;
    uint64_t end = inp_push_now(&sender->clock) + (was_hurried ? step / 4 : wait);
    if (was_hurried && end > sender->deadline) end = sender->deadline;
    pause_until(sender, end, !was_hurried);
}

static void deliver(delivery *self) {
    inp_sender *sender = self->sender;
    while (self->unsettled > 0 && !inp_sender_is_out_of_time(sender)) {
        if (try_some(self)) {
            sender->failures = self->tries = 0;
            continue;
        }
        sender->failures++;
        if (!may_try_again(self)) break;
        back_off(self);
        sender->tally.retries++;
    }
    if (self->unsettled == 0) return;
    self->fate = INP_FATE_UNSENT;
    sender->is_futile = true;
}

void inp_sender_send(inp_sender *sender, const inp_window *window) {
    enum { MEMORY = 3 };
    inp_buffer requests = {0};
    bool is_encoded = inp_window_encode(window, sender->service, &sender->series, &requests);
    delivery self = {sender, window, INP_ITEMS(requests, inp_buffer),
                     INP_COUNT(requests, inp_buffer),
                     .fate = is_encoded ? INP_FATE_SENT : INP_FATE_UNSENT};
    sender->is_futile = false;
    if (is_encoded)
        deliver(&self);
    else if (is_news(sender, MEMORY))
        inp_say("cannot push a window: out of memory");
    if (requests.size || !is_encoded) sender->tally.windows[self.fate]++;
    for (size_t i = 0; i < self.unsettled; i++)
        inp_buffer_free(&self.requests[i]);
    inp_buffer_free(&requests);
}

bool inp_sender_has_lost_any(const inp_sender *sender) {
    const uint64_t *windows = sender->tally.windows;
    return windows[INP_FATE_UNCERTAIN] || windows[INP_FATE_REFUSED] || windows[INP_FATE_UNSENT];
}

void inp_sender_say_tally(const inp_sender *sender) {
    const uint64_t *windows = sender->tally.windows;
    inp_buffer rest = {0};
    for (inp_fate fate = INP_FATE_UNCERTAIN; fate < INP_FATE_COUNT; fate++)
        if (windows[fate])
            inp_buffer_printf(&rest, "%s %" PRIu64 " %s", rest.size ? "," : ";", windows[fate],
                              inp_fate_name(fate));
    inp_say("pushed %" PRIu64 " window%s to %s%s", windows[INP_FATE_SENT],
            windows[INP_FATE_SENT] == 1 ? "" : "s", sender->address.data,
            rest.size ? rest.data : "");
    inp_buffer_free(&rest);
}
