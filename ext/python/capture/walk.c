/* Follows a thread's chain of frames. A stale link may point to good memory, so the chain must also
 * agree with the data stack: go down it without overlap, and end at its bottom. */
#include "capture/walk.h"

#include "capture/frame_places.h"
#include "capture/jit.h"
#include "capture/lines.h"
#include "capture/naming.h"
#include "capture/scratch.h"

enum { CODE_UNIT = 2, OWNED_BY_THREAD = 0, OWNED_BY_GENERATOR = 1, FIRST_MARKER_OWNER = 3 };

/* On the way to the deepest calls, a frame of its own would take more than its share of the
 * caller's. */
#define IN_THE_CALLERS_FRAME __attribute__((always_inline)) inline

/* Before 3.13 an entry into the interpreter publishes its record before filling it in, and greenlet
 * overwrites it before it publishes another. Whatever the record held is believed only if the frame
 * below the entry is the one that the outer record has. Any zero would pass for no frame, so that
 * record must also be the thread's root, or a greenlet's, which points to it. */
static bool agrees_with_cframe(walk *w, uintptr_t below_entry) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t cframe = w->cframe, root = w->state + layout->thread_root_cframe, outer, word;
    w->cframe = 0;
    if (!cframe) return true;
    if (cframe == root) return !below_entry;
    return read_cframe(w, cframe, layout->cframe_previous, &outer) &&
           read_cframe(w, outer, layout->cframe_frame, &word) && word == below_entry &&
           (below_entry || outer == root ||
            (read_cframe(w, outer, layout->cframe_previous, &word) && word == root));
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

/* The JIT runs a frame that it has pushed as if that were still at its start. The code that CPython
 * puts below __init__ never starts. */
static bool is_complete(const walk *w, uintptr_t head, const inp_code_facts *facts, int64_t unit) {
    return unit >= facts->first_started ||
           inp_byte_in(w->from, head, inp_python.layout.frame_owner) == OWNED_BY_GENERATOR ||
           (w->is_in_jit && (uint32_t)facts->first_started < facts->length);
}

static uintptr_t code_of(const walk *w, uintptr_t head) {
    return inp_code_of(w->from, head);
}

/* The address of some globals says nothing of their module, since it may have been used before. */
INP_OFF_THE_CALLERS_STACK static bool
is_cached_by_module(walk *w, uintptr_t code, uintptr_t globals, inp_code_facts *facts) {
    if (!inp_code_cache_is_by_module(w->from, code)) return false;
    known_module *known = w->modules;
    while (known < w->modules + KNOWN_MODULES && known->globals != globals)
        known++;
    if (known == w->modules + KNOWN_MODULES) {
        known = &w->modules[w->module_count++ % KNOWN_MODULES];
        *known = (known_module){globals, w->from ? inp_naming_variant(w->capture, globals)
                                                 : inp_naming_settled_variant(w->capture, globals)};
    }
    w->last_module = (uint32_t)(known - w->modules);
    return known->variant && is_cached(w, code, known->variant, facts);
}

/* The globals of an incomplete frame may never be set, as in the one that CPython puts below
 * __init__. Its code is kept under none. */
