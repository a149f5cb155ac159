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

enum { MOST_LOCATIONS = 65536, BYTES_ABOVE_FIRST_FRAME = 512 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_prepared;
static _Atomic unsigned forks_waiting;
static _Thread_local bool holds_lock_for_fork;
static bool is_torn; /* by a fork in the middle of a change */

static inp_locations locations;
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
    locations.files.pinned = pinned;
    locations.files.runtime_addresses[0] = interpreter;
    locations.files.runtime_addresses[1] = interpreter ? (uintptr_t)inp_unwinder_prepare : 0;
    inp_loaded_files_begin_pass(&locations.files);
    pthread_mutex_unlock(&lock);
    return true;
}

bool inp_unwinder_begin_pass(void) {
    if (is_torn) return false;
    take_lock();
    bool is_full = locations.keys.count > MOST_LOCATIONS;
    if (is_full) inp_locations_shrink(&locations);
    locations.has_updated_jit = false;
    inp_loaded_files_begin_pass(&locations.files);
    pthread_mutex_unlock(&lock);
    return is_full;
}

uint64_t inp_unwinder_loads(void) {
    return locations.files.loads;
}

static void unwind(inp_copy_ring *ring, const inp_stack_copy *copy, inp_merged_stack *merge) {
    if (copy->loads > locations.files.loads) inp_loaded_files_update(&locations.files);
    inp_walk walk = {&locations, copy,
                     .generation = copy->loads ? (inp_load_generation){copy->loads, copy->loads}
                                               : locations.files.pass_generation};
    inp_buffer_clear(&native_frames);
    merge->walk = &walk;
    merge->is_whole = inp_walk_stack(&walk, &native_frames);
    merge->native = INP_ITEMS(native_frames, inp_native_frame);
    merge->native_count = INP_COUNT(native_frames, inp_native_frame);
    inp_merge_stacks(merge);
    merge->walk = NULL;

    /* A fiber's stack ends like a thread's, but only the system begins a thread. */
    size_t count = merge->native_count;
    const inp_module *starter =
        count > 2 ? inp_location_at(&locations, merge->native[count - 2].location)->module : NULL;
    if (merge->is_whole && starter && starter->role == INP_MODULE_SYSTEM) {
        ring->measured_end = merge->native[count - 2].stack_end + BYTES_ABOVE_FIRST_FRAME;
        ring->measured_serial = copy->thread_serial;
    }
}

static void keep_interpreted(const inp_frame *frames, size_t count, inp_buffer *out) {
    inp_buffer_append(out, &(inp_frame){.function = INP_LOCATION_UNKNOWN}, sizeof *frames);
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

static uint32_t write_code(const inp_location *location, inp_chunk_writer *writer) {
    const inp_module *module = location->module;
    inp_buffer name = {0}, id = {0}, path = {0};
    const char *file = module->path ? module->path : "(jit)", *slash = strrchr(file, '/');
    if (location->code.symbol)
        inp_buffer_printf(&name, "%s", location->code.symbol);
    else if (module->path)
        inp_buffer_printf(&name, "%s+0x%" PRIxPTR, slash ? slash + 1 : file,
                          location->code.start - module->bias);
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
                                       .start = location->code.start - module->bias,
                                       .address = location->pc - module->bias});
    inp_buffer_free(&name);
    inp_buffer_free(&id);
    inp_buffer_free(&path);
    return function;
}

uint32_t inp_unwinder_write_location(uint32_t number, inp_chunk_writer *writer) {
    const inp_location *location = inp_location_at(&locations, number);
    if (location->module) return write_code(location, writer);
    inprof_text name =
        inp_text_of(number == INP_LOCATION_JIT ? "(jit)" : "(unknown native frames)");
    if (number >= INP_FIRST_LOCATION)
        name = inp_table_key(&locations.perf_map.names, location->published_name);
    return inp_chunk_function(writer, name, (inprof_text){0}, 0);
}

void inp_unwinder_shrink(void) {
    if (is_torn) return;
    take_lock();
    inp_locations_shrink(&locations);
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
        locations.perf_map.read = 0;
    }
    if (holds_lock_for_fork) pthread_mutex_unlock(&lock);
    holds_lock_for_fork = false;
}

bool inp_unwinder_is_torn(void) {
    return is_torn;
}
