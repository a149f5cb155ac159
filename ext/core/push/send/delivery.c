#include "push/send/delivery.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "push/shards.h"

/* A Retry-After is honoured this far even if a window will be too old by then. */
enum { SHORT_RETRY_AFTER = 60 }; /* seconds */

/* This is one try at some shards of a request. */
typedef struct attempt {
    inp_request *request;
    uint64_t shards;
    inp_buffer body;
    bool is_settled;
    inp_response response; /* It is set once the attempt is settled. */
} attempt;

/* This has the attempts that are under way together, and the post of each. */
typedef struct delivery {
    inp_sender *sender;
    inp_queued_window *window;
    attempt attempts[INP_MOST_POSTS];
    inp_post posts[INP_MOST_POSTS];
    size_t count;
} delivery;

static inp_response classify(const inp_sender *sender, const inp_post *post) {
    inprof_text body = {post->message, post->message_size};
    return post->status ? sender->exporter->classify(post->status, body)
                        : (inp_response){.kind = INP_RESPONSE_NONE};
}

/* Returns whether the response asks for the same request again later. */
static bool is_retryable(inp_response response) {
    return response.kind == INP_RESPONSE_BUSY || response.kind == INP_RESPONSE_DENIED;
}

/* A request that was sent whole and got no response is not sent again, since it could count twice.
 */
static bool will_retry(const inp_post *post, inp_response response) {
    return post->status ? is_retryable(response) : !post->was_sent_whole;
}

static void log_failure(inp_sender *sender, const inp_post *post, inp_response response) {
    const char *address = sender->address.data;
    inprof_text message = response.message;
    while (message.size && strchr(" \r\n", message.data[message.size - 1]))
        message.size--;
    if (post->status) {
        if (!inp_sender_should_log(sender, post->status)) return;
        inp_log("%s answered %ld%s%.*s%s", address, post->status, message.size ? ": " : "",
                (int)message.size, message.size ? message.data : "",
                post->status / 100 == 3 ? ". No redirect is followed: give the final address"
                : response.kind == INP_RESPONSE_TOO_LARGE ? ". It is sent again in parts"
                : is_retryable(response)                  ? ". It is tried again"
                                                          : "");
    } else if (post->was_sent_whole) {
        if (inp_sender_should_log(sender, INP_TOPIC_NO_ANSWER))
            inp_log("%s did not answer (%s). It may have the window, which is counted as "
                    "uncertain and not sent again",
                    address, post->message);
    } else if (inp_sender_should_log(sender, (long)INP_TOPIC_TRANSPORT - post->failure)) {
        inp_log("cannot push to %s: %s", address, post->message);
    }
}

static void conclude(inp_queued_window *window, const attempt *tried, inp_push_outcome outcome) {
    tried->request->record.unsent &= ~tried->shards;
    if (outcome > window->outcome) window->outcome = outcome;
    window->may_be_stored |= outcome == INP_PUSH_SENT || outcome == INP_PUSH_UNCERTAIN;
}

/* Notes the outcome in the file, as soon as it is known. */
static void settle(delivery *self, size_t index) {
    attempt *tried = &self->attempts[index];
    const inp_post *post = &self->posts[index];
    inp_request *request = tried->request;
    if (tried->is_settled) return;
    tried->is_settled = true;
    const inp_response response = tried->response = classify(self->sender, post);
    request->record.in_flight = 0;
    request->record.unsent |= tried->shards;
    self->window->may_be_stored |= response.may_be_stored;
    if (response.kind == INP_RESPONSE_TOO_LARGE && request->record.halvings < INP_MOST_HALVINGS)
        request->record.halvings++;
    else if (will_retry(post, response))
        request->postponed |= tried->shards;
    else
        conclude(self->window, tried,
                 response.kind == INP_RESPONSE_ACCEPTED ? INP_PUSH_SENT
                 : post->status                         ? INP_PUSH_REFUSED
                                                        : INP_PUSH_UNCERTAIN);
    inp_queued_window_update(self->window);
    if (response.kind != INP_RESPONSE_ACCEPTED) log_failure(self->sender, post, response);
}

/* The shards are noted as in flight before the body goes out, so that not even a kill can lead to
 * sending them twice. */
static bool before_body(void *context) {
    delivery *self = context;
    for (size_t i = 0; i < self->count; i++) {
        const attempt *tried = &self->attempts[i];
        if (!self->posts[i].has_begun || tried->is_settled) continue;
        tried->request->record.unsent &= ~tried->shards;
        tried->request->record.in_flight = tried->shards;
    }
    if (inp_queued_window_update(self->window)) return true;
    if (inp_sender_should_log(self->sender, INP_TOPIC_FILE))
        inp_log("cannot note what has been pushed: %s", strerror(errno));
    return false;
}

