#include "recorder/hashing/hasher.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/path_text.h"
#include "base/text.h"
#include "os/blocked.h"
#include "os/signal.h"
#include "os/thread.h"
#include "recorder/hashing/inspection.h"

/* A program that makes up names without end must not fill the memory. */
enum { MOST_FILES = 16384 };

/* A thread is waited for while it only lacks a core, but hardly while it is blocked. */
#define LONGEST_WAIT INP_SECOND
#define LONGEST_BLOCKED_WAIT (50 * INP_MILLISECOND)

/* This is one thread's work. The inspections from `done` on are that thread's alone. */
typedef struct inp_hashing {
    int shared_signal;
    atomic_bool is_to_stop, has_ended;
    _Atomic uint32_t done;
    uint64_t blocked_wait; /* The drain thread has waited this long for the disk. */
    uint32_t first, count; /* These are the hasher's files that it has. */
    inp_inspection inspections[];
} inp_hashing;

enum { STARTING = -1 };

/* These are not a hasher's own, since a thread that is held up outlives its hasher. */
static _Atomic pid_t thread_id;
static _Atomic uint64_t total_cpu;

static inp_inspection *file_at(const inp_source_hasher *self, uint32_t index) {
    return INP_ITEMS(self->files, inp_inspection) + index;
}

static void write_answer(inp_source_hasher *self, const inp_inspection *file) {
    inprof_text path = inp_text_of(file->path);
    if (file->revision == INP_REVISION_UNKNOWN && path.size == 0) return;
    inp_buffer *texts = &self->scratch;
    inp_buffer_clear(texts);
    inp_path_escape(texts, inp_text_of(file->name));
    size_t name_size = texts->size;
    if (inp_path_escape(texts, path))
        inp_chunk_source(self->writer, (inprof_text){texts->data, name_size}, file->revision,
                         inp_text_from(inp_buffer_text(texts), name_size));
}

static void free_file(inp_inspection *file) {
    free(file->name);
    free(file->path);
}

static void add_file(inp_source_hasher *self, inprof_text name, inp_load load) {
    inp_inspection file = {strndup(name.data, name.size), load, .revision = INP_REVISION_UNKNOWN};
    if (file.name && inp_inspection_needs_path(&file)) file.path = calloc(1, PATH_MAX);
    if (!file.name || !inp_buffer_append(&self->files, &file, sizeof file)) {
        self->files.failed = true;
        free_file(&file);
    }
}

static void want_file(void *hasher, inprof_text file, int64_t time) {
    inp_source_hasher *self = hasher;
    if (!inp_may_name_file(file) || self->files.failed) return;
    inp_load load = inp_load_of(file, time);
    inp_buffer *key = &self->scratch;
    inp_buffer_clear(key);
    inp_buffer_append(key, &load.stamp, sizeof load.stamp);
    if (!inp_buffer_append(key, file.data, file.size)) return;
    uint32_t index = inp_table_find(&self->keys, key->data, key->size);
    if (index < self->answered) write_answer(self, file_at(self, index));
    if (index == INP_NO_INDEX && self->keys.count < MOST_FILES &&
        inp_table_intern(&self->keys, key->data, key->size, NULL) != INP_NO_INDEX)
        add_file(self, file, load);
}

void inp_source_hasher_open(inp_source_hasher *self, inp_encoder *encoder, int shared_signal) {
    inprof_source_begin();
    inp_inspection_share_hashes();
    *self = (inp_source_hasher){.writer = encoder->writer, .shared_signal = shared_signal};
    encoder->on_file = want_file;
    encoder->file_context = self;
    thread_id = 0;
    total_cpu = 0;
}

static void *run(void *argument) {
    inp_hashing *hashing = argument;
    thread_id = inp_thread_id();
    prctl(PR_SET_NAME, "inprof");
    /* Were it blocked here, the kernel would hand it to a sleeping thread of the host's. */
    if (hashing->shared_signal) inp_signal_unblock(hashing->shared_signal);
    uint64_t counted = 0;
    do {
        inp_inspect(&hashing->inspections[hashing->done]);
        uint64_t cpu = inp_thread_cpu(0);
        total_cpu += cpu - counted;
        counted = cpu;
    } while (++hashing->done < hashing->count && !hashing->is_to_stop);
    hashing->has_ended = true;
    return NULL;
}

