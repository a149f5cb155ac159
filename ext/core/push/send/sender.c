#include "push/send/sender.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "push/send/delivery.h"

/* A sender that is not continuous, or that has a deadline, gives up after this many failures in a
 * row. */
enum { TRIES = 10, TRIES_WHEN_NEVER_ANSWERED = 5, TRIES_WHEN_DENIED = 3, FINAL_TRIES = 4 };

bool inp_sender_open(inp_sender *sender, const inp_destination *destination, inprof_error *error) {

    sender->logged.key_size = sizeof(long);
    sender->schedule.step = inp_push_step(&sender->timing);
    sender->backlog.checkpoint = &sender->checkpoint;
    sender->backlog.format = sender->exporter->backlog_format;
    sender->encoder = sender->exporter->open(destination);
    return (sender->encoder && inp_destination_address(destination, &sender->address)) ||
           inp_fail_memory(error);
}

bool inp_sender_add_checkpoint(inp_sender *sender, const char *directory,
                               const inp_destination *destination, inprof_error *error) {
    inp_backlog_files *files = &sender->backlog.files;
    files->key = inp_push_checkpoint_key(destination);
    if (!inp_push_checkpoint_add_directory(&sender->checkpoint, directory, destination, error))
        return false;
    if (!inp_backlog_files_add_directory(files, directory)) return inp_fail_memory(error);
    inp_backlog_files_own(files);
    if (sender->is_continuous) inp_backlog_files_search(files);
    return true;
}

bool inp_sender_set_fallback_directory(inp_sender *sender, const char *directory) {
    sender->backlog.fallback_directory = strdup(directory);
    return sender->backlog.fallback_directory &&
           inp_backlog_files_add_directory(&sender->backlog.files, directory);
}

void inp_sender_release(inp_sender *sender) {
    if (sender->too_old)
        inp_log("dropped %" PRIu64 " window%s that an earlier run could not push: the server takes "
                "nothing over %s old",
                sender->too_old, sender->too_old == 1 ? "" : "s", sender->exporter->max_age_text);
    if (sender->incomplete)
        inp_log("%" PRIu64 " window%s of an earlier run had a request that was refused or got no "
                "answer, and is not sent again",
                sender->incomplete, sender->incomplete == 1 ? "" : "s");
    sender->too_old = sender->incomplete = 0;
    inp_backlog_close(&sender->backlog, sender->exporter->max_age_text);
    inp_push_checkpoint_close(&sender->checkpoint);
}

void inp_sender_close(inp_sender *sender) {
    /* Closing a transport can wait for its resolver. */
    if (sender->transport.close && !inp_sender_is_out_of_time(sender))
        sender->transport.close(sender->transport.context);
    inp_sender_release(sender);
    if (sender->encoder) sender->exporter->close(sender->encoder);
    inp_table_free(&sender->logged);
    inp_buffer_free(&sender->address);
}

static bool has_unsent(const inp_queued_window *window) {
    const inp_request *request;
    INP_EACH_REQUEST (window, request)
        if (request->record.unsent) return true;
    return false;
}

/* An earlier pusher's failures are counted apart, so that the counters show only this one's work.
 * Returns whether any of the window is still to be sent. */
static bool take_over(inp_sender *sender, inp_queued_window *window) {
    bool is_too_old = sender->is_continuous && inp_sender_time_left(sender, window->start) <= 0;
    window->is_new = false;
    sender->incomplete += window->outcome != INP_PUSH_SENT;
    sender->too_old += is_too_old && has_unsent(window);
    window->outcome = INP_PUSH_SENT;
    inp_queued_window_update(window);
    return !is_too_old && has_unsent(window);
}

size_t inp_sender_adopt(inp_sender *sender) {
    inp_backlog_files_search(&sender->backlog.files);
    inp_backlog_read(&sender->backlog, !sender->is_continuous && sender->checkpoint.files.size);
    size_t count = 0;
    inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(sender->backlog, window) {
        if (!window->is_new) continue;
        if (take_over(sender, window))
            count++;
        else
            inp_backlog_remove(&sender->backlog, window);
    }
    return count;
}

