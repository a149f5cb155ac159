/* The signal may come between any two instructions, while links are stale or not yet written. So no
 * pointer is followed until it is known to lie in one of the places where frames live:
 *
 *   - the thread's data stack, a list of chunks in which calls lie one above the other;
 *   - a running generator, each of which is also on the thread's list of exception states;
 *   - the C stack, which holds a marker for each entry into the interpreter.
 *
 * Any other is read by a copy that cannot fault. A stale link may point to good memory too, so the
 * chain must also agree with the data stack: go down it without overlap, and end at its bottom. */
#include "capture/walk.h"

#include "capture/code.h"
#include "capture/interpreter.h"

enum {
    WORD = sizeof(uintptr_t),
    CODE_UNIT = 2,
    REFERENCE_TAG_BITS = 3,
    LARGEST_FRAME_HEAD = 96,
    MOST_FRAMES = 1 << 22,
    MOST_COPIED_FRAMES = 4096,
    OWNED_BY_THREAD = 0,
    OWNED_BY_GENERATOR = 1,
    FIRST_MARKER_OWNER = 3
};

/* The handler may have little stack, and an inlined function's share would be held throughout. */
#define OFF_THE_CALLERS_STACK __attribute__((noinline))

typedef enum place { NOWHERE, DATA_STACK, GENERATOR, C_STACK, ELSEWHERE } place;

/* Where a walk begins. Each is tried if those before it give no whole chain. */
typedef enum start {
    CURRENT,
    /* An entry into the interpreter that is not filled in has run nothing yet. */
    CALLER,
    /* A generator that yields may be unlinked while it is still the current frame. It has returned
     * to the innermost running generator, or else to the last frame on the data stack. */
    CONSUMING_GENERATOR,
    CONSUMING_CALL
} start;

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
    uintptr_t entry;  /* before 3.12, the record of the entry that the next frames run in */
    uintptr_t cframe; /* the innermost, until the chain has been checked against it */
    uintptr_t collector_frame; /* the one that set off a collection under way, or 0 */
    uint32_t steps;
    uint32_t copied;
    start start;
    bool may_define; /* an earlier walk has found the chain whole */
    bool has_started_frame;
    bool has_started_call; /* one on the data stack */
    bool must_touch;       /* the frames so far are being pushed, so their links may be stale */
    bool lacks_names;
    char copy[LARGEST_FRAME_HEAD];
} walk;

static uintptr_t older_chunk(const walk *w, uintptr_t chunk) {
    return inp_word_in(w->from, chunk, 0);
}

/* The first word of the oldest chunk is never used. */
static uintptr_t bottom_of(const walk *w, uintptr_t chunk) {
    return chunk + inp_python.layout.chunk_data + (older_chunk(w, chunk) ? 0 : WORD);
}

static uintptr_t top_of_older(const walk *w, uintptr_t chunk) {
    const inp_layout *layout = &inp_python.layout;
    return chunk + layout->chunk_data + inp_word_in(w->from, chunk, layout->chunk_top) * WORD;
}

static void enter_chunk(walk *w, uintptr_t chunk, uintptr_t top) {
    w->chunk = chunk;
    w->chunk_start = bottom_of(w, chunk);
    w->chunk_end = chunk + inp_word_in(w->from, chunk, inp_python.layout.chunk_size);
    /* While a chunk is pushed or popped, the thread's top still lies in another. */
    w->ceiling = top >= w->chunk_start && top <= w->chunk_end ? top : w->chunk_end;
}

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

/* Generators that are not CPython's own, such as Cython's, are on the list but have no frame. */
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

static bool is_on_c_stack(const walk *w, uintptr_t address, size_t size) {
    return address >= w->c_stack.start && address < w->c_stack.end &&
           size <= w->c_stack.end - address;
}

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

static bool read_cframe(const walk *w, uintptr_t cframe, size_t offset, uintptr_t *word) {
    if (!cframe) return false;
    if (cframe != w->state + inp_python.layout.thread_root_cframe &&
        !is_on_c_stack(w, cframe, offset + WORD))
        return inprof_guarded_read(word, cframe + offset, WORD);
    *word = inp_word_in(w->from, cframe, offset);
    return true;
}

/* Before 3.13 an entry into the interpreter publishes its record before filling it in. Whatever the
 * record held is believed only if the frame below the entry is the one that the outer record has.
 */
static bool agrees_with_cframe(walk *w, uintptr_t below_entry) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t cframe = w->cframe, outer, outer_frame = 0;
    w->cframe = 0;
    return !cframe || (read_cframe(w, cframe, layout->cframe_previous, &outer) &&
                       (!outer || read_cframe(w, outer, layout->cframe_frame, &outer_frame)) &&
                       outer_frame == below_entry);
}

