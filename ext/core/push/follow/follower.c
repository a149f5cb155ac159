#include "push/follow/follower.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "os/process.h"
#include "push/follow/last_samples.h"

enum { LEAST_GROWTH = 2 << 20, MOST_WARNINGS = 20 };

/* A reader drops its tables once its process has written nothing for this many windows. */
enum { IDLE_WINDOWS = 3 };

/* A request that hangs can use up the time at the end. The last samples are kept all the same. */
enum { WINDOWS_PAST_DEADLINE = 2 };

/* A process that takes samples writes a block several times within this many microseconds. */
enum { SILENCE = 1000000 };

static void drop_profile(inp_follower *self) {
    inp_followed *process;
    INP_EACH_MEMBER (self->directory_scan, process)
        inp_process_reader_drop_tables(&process->reader);
    inprof_profile *profile = self->symbols.profile;
    inp_symbols_free(&self->symbols);
    inprof_profile_free(profile);
    self->symbols = (inp_symbols){0};
    self->largest_size = 0;
}

static bool has_profile(inp_follower *self) {
    const inprof_profile *old = self->symbols.profile;
    if (old &&
        (old->failed || (self->largest_size && inprof_profile_size(old) > self->largest_size)))
        drop_profile(self);
    if (!self->symbols.profile)
        self->symbols.profile = inp_profile_new(!self->sender->exporter->needs_samples);
    return self->symbols.profile != NULL;
}

static void claim(inp_follower *self, inp_followed *process) {

    process->is_claimed =
        inp_push_checkpoint_claim(&self->sender->checkpoint, process->id, &process->watermark);
    if (!process->is_claimed && errno != EAGAIN && !self->has_logged_checkpoint_error) {
        self->has_logged_checkpoint_error = true;
        inp_log("cannot note what has been pushed: %s", strerror(errno));
    }
    process->reader.clock = &self->sender->clock;
    process->reader.since =
        process->watermark >= self->since ? process->watermark + 1 : self->since;
    /* What is gone by now may have been pushed before. */
    if (process->watermark != INP_NEVER_PUSHED || self->since)
        process->reader.segment = process->oldest;
    if (!process->is_claimed || process->watermark < self->since) return;
    /* A follower's watermark is a block's time, and then nothing of the later blocks has been
     * pushed. They may have a sample from just before the watermark, which came while that block
     * was written. */
    inp_process_reader_read(&process->reader, &self->symbols, process->reader.since);
    if (process->reader.last_time == process->watermark) process->reader.since = self->since;
}

/* Returns when the earliest unread block was written, or 0 if there is none. */
static int64_t find_first(inp_follower *self) {
    if (self->directory_scan.has_missed_any && !self->has_logged_gap)
        inp_log("warning: max_size removed samples of ended processes before they could be pushed");
    self->has_logged_gap |= self->directory_scan.has_missed_any;
    int64_t first = 0;
    inp_followed *process;
    INP_EACH_MEMBER (self->directory_scan, process) {
        if (!process->is_claimed) claim(self, process);
        if (!process->is_claimed) continue;
        inp_process_reader *reader = &process->reader;
        inp_process_reader_read(reader, &self->symbols, reader->since);
        if (reader->next_time && (!first || reader->next_time < first)) first = reader->next_time;
    }
    return first;
}

static void warn_once(bool is_so, bool *has_logged, const char *what,
                      const inp_process_reader *reader) {
    if (is_so && !*has_logged) inp_log("warning: part of %s %s", reader->stem, what);
    *has_logged |= is_so;
}

static void take(inp_follower *self, inp_followed *process, inp_window *window) {
    inp_process_reader *reader = &process->reader;
    if (reader->next_time && inp_process_reader_read(reader, &self->symbols, window->end) &&
        reader->last_time > process->watermark) {
        process->watermark = reader->last_time;
        inp_window_add_watermark(window, (inp_watermark){process->id, process->watermark});
    }
    int64_t idle_time = IDLE_WINDOWS * inp_window_length(&self->sender->timing);
    if (!reader->next_time && reader->last_time < window->end - idle_time)
        inp_process_reader_drop_tables(reader);
    warn_once(reader->has_missed_segment, &self->has_logged_gap,
              "was removed, as by max_size, before it could be pushed", reader);
    warn_once(reader->has_met_damage, &self->has_logged_damage,
              "is damaged, or of a newer format, and is not pushed", reader);
}

/* Moves all that the profile has gained since the last window into this one. */
static void fill(inp_window *window) {
    inprof_profile *profile = window->profile;
    window->keeps_samples = !profile->totals_only;
    if (profile->totals_only) {
        for (uint32_t site = 0; site < INP_COUNT(profile->totals, inp_values); site++)
            inp_window_add(window, site, window->start, inp_total_at(profile, site));
        return;
    }
    const inp_event *events = INP_ITEMS(profile->events, inp_event);
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++)
        inp_window_add(window, events[i].site, events[i].time,
                       &inp_weight_at(profile, events[i].weight)->values);
    inp_buffer_clear(&profile->events);
    inp_table_clear(&profile->weights);
}

