#include "cli/sampling/top_loader.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "load/load.h"
#include "os/thread.h"

#define LONGEST_JOIN (20 * INP_MILLISECOND)

/* This is one load, on a thread of its own. It borrows nothing but the attachment, since the loader
 * may abandon the load of a directory. */
typedef struct inp_top_load {
    pthread_t thread;
    inp_path directory;
    inp_attachment *attachment;
    inp_load_options options;
    inprof_profile *profile;
    inprof_error error;
    atomic_bool
        is_released; /* The thread or the loader has let go. The second to do so frees it. */
} load;

static void discard(load *self) {
    inprof_profile_free(self->profile);
    free(self);
}

static void *read_window(void *argument) {
    load *self = argument;
    const char *path = self->directory.text;
    self->profile = self->attachment ? inp_attachment_read(self->attachment, self->options.since,
                                                           self->options.totals_only, &self->error)
                                     : inp_load(&path, 1, &self->options, &self->error);
    if (atomic_exchange(&self->is_released, true)) discard(self);
    return NULL;
}

bool inp_top_loader_begin(inp_top_loader *loader, inprof_error *error) {
    load *self = calloc(1, sizeof *self);
    if (!self) return inp_fail_memory(error);
    if (loader->directory)
        snprintf(self->directory.text, sizeof self->directory.text, "%s", loader->directory);
    self->attachment = loader->attachment;
    int64_t since = inp_wall_time() - (int64_t)(loader->window / INP_MICROSECOND);
    self->options = (inp_load_options){.since = loader->window && since > 0 ? since : 0,
                                       .totals_only = !inp_filter_has_times(loader->filter)};
    if (!inp_thread_spawn(&self->thread, read_window, self)) {
        free(self);
        return inp_fail(error, INPROF_SYSTEM, "cannot start a thread (raise `ulimit -u`)");
    }
    loader->load = self;
    return true;
}

/* What `max_size` has removed is counted from a process's start, and is its oldest part: beside the
 * few samples of a later window it would look like a great loss. */
static void forget_expired(inprof_profile *profile) {
    if (profile->began >= profile->start) return;
    profile->stats.counters.expired = 0;
    for (size_t i = 0; i < INP_COUNT(profile->processes, inp_process); i++) {
        inp_process *process = INP_ITEMS(profile->processes, inp_process) + i;
        if (process->start == profile->start) process->counters.expired = 0;
        inp_count_up(&profile->stats.counters.expired, process->counters.expired);
    }
}

static bool narrow(const inp_filter *filter, load *self, inprof_profile **profile,
                   inprof_error *error) {
    if (!self->profile)
        return self->error.kind == INPROF_BAD_FILE ||
               inp_fail(error, self->error.kind, "%s", self->error.message);
    if (self->profile->process_ids.count == 0) return true;
    forget_expired(self->profile);
    if (filter->tag_count + filter->option_count == 0) {
        *profile = self->profile;
        self->profile = NULL;
        return true;
    }
    /* Offsets count from the start of the recording, and not from that of the window. */
    inprof_profile whole = *self->profile;
    whole.stats.duration += (uint64_t)(whole.start - whole.began) * INP_MICROSECOND;
    whole.start = whole.began;
    *profile = inp_filter_apply(filter, &whole, self->profile, error);
    return *profile != NULL;
}

bool inp_top_loader_take(inp_top_loader *loader, inprof_profile **profile, inprof_error *error) {
    load *self = loader->load;
    *profile = NULL;
    struct timespec deadline =
        inp_timespec((uint64_t)inp_wall_time() * INP_MICROSECOND + LONGEST_JOIN);
    if (pthread_timedjoin_np(self->thread, NULL, &deadline) != 0) return true;
    loader->load = NULL;
    loader->absence =
        self->profile ? (inprof_error){.message = "nothing is recorded yet"} : self->error;
    bool good = narrow(loader->filter, self, profile, error);
    discard(self);
    return good;
}

bool inp_top_loader_update(inp_top_loader *loader) {
    return !loader->attachment || loader->load || inp_attachment_update(loader->attachment);
}

void inp_top_loader_close(inp_top_loader *loader) {
    load *self = loader->load;
    if (self && loader->attachment)
        pthread_join(self->thread, NULL);
    else if (self)
        pthread_detach(self->thread);
    if (self && atomic_exchange(&self->is_released, true)) discard(self);
    if (loader->attachment) inp_attachment_free(loader->attachment);
}