/* A frame that has not begun may point one unit before its code. */
static bool unit_within(uintptr_t instruction, uintptr_t bytecode, uint32_t length, int64_t *unit) {
    *unit = (int64_t)(instruction - bytecode) / CODE_UNIT;
    return *unit >= -1 && *unit <= length;
}

static bool find_unit(const walk *w, uintptr_t head, uintptr_t code, const inp_code_facts *facts,
                      int64_t *unit) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t instruction = inp_word_in(w->from, head, layout->frame_instruction);
    if (unit_within(instruction, code + layout->code_instructions, facts->length, unit))
        return true;
    if (!layout->code_copies) return false;

    /* Without the GIL, each thread runs its own copy of the bytecode. */
    uintptr_t copies = inp_word_in(w->from, code, layout->code_copies);
    size_t index = (uint32_t)inp_int_in(w->from, head, layout->frame_copy_index);
    if (!copies || index >= inp_word_in(w->from, copies, 0) ||
        !unit_within(instruction,
                     inp_word_in(w->from, copies, layout->copies_entries + index * WORD),
                     facts->length, unit))
        *unit = facts->length; /* it is moving to another copy just now: no line */
    return true;
}

static bool is_cached(const walk *w, uintptr_t code, uintptr_t globals, inp_code_facts *facts) {
    return inp_code_cache_find(w->from, code, globals, facts) && facts->name >= w->oldest_name;
}

static bool is_complete(const walk *w, uintptr_t head, const inp_code_facts *facts, int64_t unit) {
    return unit >= facts->first_started ||
           inp_byte_in(w->from, head, inp_python.layout.frame_owner) == OWNED_BY_GENERATOR;
}

static uintptr_t code_of(const walk *w, uintptr_t head) {
    return inp_word_in(w->from, head, inp_python.layout.frame_code) &
           ~(uintptr_t)REFERENCE_TAG_BITS;
}

/* The globals of an incomplete frame may never be set, as in the one that CPython puts below
 * __init__. Its code is kept under none. */
static bool learn(walk *w, uintptr_t head, inp_code_facts *facts, int64_t *unit) {
    uintptr_t code = code_of(w, head),
              globals = inp_word_in(w->from, head, inp_python.layout.frame_globals);
    if (is_cached(w, code, globals, facts)) return find_unit(w, head, code, facts, unit);
    if (is_cached(w, code, 0, facts) && find_unit(w, head, code, facts, unit) &&
        !is_complete(w, head, facts, *unit))
        return true;
    if (!inp_code_measure(code, facts) || !find_unit(w, head, code, facts, unit)) return false;
    if (!is_complete(w, head, facts, *unit)) globals = 0;
    if (w->may_define) facts->name = inp_code_define(w->capture, w->from, code, globals);
    if (facts->name) inp_code_cache_add(w->from, code, globals, facts);
    w->lacks_names |= !facts->name;
    return true;
}

/* Whether all that lies between `end` and the ceiling is a frame that has not yet run. */
static bool only_callee_is_above(const walk *w, uintptr_t end) {
    inp_code_facts facts;
    int64_t unit;
    return end + inp_python.layout.frame_locals <= w->ceiling &&
           inp_code_measure(code_of(w, end), &facts) && end + facts.frame_size == w->ceiling &&
           find_unit(w, end, code_of(w, end), &facts, &unit) && unit < facts.first_started;
}

static bool fits_data_stack(walk *w, uintptr_t frame, uint32_t size, bool is_being_pushed) {
    uintptr_t end = frame + size;
    if (end > w->ceiling) return false;
    if (w->must_touch && end != w->ceiling && !(w->start == CALLER && only_callee_is_above(w, end)))
        return false;
    w->ceiling = frame;
    w->has_started_call |= !is_being_pushed;
    w->must_touch = is_being_pushed && !w->has_started_frame;
    return true;
}

static bool visit(walk *w, uintptr_t frame, uintptr_t head, place where) {
    inp_code_facts facts;
    int64_t unit;
    if (!learn(w, head, &facts, &unit)) return false;
    w->has_started_frame |= unit > facts.first_started;
    if (where == DATA_STACK &&
        !fits_data_stack(w, frame, facts.frame_size, unit <= facts.first_started))
        return false;
    if (!is_complete(w, head, &facts, unit)) return true;
    bool has_line = facts.name && unit >= 0;
    inprof_capture_frame(
        w->capture, facts.name,
        has_line ? inp_code_line(w->from, code_of(w, head), facts.name, (uint32_t)unit) : 0);
    return true;
}