static bool is_out_of_time(void *context) {
    delivery *self = context;
    for (size_t i = 0; i < self->count; i++)
        if (self->posts[i].status) settle(self, i);
    self->sender->clock.pause(self->sender->clock.context, 0);
    return inp_sender_is_out_of_time(self->sender);
}

/* Shards that have no sample, or that cannot be read, are settled without the server. */
static void prepare(delivery *self, inp_request *request) {
    if (!(request->record.unsent & ~request->postponed)) request->postponed = 0;
    attempt next = {request, .shards = inp_shards_next(request->record.unsent & ~request->postponed,
                                                       request->record.halvings)};
    bool is_read =
        inp_queued_window_read_body(self->window, request, &next.body) &&
        (next.shards == INP_ALL_SHARDS || self->sender->exporter->cut(&next.body, next.shards));
    if (is_read && next.body.size) {
        self->posts[self->count].body = inp_buffer_text(&next.body);
        self->attempts[self->count++] = next;
        self->sender->counters.retries += request->has_failed;
        return;
    }
    inp_buffer_free(&next.body);
    request->record.unsent &= ~next.shards;
    if (is_read) return;
    conclude(self->window, &next, INP_PUSH_UNSENT);
    if (inp_sender_should_log(self->sender, INP_TOPIC_DAMAGE))
        inp_log("cannot push a window: its file has been damaged");
}

/* Returns the nanoseconds to wait after a failure. A long Retry-After is cut short, so that the
 * oldest window has time for further tries. A sender that is not continuous has all its windows at
 * once, so it pauses even if the server does not ask for that. */
static uint64_t wait_asked_for(const inp_sender *sender, const inp_post *post) {
    int64_t oldest = INP_ITEMS(sender->backlog.windows, inp_queued_window)->start;
    int64_t most = sender->is_continuous ? inp_sender_time_left(sender, oldest) / 2 / 1000000 : 0;
    if (most < SHORT_RETRY_AFTER) most = SHORT_RETRY_AFTER;
    int64_t seconds = post->retry_after < most ? post->retry_after : most;
    if (seconds > 0) return (uint64_t)seconds * INP_SECOND;
    return sender->is_continuous ? 0 : sender->schedule.step / 10;
}

static void note_failure(inp_sender *sender, const attempt *tried, const inp_post *post) {
    inp_request *request = tried->request;
    sender->may_take_others = tried->response.kind == INP_RESPONSE_BUSY && post->retry_after <= 0;
    sender->failed_tries += request->has_failed || !sender->may_take_others || sender->deadline;
    sender->was_denied = request->was_denied = tried->response.kind == INP_RESPONSE_DENIED;
    inp_schedule_note_failure(&sender->schedule, request, wait_asked_for(sender, post),
                              inp_push_now(&sender->clock));
    if (sender->is_continuous && post->was_sent_whole && !post->status)
        inp_schedule_note_silence(&sender->schedule, inp_push_now(&sender->clock));
}

/* Successes come first, so that a wait which the server asks for stands. */
static void reschedule(delivery *self) {
    inp_sender *sender = self->sender;
    const inp_buffer *windows = &sender->backlog.windows;
    bool is_newest = (const char *)(self->window + 1) == windows->data + windows->size;
    bool has_succeeded[INP_MOST_POSTS], has_any = false;
    for (size_t i = 0; i < self->count; i++) {
        sender->has_been_answered |= self->posts[i].status != 0;
        has_succeeded[i] = self->posts[i].status && !is_retryable(self->attempts[i].response);
        if (!has_succeeded[i]) continue;
        has_any = true;
        sender->failed_tries = 0;
        inp_schedule_note_success(&sender->schedule, is_newest, inp_push_now(&sender->clock));
    }
    for (size_t i = 0; i < self->count; i++)
        if (!has_succeeded[i]) note_failure(sender, &self->attempts[i], &self->posts[i]);
    self->window->is_fresh &= has_any;
}

void inp_deliver(inp_sender *sender, inp_choice choice) {
    delivery self = {sender, .window = choice.window};
    uint64_t start = inp_push_now(&sender->clock);
    inp_request *companion = inp_schedule_companion(&sender->schedule, choice, start);
    prepare(&self, choice.request);
    if (companion) prepare(&self, companion);
    if (self.count == 0) return;
    sender->transport.post(sender->transport.context, self.posts, self.count,
                           &(inp_post_hooks){before_body, is_out_of_time, &self});
    if (self.posts[0].status) sender->answer_time = inp_push_now(&sender->clock) - start;
    for (size_t i = 0; i < self.count; i++) {
        settle(&self, i);
        inp_buffer_free(&self.attempts[i].body);
    }
    reschedule(&self);
}