/* Fills the window, gives it to the sender, and frees it. */
static void hand_over(inp_follower *self, inp_window *window) {
    inprof_profile *profile = window->profile;
    fill(window);
    if (!self->largest_size) self->largest_size = 2 * inprof_profile_size(profile) + LEAST_GROWTH;
    while (self->warnings_logged < MOST_WARNINGS &&
           inprof_profile_warning(profile, self->warnings_logged))
        inp_log("warning: %s", inprof_profile_warning(profile, self->warnings_logged++));
    inp_sender_add(self->sender, window);
    inp_window_free(window);
    inp_profile_clear_sites(profile);
}

static void push_window(inp_follower *self, int64_t start, int64_t end) {
    inp_window window = {self->symbols.profile, start, .end = end};
    inp_followed *process;
    INP_EACH_MEMBER (self->directory_scan, process)
        if (process->is_claimed) take(self, process, &window);
    hand_over(self, &window);
}

static void push_last_samples(inp_follower *self, inp_followed *process) {
    inp_process_reader *reader = &process->reader;
    if (!process->is_claimed || reader->next_time || !has_profile(self)) return;
    bool looks_dead = inp_process_has_ended(process->pid);
    bool is_silent = inp_push_wall_time(&self->sender->clock) - reader->last_time > SILENCE;
    if (!is_silent && !(looks_dead && self->sender->deadline)) return;
    if (looks_dead && process->live_read_after == reader->last_time && !self->sender->deadline)
        return;
    if (looks_dead) process->live_read_after = reader->last_time;
    int64_t last = inp_last_samples_read(reader, &self->symbols);
    if (!last) return;
    inp_window window = {self->symbols.profile, last - SILENCE / 4, .end = last};
    if (last > process->watermark) process->watermark = last;
    inp_window_add_watermark(&window, (inp_watermark){process->id, process->watermark});
    hand_over(self, &window);
}

/* Moves all that is written into the backlog, for as long as there is room and time. It sets
 * `*left` to the number of windows that remain, and returns false if the directory cannot be read.
 */
static bool add_windows(inp_follower *self, uint64_t *left) {
    inp_sender *sender = self->sender;
    int64_t length = inp_window_length(&sender->timing), now = inp_push_wall_time(&sender->clock);
    for (unsigned late = 0;; late += inp_sender_is_out_of_time(sender)) {
        if (!inp_directory_scan_update(&self->directory_scan)) return false;
        int64_t first = has_profile(self) ? find_first(self) : 0;
        if (!first || first >= now) return true;
        if (late >= WINDOWS_PAST_DEADLINE || !inp_backlog_has_room(&sender->backlog)) {
            *left = (uint64_t)((now - first) / length + 1);
            return true;
        }
        /* A window that is only a little late is not cut in two. */
        push_window(self, first, now - first < length * 3 / 2 ? now : first + length);
        if (inp_sender_time_left(sender, first) <= 0) inp_sender_send_due(sender);
        if (!sender->deadline) sender->clock.pause(sender->clock.context, 0);
    }
}

/* A server may recycle millions of workers. Only those that the next pusher would find need a line,
 * and a new directory scan tells which they are. */
static void prune_checkpoint(inp_follower *self) {
    enum { LEAST_NEW_LINES = 256 };
    inp_push_checkpoint *checkpoint = &self->sender->checkpoint;
    if (checkpoint->ids.count < self->lines_kept + self->lines_kept / 2 + LEAST_NEW_LINES) return;
    inp_directory_scan found = {self->directory_scan.directory, self->directory_scan.tree,
                                .readers.archives.hook =
                                    self->directory_scan.readers.archives.hook};
    bool good = inp_directory_scan_update(&found);
    const inp_followed *process;
    INP_EACH_MEMBER (self->directory_scan, process)
        good = good &&
               inp_table_intern(&found.ids, &process->id, sizeof process->id, NULL) != INP_NO_INDEX;
    if (good) inp_push_checkpoint_prune(checkpoint, &found.ids);
    self->lines_kept = checkpoint->ids.count;
    inp_directory_scan_free(&found);
}

bool inp_follower_catch_up(inp_follower *follower) {
    inp_sender *sender = follower->sender;
    bool is_last = sender->deadline != 0;
    inp_push_checkpoint_repair(&sender->checkpoint);
    inp_sender_adopt(sender);
    uint64_t left = 0;
    bool good = add_windows(follower, &left);
    int cause = errno;
    inp_followed *process;
    INP_EACH_MEMBER (follower->directory_scan, process)
        if (follower->reads_live_files && good && !left) push_last_samples(follower, process);
    if (is_last)
        inp_sender_finish(sender, left);
    else
        inp_sender_send_due(sender);
    if (follower->owns_checkpoint && good && !sender->deadline) prune_checkpoint(follower);
    errno = cause;
    return good;
}

void inp_follower_free(inp_follower *follower) {
    drop_profile(follower);
    inp_directory_scan_free(&follower->directory_scan);
}