static bool is_at_bottom(walk *w) {
    if (!w->chunk) return true;
    if (w->ceiling != w->chunk_start) return false;
    for (uintptr_t chunk = older_chunk(w, w->chunk); chunk; chunk = older_chunk(w, chunk))
        if (top_of_older(w, chunk) > bottom_of(w, chunk) || w->steps++ >= MOST_FRAMES) return false;
    return true;
}

/* The first frame of a thread or greenlet is on the data stack before it is linked, and while it is
 * cleared, which may take long and run destructors. A chain that is cut looks the same, but only
 * while none of its frames on the data stack has run. */
static bool has_only_unlinked_root_left(walk *w, bool is_empty) {
    inp_code_facts facts;
    uintptr_t root = w->chunk_start;
    if (!((is_empty && w->start == CURRENT) || w->has_started_call) ||
        root + inp_python.layout.frame_locals > w->ceiling ||
        !inp_code_measure(code_of(w, root), &facts) || root + facts.frame_size != w->ceiling)
        return false;
    w->ceiling = root;
    return is_at_bottom(w);
}

/* 0 if the chunk does not end with a whole frame. */
static uintptr_t last_frame_in_chunk(walk *w) {
    inp_code_facts facts;
    int64_t unit;
    uintptr_t last = 0;
    bool may_define = w->may_define;
    w->may_define = false; /* these frames are not yet known to be alive */
    for (uintptr_t frame = w->chunk_start;
         frame + inp_python.layout.frame_locals <= w->ceiling && w->steps++ < MOST_FRAMES &&
         learn(w, frame, &facts, &unit);
         frame += facts.frame_size)
        if (frame + facts.frame_size == w->ceiling) last = frame;
    w->may_define = may_define;
    w->lacks_names = false;
    return last;
}

OFF_THE_CALLERS_STACK static bool has_just_yielded(walk *w, uintptr_t frame) {
    const inp_layout *layout = &inp_python.layout;
    walk trial = *w;
    return frame && locate(&trial, frame) == ELSEWHERE &&
           inp_byte_at((uintptr_t)trial.copy, layout->frame_owner) == OWNED_BY_GENERATOR &&
           !inp_word_at((uintptr_t)trial.copy, layout->frame_previous);
}

static bool find_top_frame(walk *w, uintptr_t *frame) {
    const inp_layout *layout = &inp_python.layout;
    if (layout->thread_cframe) {
        w->cframe = inp_word_in(w->from, w->state, layout->thread_cframe);
        if (w->start == CALLER && !read_cframe(w, w->cframe, layout->cframe_previous, &w->cframe))
            return false;
        if (!read_cframe(w, w->cframe, layout->cframe_frame, frame)) return false;
    } else {
        *frame = inp_word_in(w->from, w->state, layout->thread_frame);
    }
    if (w->start != CONSUMING_GENERATOR && w->start != CONSUMING_CALL) return true;
    if (!has_just_yielded(w, *frame)) return false;
    if (w->start == CONSUMING_CALL) return (*frame = last_frame_in_chunk(w)) != 0;
    *frame = w->exc_info + layout->exc_info_to_frame;
    return inp_word_in(w->from, w->exc_info, layout->exc_info_previous) != 0;
}

/* From 3.12 an entry is itself a frame on the C stack. */
static void note_entry(walk *w, uintptr_t frame) {
    const inp_layout *layout = &inp_python.layout;
    if (!inprof_capture_is_native(w->capture)) return;
    inprof_capture_entry(w->capture, layout->frame_is_entry ? w->entry : frame);
    if (layout->frame_is_entry && !read_cframe(w, w->entry, layout->cframe_previous, &w->entry))
        w->entry = 0;
}

static void mark_collection(inprof_capture *capture) {
    static inprof_marker marker = INPROF_MARKER("(garbage collection)");
    inprof_capture_marker(capture, &marker);
}

/* Most frames are calls under way, of known code, further down the same chunk. For a run of those,
 * this makes the checks of locate and visit from registers. It returns the first other frame. */