static IN_THE_CALLERS_FRAME bool learn(walk *w, uintptr_t head, inp_code_facts *facts,
                                       int64_t *unit) {
    uintptr_t code = code_of(w, head),
              globals = inp_word_in(w->from, head, inp_python.layout.frame_globals);
    if (is_cached(w, code, globals, facts) ||
        is_cached(w, code, inp_variant_of_function(w->from, head), facts) ||
        is_cached_by_module(w, code, globals, facts))
        return find_unit(w, head, code, facts, unit);
    if (is_cached(w, code, 0, facts) && find_unit(w, head, code, facts, unit) &&
        !is_complete(w, head, facts, *unit))
        return true;
    if (!inp_code_measure(code, facts) || !find_unit(w, head, code, facts, unit)) return false;
    if (!is_complete(w, head, facts, *unit)) globals = 0;
    if (w->may_define) inp_naming_define(w->capture, w->from, head, globals, facts);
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

static IN_THE_CALLERS_FRAME bool visit(walk *w, uintptr_t frame, uintptr_t head, place where) {
    inp_code_facts facts;
    int64_t unit;
    /* A greenlet that has ended has no data stack, so the calls would be the next one's. */
    if (!w->chunk && inp_byte_in(w->from, head, inp_python.layout.frame_owner) == OWNED_BY_THREAD)
        return false;
    if (!learn(w, head, &facts, &unit)) return false;
    w->has_started_frame |= unit > facts.first_started;
    if (where == DATA_STACK &&
        !fits_data_stack(w, frame, facts.frame_size, unit <= facts.first_started))
        return false;
    bool is_shown = is_complete(w, head, &facts, unit);
    bool has_line = facts.name && unit >= 0 && !w->is_in_jit;
    w->is_in_jit = false;
    if (!is_shown) return true;
    uint32_t line =
        has_line ? inp_line_of(w->capture, w->from, head, code_of(w, head), &facts, (uint32_t)unit)
                 : 0;
    inprof_capture_frame(w->capture, facts.name, line);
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
    bool may_define = w->may_define, is_in_jit = w->is_in_jit;
    w->is_in_jit = false;
    w->may_define = false; /* these frames are not yet known to be alive */
    for (uintptr_t frame = w->chunk_start;
         frame + inp_python.layout.frame_locals <= w->ceiling && w->steps++ < MOST_FRAMES &&
         learn(w, frame, &facts, &unit);
         frame += facts.frame_size)
        if (frame + facts.frame_size == w->ceiling) last = frame;
    w->may_define = may_define;
    w->is_in_jit = is_in_jit;
    w->lacks_names = false;
    return last;
}

/* Locating a frame that is elsewhere does not move the walk on. Any other ends it. */
static bool has_just_yielded(walk *w, uintptr_t frame) {
    const inp_layout *layout = &inp_python.layout;
    return frame && locate(w, frame) == ELSEWHERE &&
           inp_byte_at((uintptr_t)w->copy, layout->frame_owner) == OWNED_BY_GENERATOR &&
           !inp_word_at((uintptr_t)w->copy, layout->frame_previous);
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
    if (!w->first_entry) w->first_entry = frame;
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
INP_OFF_THE_CALLERS_STACK static uintptr_t follow_plain_calls(walk *w, uintptr_t frame) {
    const inp_layout layout = inp_python.layout;
    const uintptr_t floor = w->chunk_start, collector_frame = w->collector_frame;
    const inprof_name oldest_name = w->oldest_name;
    const known_module module = w->modules[w->last_module];
    uintptr_t ceiling = w->ceiling;
    inp_code_facts facts;
    int64_t unit;
    while (frame % WORD == 0 && frame >= floor && frame < ceiling &&
           frame + layout.frame_locals <= ceiling && frame != collector_frame &&
           inp_byte_at(frame, layout.frame_owner) == OWNED_BY_THREAD &&
           !(layout.frame_is_entry && inp_byte_at(frame, layout.frame_is_entry))) {
        uintptr_t code = inp_word_at(frame, layout.frame_code) & ~(uintptr_t)INP_TAG_BITS;
        uintptr_t globals = inp_word_at(frame, layout.frame_globals);
        uintptr_t variant = globals == module.globals && module.variant ? module.variant : globals;
        if (!inp_code_cache_find(NULL, code, variant, &facts) || facts.name < oldest_name ||
            frame + facts.frame_size > ceiling ||
            !unit_within(inp_word_at(frame, layout.frame_instruction),
                         code + layout.code_instructions, facts.length, &unit) ||
            unit <= facts.first_started)
            break;
        inprof_capture_frame(w->capture, facts.name,
                             inp_line_of(w->capture, NULL, frame, code, &facts, (uint32_t)unit));
        ceiling = frame;
        frame = inp_word_at(frame, layout.frame_previous);
    }
    w->has_started_call |= ceiling != w->ceiling;
    w->ceiling = ceiling;
    return frame;
}

/* From 3.12 every chain ends in an entry, until greenlet unlinks those to switch away. */
static bool is_switched_out(const walk *w, bool ends_in_entry) {
    return !ends_in_entry && w->has_started_call && !inp_python.layout.frame_is_entry &&
           inp_python.greenlet_end;
}

static inp_chain follow_chain(walk *w) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t base =
        layout->thread_base_frame ? inp_word_in(w->from, w->state, layout->thread_base_frame) : 0;
    uintptr_t frame;
    bool is_empty = true, ends_in_entry = false;
    if (!find_top_frame(w, &frame)) return INP_CHAIN_BROKEN;
    w->entry = w->cframe;
    while (frame && frame != base) {
        place where = locate(w, frame);
        if (where == NOWHERE || w->steps++ >= MOST_FRAMES) return INP_CHAIN_BROKEN;
        if (frame == w->collector_frame) mark_collection(w->capture);
        uintptr_t head = where == ELSEWHERE && !w->from ? (uintptr_t)w->copy : frame;
        uintptr_t previous = inp_word_in(w->from, head, layout->frame_previous);
        bool is_entry = inp_byte_in(w->from, head, layout->frame_owner) >= FIRST_MARKER_OWNER;
        if (!is_entry) {
            if (!visit(w, frame, head, where)) return INP_CHAIN_BROKEN;
            is_empty = false;
            /* throw() links a delegating generator without an entry, and leaves its flag set. */
            is_entry = layout->frame_is_entry && where != ELSEWHERE &&
                       inp_byte_in(w->from, head, layout->frame_is_entry);
        }
        if (is_entry && !agrees_with_cframe(w, previous)) return INP_CHAIN_BROKEN;
        if (is_entry) note_entry(w, frame);
        frame = previous;
        if (!w->from && w->has_started_frame && !w->must_touch)
            frame = follow_plain_calls(w, frame);
        ends_in_entry = is_entry && frame == previous;
    }
    if (!is_at_bottom(w) && !has_only_unlinked_root_left(w, is_empty)) return INP_CHAIN_BROKEN;
    if (is_switched_out(w, ends_in_entry)) return INP_CHAIN_SWITCHED_OUT;
    return agrees_with_cframe(w, 0) ? INP_CHAIN_WHOLE : INP_CHAIN_BROKEN;
}

typedef struct outcome {
    inp_chain chain;
    bool lacks_names;
    uintptr_t first_entry;
} outcome;

static walk *begin_walk(inprof_capture *capture) {
    _Static_assert(sizeof(walk) <= sizeof inp_scratch_of(capture)->walk, "it must fit");
    walk *w = memset(inp_scratch_of(capture)->walk, 0, offsetof(walk, copy));
    w->capture = capture;
    w->oldest_name = inprof_capture_oldest_name(capture);
    return w;
}

static outcome walk_once(inprof_capture *capture, inp_copies *from, uintptr_t state, start at,
                         bool may_define, bool is_in_jit) {
    const inp_layout *layout = &inp_python.layout;
    walk *w = begin_walk(capture);
    w->from = from;
    w->state = state;
    w->c_stack = inprof_capture_stack(capture);
    w->start = at;
    w->may_define = may_define;
    w->is_in_jit = is_in_jit;
    w->exc_info = inp_word_in(from, state, layout->thread_exc_info);
    w->collector_frame = inp_python.collector == state ? inp_python.collector_frame : 0;
    w->must_touch = at != CURRENT;
    uintptr_t chunk = inp_word_in(from, state, layout->thread_chunk);
    if (chunk) enter_chunk(w, chunk, inp_word_in(from, state, layout->thread_top));
    inprof_capture_forget_frames(capture);
    inp_chain chain = follow_chain(w);
    return (outcome){chain, w->lacks_names, w->first_entry};
}

inp_chain inp_walk(inprof_capture *capture, inp_copies *from, uintptr_t thread_state) {
    /* A thread that is blocked is within a call, for which the JIT has noted its instruction. */
    bool is_in_jit = !from && inp_jit_has_executor(thread_state);
    for (start at = CURRENT; at <= CONSUMING_CALL; at++) {
        if (at == CALLER && !inp_python.layout.thread_cframe) continue;
        outcome last = walk_once(capture, from, thread_state, at, false, is_in_jit);
        if (last.chain == INP_CHAIN_BROKEN) continue;
        if (last.chain != INP_CHAIN_WHOLE) return last.chain;
        if (!from &&
            inp_jit_is_called_from(thread_state, last.first_entry, inprof_capture_stack(capture)))
            is_in_jit = true;
        else if (!last.lacks_names)
            return last.chain;
        /* Only a whole chain proves that its code objects are alive, and so may be remembered. */
        last = walk_once(capture, from, thread_state, at, true, is_in_jit);
        return last.lacks_names ? INP_CHAIN_BROKEN : last.chain;
    }
    return INP_CHAIN_BROKEN;
}

bool inp_walk_suspended(inprof_capture *capture, uintptr_t generator) {
    uintptr_t frame = generator + inp_python.layout.generator_frame;
    walk *w = begin_walk(capture);
    w->may_define = true;
    visit(w, frame, frame, GENERATOR);
    return !w->lacks_names;
}