static bool list_advances(const inp_sender *sender, const inp_window *window, inp_buffer *out) {
    const inp_watermark *watermarks = INP_ITEMS(window->watermarks, inp_watermark);
    for (size_t i = 0;
         sender->checkpoint.files.size && i < INP_COUNT(window->watermarks, inp_watermark); i++) {
        uint64_t id = watermarks[i].id;
        const inp_advance advance = {id, inp_push_checkpoint_watermark(&sender->checkpoint, id),
                                     watermarks[i].time};
        inp_buffer_append(out, &advance, sizeof advance);
    }
    return !out->failed;
}

void inp_sender_add(inp_sender *sender, const inp_window *window) {

    inp_buffer bodies = {0}, advances = {0};
    bool is_encoded = sender->exporter->encode(sender->encoder, window, &bodies) &&
                      list_advances(sender, window, &advances);
    if (!is_encoded ||
        (bodies.size && !inp_backlog_add(&sender->backlog, window->start, &advances, &bodies))) {
        const char *cause = is_encoded ? strerror(errno) : "out of memory";
        if (inp_sender_should_log(sender, INP_TOPIC_WINDOW))
            inp_log("cannot push a window: %s", cause);
        sender->counters.windows[INP_PUSH_UNSENT]++;
    }
    for (size_t i = 0; i < INP_COUNT(bodies, inp_buffer); i++)
        inp_buffer_free(INP_ITEMS(bodies, inp_buffer) + i);
    inp_buffer_free(&bodies);
    inp_buffer_free(&advances);
}

/* Returns the outcome that the window has if nothing more is done for it. */
static inp_push_outcome outcome_of(const inp_sender *sender, const inp_queued_window *window) {
    inp_push_outcome worst = window->outcome;
    const inp_request *request;
    INP_EACH_REQUEST (window, request) {
        bool was_denied = request->has_failed ? request->was_denied : sender->was_denied;
        inp_push_outcome outcome = was_denied ? INP_PUSH_REFUSED : INP_PUSH_UNSENT;
        if (request->record.unsent && outcome > worst) worst = outcome;
    }
    return worst;
}

/* Counts and removes the windows that are finished or too old. A fresh window gets one try however
 * old it is, since a server may be set to take older ones. */
static void count_settled(inp_sender *sender) {
    bool may_try_fresh = sender->schedule.fresh_at <= inp_push_now(&sender->clock);
    inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(sender->backlog, window) {
        bool is_too_old = sender->is_continuous && !(window->is_fresh && may_try_fresh) &&
                          inp_sender_time_left(sender, window->start) <= 0;
        if (has_unsent(window) && !is_too_old) continue;
        sender->counters.windows[outcome_of(sender, window)]++;
        inp_backlog_remove(&sender->backlog, window);
    }
}

static void uncount_pending(inp_sender *sender) {
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        sender->counters.windows[outcome] -= sender->pending.windows[outcome];
    sender->pending = (inp_push_counters){0};
}

/* The deadline is set when the root process ends, and cleared if the sender goes on for orphans.
 * The tries are counted anew at each change. */
static void follow_deadline(inp_sender *sender) {
    bool has_deadline = sender->deadline != 0;
    if (sender->schedule.has_deadline == has_deadline) return;
    sender->schedule.has_deadline = has_deadline;
    sender->failed_tries = 0;
    uncount_pending(sender);
    inp_queued_window *window;
    inp_request *request;
    INP_EACH_QUEUED_WINDOW(sender->backlog, window)
    INP_EACH_REQUEST (window, request)
        request->final_tries = 0;
}

/* A request that the deadline cuts off stays uncertain for good, but one that is not begun can be
 * sent by the next pusher. */
static bool gives_up(const inp_sender *sender, const inp_queued_window *window) {
    if (sender->deadline) {
        bool is_only_chance = window && window->is_fresh;
        uint64_t needed = is_only_chance ? 0 : sender->answer_time * 3 / 2;
        return sender->failed_tries >= FINAL_TRIES ||
               inp_push_now(&sender->clock) + needed >= sender->deadline;
    }
    return !sender->is_continuous &&
           sender->failed_tries >= (!sender->has_been_answered ? TRIES_WHEN_NEVER_ANSWERED
                                    : sender->was_denied       ? TRIES_WHEN_DENIED
                                                               : TRIES);
}