static void begin_thread(inp_source_hasher *self) {
    uint32_t count = (uint32_t)INP_COUNT(self->files, inp_inspection) - self->answered;
    if (self->hashing || count == 0) return;
    inp_hashing *hashing = calloc(1, sizeof *hashing + count * sizeof(inp_inspection));
    if (!hashing) return;
    hashing->shared_signal = self->shared_signal;
    hashing->first = self->answered;
    hashing->count = count;
    memcpy(hashing->inspections, file_at(self, self->answered), count * sizeof(inp_inspection));
    thread_id = STARTING;
    if (inp_thread_spawn(&self->thread, run, hashing)) {
        self->hashing = hashing;
        return;
    }
    thread_id = 0;
    free(hashing);
}

/* Most paths need a small part of the room that they were given. */
static void shrink_path(inp_inspection *file) {
    char *path = file->path ? realloc(file->path, strlen(file->path) + 1) : NULL;
    if (path) file->path = path;
}

static bool is_unlisted(void *unused) {
    (void)unused;
    return !inp_thread_exists(thread_id);
}

static void take_answers(inp_source_hasher *self) {
    inp_hashing *hashing = self->hashing;
    if (!hashing) return;
    bool has_ended = hashing->has_ended;
    for (; self->answered < hashing->first + hashing->done; self->answered++) {
        inp_inspection *file = file_at(self, self->answered);
        file->revision = hashing->inspections[self->answered - hashing->first].revision;
        shrink_path(file);
        write_answer(self, file);
    }
    if (!has_ended) return;
    pthread_join(self->thread, NULL);
    inp_wait_until(is_unlisted, NULL, LONGEST_BLOCKED_WAIT);
    thread_id = 0;
    self->hashing = NULL;
    free(hashing);
}

static void await_thread(inp_source_hasher *self) {
    inp_hashing *hashing = self->hashing;
    uint64_t start = inp_monotonic_time();
    for (uint64_t now = start; hashing && !hashing->has_ended && now - start < LONGEST_WAIT &&
                               hashing->blocked_wait < LONGEST_BLOCKED_WAIT;) {
        uint64_t pause = 50 * INP_MICROSECOND + (now - start) / 8;
        nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
        if (!hashing->has_ended && thread_id > 0 && inp_thread_activity(thread_id) != INP_RUNNABLE)
            hashing->blocked_wait += pause;
        now = inp_monotonic_time();
    }
    take_answers(self);
}

void inp_source_hasher_pass(inp_source_hasher *self, bool waits) {
    if (waits)
        await_thread(self);
    else
        take_answers(self);
    if (self->hashing) return;
    begin_thread(self);
    if (waits) await_thread(self);
}

uint64_t inp_source_hasher_cpu(void) {
    return total_cpu;
}

/* The thread tells its id as its first act, so until then any that has hardly run may be it. */
bool inp_source_hasher_may_be(pid_t thread) {
    return (thread_id == STARTING && inp_thread_cpu(thread) < INP_MILLISECOND) ||
           thread == thread_id;
}

void inp_source_hasher_pause(inp_source_hasher *self) {
    if (self->hashing) self->hashing->is_to_stop = true;
    await_thread(self);
}

void inp_source_hasher_close(inp_source_hasher *self) {
    size_t count = INP_COUNT(self->files, inp_inspection);
    if (self->hashing) {
        /* Its work and the texts that it reads are left to it. */
        self->hashing->is_to_stop = true;
        pthread_detach(self->thread);
        count = self->answered;
        self->hashing = NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        free_file(file_at(self, i));
    inp_table_free(&self->keys);
    inp_buffer_free(&self->files);
    inp_buffer_free(&self->scratch);
    self->answered = 0;
}
