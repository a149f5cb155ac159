#include "native/unwinder.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/error.h"
#include "base/path_text.h"
#include "base/text.h"
#include "native/loader.h"
#include "native/merge_stacks.h"
#include "os/thread.h"

#define LONGEST_WAIT_TO_FORK (50 * INP_MILLISECOND)

enum { MOST_PLACES = 65536, ROOM_ABOVE_FIRST_FRAME = 512 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_prepared;
static _Atomic unsigned forks_waiting;
static _Thread_local bool holds_lock_for_fork;
static bool is_torn; /* by a fork in the middle of a change */

static inp_places places;
static inp_buffer native_frames;

static bool no_fork_waits(void *unused) {
    (void)unused;
    return forks_waiting == 0;
}

/* A mutex is not fair, and a pass takes this one again and again. */
static void take_lock(void) {
    if (forks_waiting) inp_wait_until(no_fork_waits, NULL, LONGEST_WAIT_TO_FORK);
    pthread_mutex_lock(&lock);
}

bool inp_unwinder_prepare(uintptr_t interpreter, inprof_error *error) {
    if (is_torn)
        return inp_fail(
            error, INPROF_BAD_STATE,
            "this process was forked while native frames were being read, and can have none");
    inprof_error cause;
    uintptr_t pinned = inp_walk_load(&cause);
    if (!pinned)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "native frames need libunwind (libunwind8 on Debian): %s", cause.message);
    inp_loader_find_counter();
    take_lock();
    is_prepared = true;
    places.files.pinned = pinned;
    places.files.plumbing[0] = interpreter;
    places.files.plumbing[1] = interpreter ? (uintptr_t)inp_unwinder_prepare : 0;
    inp_loaded_files_begin_pass(&places.files);
    pthread_mutex_unlock(&lock);
    return true;
}

bool inp_unwinder_begin_pass(void) {
    if (is_torn) return false;
    take_lock();
    bool is_full = places.keys.count > MOST_PLACES;
    if (is_full) inp_places_shrink(&places);
    places.has_looked_for_jit = false;
    inp_loaded_files_begin_pass(&places.files);
    pthread_mutex_unlock(&lock);
    return is_full;
}

uint64_t inp_unwinder_loads(void) {
    return places.files.loads;
}

static void unwind(inp_copy_ring *ring, const inp_stack_copy *copy, inp_merged_stack *weave) {
    if (copy->loads > places.files.loads) inp_loaded_files_update(&places.files);
    inp_walk walk = {&places, copy,
                     .era = copy->loads ? (inp_load_generation){copy->loads, copy->loads}
                                        : places.files.era_of_pass};
    inp_buffer_clear(&native_frames);
    weave->walk = &walk;
    weave->is_whole = inp_walk_stack(&walk, &native_frames);
    weave->native = INP_ITEMS(native_frames, inp_native_frame);
    weave->native_count = INP_COUNT(native_frames, inp_native_frame);
    inp_merge_stacks(weave);
    weave->walk = NULL;

    /* A fiber's stack ends like a thread's, but only the system begins a thread. */
    size_t count = weave->native_count;
    const inp_module *starter =
        count > 2 ? inp_place_at(&places, weave->native[count - 2].place)->module : NULL;
    if (weave->is_whole && starter && starter->role == INP_MODULE_SYSTEM) {
        ring->measured_end = weave->native[count - 2].stack_end + ROOM_ABOVE_FIRST_FRAME;
        ring->measured_serial = copy->thread_serial;
    }
}

static void keep_interpreted(const inp_frame *frames, size_t count, inp_buffer *out) {
    inp_buffer_append(out, &(inp_frame){.function = INP_PLACE_UNKNOWN}, sizeof *frames);
    inp_buffer_append(out, frames, count * sizeof *frames);
}

void inp_unwinder_merge(inp_copy_ring *ring, uint32_t position, const inp_frame *frames,
                        size_t count, inp_buffer *out) {
    if (!ring) {
        keep_interpreted(frames, count, out);
        return;
    }
    uint64_t tail = ring->tail, at = tail + (uint32_t)(position - (uint32_t)tail);
    const inp_stack_copy *copy = inp_stack_copy_at(ring, at);
    if (is_torn) {
        keep_interpreted(frames, count, out);
    } else {
        take_lock();
        unwind(ring, copy,
               &(inp_merged_stack){.interpreted = frames, .interpreted_count = count, .out = out});
        pthread_mutex_unlock(&lock);
    }
    ring->tail = at + inp_stack_copy_size(copy->entry_marker_count, copy->size);
}

static uint32_t write_code(const inp_place *place, inp_chunk_writer *writer) {
    const inp_module *module = place->module;
    inp_buffer name = {0}, id = {0}, path = {0};
    const char *file = module->path ? module->path : "(jit)", *slash = strrchr(file, '/');
    if (place->code.symbol)
        inp_buffer_printf(&name, "%s", place->code.symbol);
    else if (module->path)
        inp_buffer_printf(&name, "%s+0x%" PRIxPTR, slash ? slash + 1 : file,
                          place->code.start - module->bias);
    else
        inp_buffer_printf(&name, "%s", file);
    for (size_t i = 0; i < module->build_id_size; i++)
        inp_buffer_printf(&id, "%02x", (unsigned char)module->build_id[i]);
    inp_path_escape(&path, inp_text_of(module->path));
    const inp_module_info info = {inp_buffer_text(&path), inp_buffer_text(&id), module->modified,
                                  inp_buffer_text(&module->image), (uintptr_t)module};
    uint32_t function = inp_chunk_native_function(
        writer, &(inp_native_function){.name = inp_buffer_text(&name),
                                       .file = info.path,
                                       .module = inp_chunk_module(writer, &info),
                                       .start = place->code.start - module->bias,
                                       .address = place->pc - module->bias});
    inp_buffer_free(&name);
    inp_buffer_free(&id);
    inp_buffer_free(&path);
    return function;
}

uint32_t inp_unwinder_write_place(uint32_t number, inp_chunk_writer *writer) {
    const inp_place *place = inp_place_at(&places, number);
    if (place->module) return write_code(place, writer);
    inprof_text name = inp_text_of(number == INP_PLACE_JIT ? "(jit)" : "(unknown native frames)");
    if (number >= INP_FIRST_PLACE)
        name = inp_table_key(&places.perf_map.names, place->published_name);
    return inp_chunk_function(writer, name, (inprof_text){0}, 0);
}

void inp_unwinder_shrink(void) {
    if (is_torn) return;
    take_lock();
    inp_places_shrink(&places);
    inp_buffer_free(&native_frames);
    pthread_mutex_unlock(&lock);
}

static bool try_lock(void *unused) {
    (void)unused;
    return pthread_mutex_trylock(&lock) == 0;
}

void inp_unwinder_before_fork(void) {
    if (!is_prepared || is_torn) return;
    forks_waiting++;
    holds_lock_for_fork = inp_wait_until(try_lock, NULL, LONGEST_WAIT_TO_FORK);
    forks_waiting--;
}

void inp_unwinder_after_fork(bool is_child) {
    if (!is_prepared || is_torn) return;
    if (is_child) {
        forks_waiting = 0;
        is_torn = !holds_lock_for_fork;
        /* The child's own file is a new one. Names that it has inherited still hold. */
        places.perf_map.read = 0;
    }
    if (holds_lock_for_fork) pthread_mutex_unlock(&lock);
    holds_lock_for_fork = false;
}

bool inp_unwinder_is_torn(void) {
    return is_torn;
}
