/* The signal may come between any two instructions, while links are stale or not yet written. So no
 * pointer is followed until it is known to lie in one of the places where frames live:
 *
 *   - the thread's data stack, a list of chunks in which calls lie one above the other;
 *   - a running generator, each of which is also on the thread's list of exception states;
 *   - the C stack, which holds a marker for each entry into the interpreter.
 *
 * Any other is read by a copy that cannot fault.
 * Context: the signal handler, or the drain thread. It runs for each frame, so walk.c compiles it
 * in. */
#ifndef INP_PYTHON_CAPTURE_FRAME_PLACES_H
#define INP_PYTHON_CAPTURE_FRAME_PLACES_H

#include "capture/interpreter.h"

enum {
    WORD = sizeof(uintptr_t),
    KNOWN_MODULES = 6,
    LARGEST_FRAME_HEAD = 96,
    MOST_FRAMES = 1 << 22,
    MOST_COPIED_FRAMES = 4096
};

/* This is where a frame has been found to lie. */
typedef enum place { NOWHERE, DATA_STACK, GENERATOR, C_STACK, ELSEWHERE } place;

/* This is where a walk begins. Each is tried if those before it give no whole chain. */
typedef enum start {
    CURRENT,
    /* An entry into the interpreter that is not filled in has run nothing yet. */
    CALLER,
    /* A generator that yields may be unlinked while it is still the current frame. It has returned
     * to the innermost running generator, or else to the last frame on the data stack. */
    CONSUMING_GENERATOR,
    CONSUMING_CALL
} start;

/* These are globals whose module takes system calls to read, so that a walk does it once. */
typedef struct known_module {
    uintptr_t globals;
    uintptr_t variant;
} known_module;

/* This is the state of one walk. */
typedef struct walk {
    inprof_capture *capture;
    inp_copies *from;
    uintptr_t state;
    inprof_name oldest_name;
    inprof_range c_stack;

    uintptr_t chunk;
    uintptr_t chunk_start;
    uintptr_t chunk_end;
    uintptr_t ceiling; /* the next frame in the chunk ends here or lower */
    uintptr_t exc_info;
    uintptr_t entry;       /* before 3.12, the record of the entry that the next frames run in */
    uintptr_t first_entry; /* from 3.12, the innermost entry into the interpreter */
    uintptr_t cframe;      /* the innermost, until the chain has been checked against it */
    uintptr_t collector_frame; /* the one that set off a collection under way, or 0 */
    known_module modules[KNOWN_MODULES];
    uint32_t module_count; /* of all that have been put there, each in the place of the oldest */
    uint32_t last_module;  /* the place of the one that was needed last */
    uint32_t steps;
    uint32_t copied;
    start start;
    bool may_define; /* an earlier walk has found the chain whole */
    bool has_started_frame;
    bool has_started_call; /* one on the data stack */
    bool must_touch;       /* the frames so far are being pushed, so their links may be stale */
    bool lacks_names;
    bool is_in_jit; /* the JIT is running the next frame */
    char copy[LARGEST_FRAME_HEAD];
} walk;

/* Returns the chunk of the data stack that lies beneath this one, or 0. */
static uintptr_t older_chunk(const walk *w, uintptr_t chunk) {
    return inp_word_in(w->from, chunk, 0);
}

/* Returns where a chunk's first frame lies. The first word of the oldest chunk is never used. */
static uintptr_t bottom_of(const walk *w, uintptr_t chunk) {
    return chunk + inp_python.layout.chunk_data + (older_chunk(w, chunk) ? 0 : WORD);
}

/* Returns where the frames end in a chunk that is not the newest. */
static uintptr_t top_of_older(const walk *w, uintptr_t chunk) {
    const inp_layout *layout = &inp_python.layout;
    return chunk + layout->chunk_data + inp_word_in(w->from, chunk, layout->chunk_top) * WORD;
}