/* Makes one try if any is due, and returns 0. Otherwise it returns when the next is due, or
 * UINT64_MAX if there will be none. */
static uint64_t try_next(inp_sender *sender) {
    follow_deadline(sender);
    count_settled(sender);
    inp_choice choice =
        inp_schedule_choose(&sender->schedule, &sender->backlog, inp_push_now(&sender->clock));
    if (gives_up(sender, choice.window)) return UINT64_MAX;
    if (!choice.request) return choice.time;
    inp_deliver(sender, choice);
    count_settled(sender);
    return 0;
}

/* The pause ends early if the sender is given a deadline. */
static void pause_until(inp_sender *sender, uint64_t end) {
    if (sender->deadline && end > sender->deadline) end = sender->deadline;
    uint64_t now = inp_push_now(&sender->clock);
    if (now < end) sender->clock.pause(sender->clock.context, end - now);
}

/* Returns whether there is any use in going on. */
static bool try_or_pause(inp_sender *sender) {
    uint64_t next = try_next(sender);
    if (next != UINT64_MAX) pause_until(sender, next);
    return next != UINT64_MAX;
}

/* Once there is a deadline, the time is kept for the last window. */
void inp_sender_send_due(inp_sender *sender) {
    for (uint64_t end = inp_push_now(&sender->clock) + sender->timing.window;
         !sender->deadline && inp_push_now(&sender->clock) < end;)
        if (try_next(sender)) return;
}

void inp_sender_wait(inp_sender *sender, uint64_t end) {
    while (!sender->deadline && inp_push_now(&sender->clock) < end) {
        uint64_t next = try_next(sender);
        if (!sender->deadline) pause_until(sender, next < end ? next : end);
    }
}

static bool has_fresh(const inp_backlog *backlog) {
    const inp_queued_window *window;
    const inp_request *request;
    INP_EACH_QUEUED_WINDOW(*backlog, window)
    INP_EACH_REQUEST (window, request)
        if (window->is_fresh && request->record.unsent && !request->has_failed) return true;
    return false;
}

bool inp_sender_wait_for_room(inp_sender *sender) {
    inp_sender_send_due(sender);
    while (has_fresh(&sender->backlog) || !inp_backlog_has_room(&sender->backlog) ||
           (sender->schedule.failures && !sender->may_take_others))
        if (!try_or_pause(sender)) break;
    return !gives_up(sender, NULL) && inp_backlog_has_room(&sender->backlog);
}

void inp_sender_finish(inp_sender *sender, uint64_t never_added) {
    uncount_pending(sender);
    while (try_or_pause(sender)) {
    }
    sender->pending.windows[INP_PUSH_UNSENT] = never_added;
    const inp_queued_window *window;
    INP_EACH_QUEUED_WINDOW(sender->backlog, window)
    sender->pending.windows[outcome_of(sender, window)]++;
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        sender->counters.windows[outcome] += sender->pending.windows[outcome];
}

bool inp_sender_has_lost_any(const inp_sender *sender) {
    const uint64_t *windows = sender->counters.windows;
    return windows[INP_PUSH_UNCERTAIN] || windows[INP_PUSH_REFUSED] || windows[INP_PUSH_UNSENT];
}

void inp_sender_log_counters(const inp_sender *sender) {
    const uint64_t *windows = sender->counters.windows;
    inp_buffer rest = {0};
    for (inp_push_outcome outcome = INP_PUSH_UNCERTAIN; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        if (windows[outcome])
            inp_buffer_printf(&rest, "%s %" PRIu64 " %s", rest.size ? "," : ";", windows[outcome],
                              inp_push_outcome_name(outcome));
    inp_log("pushed %" PRIu64 " window%s to %s%s", windows[INP_PUSH_SENT],
            windows[INP_PUSH_SENT] == 1 ? "" : "s", sender->address.data,
            rest.size ? rest.data : "");
    inp_buffer_free(&rest);
}
