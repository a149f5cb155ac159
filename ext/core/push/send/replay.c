#include "push/send/replay.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"

/* This is how far one process has been pushed. */
typedef struct progress {
    inp_watermark watermark; /* This replay has taken the process this far. */
    bool is_in_window;       /* The window that is being filled has some of it. */
    /* Earlier runs pushed it up to then. It is INT64_MAX if another pusher has claimed it. */
    int64_t pushed;
} progress;

typedef struct replay {
    inprof_profile *profile;
    inp_sender *sender;
    inp_replay_omissions *omitted;
    int64_t window_length;
    progress *processes;
    uint32_t process_count;
    size_t next;     /* This is the index of the next event. */
    inp_buffer open; /* This has the size_t index of each wait that outlasts the last window. */
    uint64_t never_added; /* This many windows came after the sender gave up. */
} replay;

static const inp_event *event_at(const replay *self, size_t index) {
    return INP_ITEMS(self->profile->events, inp_event) + index;
}

static progress *progress_of(const replay *self, const inp_event *event) {
    const inp_site *site = inp_site_at(self->profile, event->site);
    return &self->processes[inp_thread_at(self->profile, site->thread)->process];
}

/* Returns whether the event goes on past the window. */
static bool add_event(const replay *self, inp_window *window, const inp_event *event) {
    progress *process = progress_of(self, event);
    inp_values values = inp_weight_at(self->profile, event->weight)->values;
    int64_t length = inp_event_length(self->profile, event), end = inp_sum(event->time, length);
    int64_t from = event->time > window->start ? event->time : window->start;
    int64_t last = length == 0 ? from : (end < window->end ? end : window->end) - 1;
    if (from <= process->pushed) from = inp_sum(process->pushed, 1);
    if (from > last) return end > window->end && process->pushed < end;
    if (length) {
        values.of[inp_state_type(inp_site_at(self->profile, event->site)->state)] =
            (last + 1 - from) * 1000;
        if (from > event->time)
            values.of[INP_TYPE_SAMPLES] = 0; /* The wait's first part had the count. */
    }
    if (last > process->watermark.time) process->watermark.time = last;
    process->is_in_window = true;
    inp_window_add(window, event->site, from, &values);
    return end > window->end;
}

static void fill(replay *self, inp_window *window) {
    size_t *open = INP_ITEMS(self->open, size_t), kept = 0;
    for (size_t i = 0; i < INP_COUNT(self->open, size_t); i++)
        if (add_event(self, window, event_at(self, open[i]))) open[kept++] = open[i];
    self->open.size = kept * sizeof *open;
    inp_sample_type main_count = inp_type_set_main_count(self->profile->types);
    for (; self->next < INP_COUNT(self->profile->events, inp_event); self->next++) {
        const inp_event *event = event_at(self, self->next);
        if (event->time >= window->end) break;
        int64_t pushed = progress_of(self, event)->pushed;
        if (event->time <= pushed && pushed != INT64_MAX)
            inp_count_up(
                &self->omitted->samples,
                (uint64_t)inp_weight_at(self->profile, event->weight)->values.of[main_count]);
        if (add_event(self, window, event))
            inp_buffer_append(&self->open, &self->next, sizeof self->next);
    }
    self->profile->failed |= self->open.failed;
}

static void push_window(replay *self, int64_t start) {
    inp_window window = {self->profile, start, inp_sum(start, self->window_length),
                         .keeps_samples = self->sender->exporter->needs_samples};
    fill(self, &window);
    for (uint32_t i = 0; i < self->process_count; i++) {
        progress *process = &self->processes[i];
        if (process->is_in_window) inp_window_add_watermark(&window, process->watermark);
        process->is_in_window = false;
    }
    /* A profile that was imported from another format may have no time. */
    if (start == 0) inp_window_move(&window, inp_push_wall_time(&self->sender->clock));
    if (window.sites.count && (self->never_added || !inp_sender_wait_for_room(self->sender)))
        self->never_added++;
    else if (window.sites.count)
        inp_sender_add(self->sender, &window);
    inp_window_free(&window);
}

static bool claim_all(replay *self, inprof_error *error) {
    for (uint32_t i = 0; i < self->process_count; i++) {
        progress *process = &self->processes[i];
        inprof_text id = inp_string_at(self->profile, inp_process_at(self->profile, i)->id);
        process->watermark.id = inp_push_checkpoint_id(id);
        if (!inp_push_checkpoint_claim(&self->sender->checkpoint, process->watermark.id,
                                       &process->pushed)) {
            if (errno != EAGAIN) return inp_fail_errno(error, "cannot note what has been pushed");
            process->pushed = INT64_MAX;
            self->omitted->processes++;
        }
    }
    return true;
}

bool inp_replay(inprof_profile *profile, inp_sender *sender, inp_replay_omissions *omitted,
                inprof_error *error) {
    replay self = {profile,
                   sender,
                   omitted,
                   inp_window_length(&sender->timing),
                   .processes = calloc((size_t)profile->process_ids.count + 1, sizeof(progress)),
                   .process_count = profile->process_ids.count};
    if (!self.processes) return inp_fail_memory(error);
    bool good = claim_all(&self, error);
    if (good) omitted->adopted = inp_sender_adopt(sender);
    size_t count = INP_COUNT(profile->events, inp_event);
    for (int64_t start = 0; good && (self.next < count || self.open.size);) {
        start = self.open.size ? start + self.window_length : event_at(&self, self.next)->time;
        push_window(&self, start);
        good = !profile->failed || inp_fail_memory(error);
    }
    inp_sender_finish(sender, self.never_added);
    inp_backlog_unwind(&sender->backlog);
    free(self.processes);
    inp_buffer_free(&self.open);
    return good;
}