OFF_THE_CALLERS_STACK static uintptr_t follow_plain_calls(walk *w, uintptr_t frame) {
    const inp_layout layout = inp_python.layout;
    const uintptr_t floor = w->chunk_start, collector_frame = w->collector_frame;
    const inprof_name oldest_name = w->oldest_name;
    uintptr_t ceiling = w->ceiling;
    inp_code_facts facts;
    int64_t unit;
    while (frame % WORD == 0 && frame >= floor && frame < ceiling &&
           frame + layout.frame_locals <= ceiling && frame != collector_frame &&
           inp_byte_at(frame, layout.frame_owner) == OWNED_BY_THREAD &&
           !(layout.frame_is_entry && inp_byte_at(frame, layout.frame_is_entry))) {
        uintptr_t code = inp_word_at(frame, layout.frame_code) & ~(uintptr_t)REFERENCE_TAG_BITS;
        if (!inp_code_cache_find(NULL, code, inp_word_at(frame, layout.frame_globals), &facts) ||
            facts.name < oldest_name || frame + facts.frame_size > ceiling ||
            !unit_within(inp_word_at(frame, layout.frame_instruction),
                         code + layout.code_instructions, facts.length, &unit) ||
            unit <= facts.first_started)
            break;
        inprof_capture_frame(w->capture, facts.name,
                             inp_code_line(NULL, code, facts.name, (uint32_t)unit));
        ceiling = frame;
        frame = inp_word_at(frame, layout.frame_previous);
    }
    w->has_started_call |= ceiling != w->ceiling;
    w->ceiling = ceiling;
    return frame;
}

static bool follow_chain(walk *w) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t base =
        layout->thread_base_frame ? inp_word_in(w->from, w->state, layout->thread_base_frame) : 0;
    uintptr_t frame;
    bool is_empty = true;
    if (!find_top_frame(w, &frame)) return false;
    w->entry = w->cframe;
    while (frame && frame != base) {
        place where = locate(w, frame);
        if (where == NOWHERE || w->steps++ >= MOST_FRAMES) return false;
        if (frame == w->collector_frame) mark_collection(w->capture);
        uintptr_t head = where == ELSEWHERE && !w->from ? (uintptr_t)w->copy : frame;
        uintptr_t previous = inp_word_in(w->from, head, layout->frame_previous);
        bool is_entry = inp_byte_in(w->from, head, layout->frame_owner) >= FIRST_MARKER_OWNER;
        if (!is_entry) {
            if (!visit(w, frame, head, where)) return false;
            is_empty = false;
            /* throw() links a delegating generator without an entry, and leaves its flag set. */
            is_entry = layout->frame_is_entry && where != ELSEWHERE &&
                       inp_byte_in(w->from, head, layout->frame_is_entry);
        }
        if (is_entry && !agrees_with_cframe(w, previous)) return false;
        if (is_entry) note_entry(w, frame);
        frame = previous;
        if (!w->from && w->has_started_frame && !w->must_touch)
            frame = follow_plain_calls(w, frame);
    }
    return agrees_with_cframe(w, 0) &&
           (is_at_bottom(w) || has_only_unlinked_root_left(w, is_empty));
}

typedef enum outcome { BROKEN, UNNAMED, WHOLE } outcome;

static outcome walk_once(inprof_capture *capture, inp_copies *from, uintptr_t state, start at,
                         bool may_define) {
    const inp_layout *layout = &inp_python.layout;
    walk w = {.capture = capture,
              .from = from,
              .state = state,
              .oldest_name = inprof_capture_oldest_name(capture),
              .c_stack = inprof_capture_stack(capture),
              .start = at,
              .may_define = may_define,
              .exc_info = inp_word_in(from, state, layout->thread_exc_info),
              .collector_frame = inp_python.collector == state ? inp_python.collector_frame : 0,
              .must_touch = at != CURRENT};
    uintptr_t chunk = inp_word_in(from, state, layout->thread_chunk);
    if (chunk) enter_chunk(&w, chunk, inp_word_in(from, state, layout->thread_top));
    inprof_capture_forget_frames(capture);
    return !follow_chain(&w) ? BROKEN : w.lacks_names ? UNNAMED : WHOLE;
}

bool inp_walk(inprof_capture *capture, inp_copies *from, uintptr_t thread_state) {
    for (start at = CURRENT; at <= CONSUMING_CALL; at++) {
        if (at == CALLER && !inp_python.layout.thread_cframe) continue;
        outcome first = walk_once(capture, from, thread_state, at, false);
        /* Only a whole chain proves that its code objects are alive, and so may be remembered. */
        if (first != BROKEN)
            return first == WHOLE || walk_once(capture, from, thread_state, at, true) != BROKEN;
    }
    return false;
}

void inp_walk_suspended(inprof_capture *capture, uintptr_t generator) {
    uintptr_t frame = generator + inp_python.layout.generator_frame;
    walk w = {
        .capture = capture, .oldest_name = inprof_capture_oldest_name(capture), .may_define = true};
    visit(&w, frame, frame, GENERATOR);
}