/* Has the walk go on in that chunk, whose frames end at `top`. */
static void enter_chunk(walk *w, uintptr_t chunk, uintptr_t top) {
    w->chunk = chunk;
    w->chunk_start = bottom_of(w, chunk);
    w->chunk_end = chunk + inp_word_in(w->from, chunk, inp_python.layout.chunk_size);
    /* While a chunk is pushed or popped, the thread's top still lies in another. */
    w->ceiling = top >= w->chunk_start && top <= w->chunk_end ? top : w->chunk_end;
}

/* Returns whether the frame lies in an older chunk, and if so enters that. */
static bool is_in_older_chunk(walk *w, uintptr_t frame) {
    bool skips_frames = w->ceiling != w->chunk_start;
    for (uintptr_t chunk = w->chunk ? older_chunk(w, w->chunk) : 0;
         chunk && w->steps++ < MOST_FRAMES; chunk = older_chunk(w, chunk)) {
        uintptr_t top = top_of_older(w, chunk);
        if (frame >= chunk && frame < top) {
            enter_chunk(w, chunk, top);
            if (skips_frames && w->must_touch) w->ceiling = w->chunk_start;
            return true;
        }
        skips_frames |= top > bottom_of(w, chunk);
    }
    return false;
}

/* Returns whether the frame is that of a running generator. Those that are not CPython's own, such
 * as Cython's, are on the list but have no frame, so some may be skipped. */
static bool is_running_generator(walk *w, uintptr_t frame, size_t most_skipped) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t item = w->exc_info;
    for (size_t skipped = 0; item && skipped <= most_skipped; skipped++) {
        uintptr_t outer = inp_word_in(w->from, item, layout->exc_info_previous);
        if (item + layout->exc_info_to_frame == frame) {
            w->exc_info = outer;
            return true;
        }
        item = outer;
    }
    return false;
}

/* Returns whether all those bytes lie in the part of the C stack that is in use. */
static bool is_on_c_stack(const walk *w, uintptr_t address, size_t size) {
    return address >= w->c_stack.start && address < w->c_stack.end &&
           size <= w->c_stack.end - address;
}

/* Returns where a frame lies. One that is ELSEWHERE has had its head copied. */
static place locate(walk *w, uintptr_t frame) {
    size_t head_size = inp_python.layout.frame_locals;
    if (frame % WORD != 0) return NOWHERE;
    if (frame < w->chunk || frame >= w->chunk_end) {
        if (is_on_c_stack(w, frame, head_size)) return C_STACK;
        if (is_running_generator(w, frame, 0)) return GENERATOR;
        if (!is_in_older_chunk(w, frame)) {
            if (is_running_generator(w, frame, 256)) return GENERATOR;
            return w->copied++ < MOST_COPIED_FRAMES &&
                           inprof_guarded_read(w->copy, frame, head_size)
                       ? ELSEWHERE
                       : NOWHERE;
        }
    }
    return frame >= w->chunk_start && frame + head_size <= w->ceiling ? DATA_STACK : NOWHERE;
}

/* Gives a word of the record of an entry into the interpreter, or returns false. */
static bool read_cframe(const walk *w, uintptr_t cframe, size_t offset, uintptr_t *word) {
    if (!cframe) return false;
    if (cframe != w->state + inp_python.layout.thread_root_cframe &&
        !is_on_c_stack(w, cframe, offset + WORD))
        return inprof_guarded_read(word, cframe + offset, WORD);
    *word = inp_word_in(w->from, cframe, offset);
    return true;
}

/* Returns whether the walk has met every frame on the data stack. */
static bool is_at_bottom(walk *w) {
    if (!w->chunk) return true;
    if (w->ceiling != w->chunk_start) return false;
    for (uintptr_t chunk = older_chunk(w, w->chunk); chunk; chunk = older_chunk(w, chunk))
        if (top_of_older(w, chunk) > bottom_of(w, chunk) || w->steps++ >= MOST_FRAMES) return false;
    return true;
}

#endif
