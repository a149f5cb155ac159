#include "recorder/hashing/hasher.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/path_text.h"
#include "base/text.h"
#include "os/blocked.h"
#include "os/parkable_thread.h"
#include "os/thread.h"
#include "recorder/hashing/inspection.h"

/* A program that makes up names without end must not fill the memory. */
enum { MOST_FILES = 16384 };

/* A thread is waited for while it only lacks a core, but hardly while it is blocked. */
#define LONGEST_WAIT INP_SECOND
#define LONGEST_BLOCKED_WAIT (50 * INP_MILLISECOND)

/* This is one thread's work. The inspections from `done` on are that thread's alone. */
typedef struct inp_hashing {
    inp_parkable_thread thread;
    _Atomic uint32_t done;
    uint64_t blocked_wait; /* The drain thread has waited this long for the disk. */
    uint32_t first, count; /* These are the hasher's files that it has. */
    inp_inspection inspections[];
} inp_hashing;

/* This is not a hasher's own, since a thread that is held up outlives its hasher. */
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
    total_cpu = 0;
}

/* It inspects at least one file, so that a process that forks all the time makes progress. */
static bool run(void *argument) {
    inp_hashing *hashing = argument;
    uint64_t counted = 0;
    do {
        inp_inspect(&hashing->inspections[hashing->done]);
        uint64_t cpu = inp_thread_cpu(0);
        total_cpu += cpu - counted;
        counted = cpu;
    } while (++hashing->done < hashing->count && !inp_parkable_should_park(&hashing->thread));
    return false;
}

static void begin_thread(inp_source_hasher *self) {
    uint32_t count = (uint32_t)INP_COUNT(self->files, inp_inspection) - self->answered;
    if (self->hashing || count == 0) return;
    inp_hashing *hashing = calloc(1, sizeof *hashing + count * sizeof(inp_inspection));
    if (!hashing) return;
    hashing->thread.job = (inp_thread_job){"inprof", run, NULL, hashing, self->shared_signal};
    hashing->first = self->answered;
    hashing->count = count;
    memcpy(hashing->inspections, file_at(self, self->answered), count * sizeof(inp_inspection));
    if (inp_parkable_start(&hashing->thread))
        self->hashing = hashing;
    else
        free(hashing);
}

/* Most paths need a small part of the room that they were given. */
static void shrink_path(inp_inspection *file) {
    char *path = file->path ? realloc(file->path, strlen(file->path) + 1) : NULL;
    if (path) file->path = path;
}

static void take_answers(inp_source_hasher *self) {
    inp_hashing *hashing = self->hashing;
    if (!hashing) return;
    bool has_ended = !inp_parkable_is_running(&hashing->thread);
    for (; self->answered < hashing->first + hashing->done; self->answered++) {
        inp_inspection *file = file_at(self, self->answered);
        file->revision = hashing->inspections[self->answered - hashing->first].revision;
        shrink_path(file);
        write_answer(self, file);
    }
    if (!has_ended) return;
    inp_parkable_park(&hashing->thread, 0);
    self->hashing = NULL;
    free(hashing);
}

static void await_thread(inp_source_hasher *self) {
    inp_hashing *hashing = self->hashing;
    if (!hashing) return;
    uint64_t start = inp_monotonic_time(), waited = 0;
    while (inp_parkable_is_running(&hashing->thread) && waited < LONGEST_WAIT &&
           hashing->blocked_wait < LONGEST_BLOCKED_WAIT) {
        uint64_t pause = 50 * INP_MICROSECOND + waited / 8;
        nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
        pid_t id = hashing->thread.id;
        if (id && inp_thread_activity(id) != INP_RUNNABLE) hashing->blocked_wait += pause;
        waited = inp_monotonic_time() - start;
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

void inp_source_hasher_pause(inp_source_hasher *self) {
    if (self->hashing) inp_parkable_park(&self->hashing->thread, 0);
    await_thread(self);
}

void inp_source_hasher_close(inp_source_hasher *self) {
    size_t count = INP_COUNT(self->files, inp_inspection);
    if (self->hashing) {
        /* Its work and the texts that it reads are left to it. */
        inp_parkable_abandon(&self->hashing->thread);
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
