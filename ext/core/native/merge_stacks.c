#include "native/merge_stacks.h"

static const inp_location *location_of(const inp_merged_stack *merge, size_t index) {
    return inp_location_at(merge->walk->locations, merge->native[index].location);
}

static bool has_role(const inp_merged_stack *merge, size_t index, inp_module_role role) {
    const inp_module *module = location_of(merge, index)->module;
    return module && module->role == role;
}

static void put_location(inp_merged_stack *merge, uint32_t location) {
    inp_buffer_append(merge->out, &(inp_frame){.function = location}, sizeof(inp_frame));
}

static void put_native(inp_merged_stack *merge, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        put_location(merge, merge->native[i].location);
}

static void put_interpreted(inp_merged_stack *merge, size_t until) {
    if (until > merge->interpreted_count) until = merge->interpreted_count;
    if (until <= merge->written) return;
    inp_buffer_append(merge->out, merge->interpreted + merge->written,
                      (until - merge->written) * sizeof(inp_frame));
    merge->written = until;
}

/* A program that embeds the interpreter has frames above it. Further up may lie another greenlet's.
 */
static void put_embedder(inp_merged_stack *merge, size_t from) {
    while (from < merge->native_count && has_role(merge, from, INP_MODULE_RUNTIME))
        from++;
    for (; from < merge->native_count && has_role(merge, from, INP_MODULE_FOREIGN); from++)
        put_native(merge, from, from + 1);
}

/* Code without a name that the interpreter has called, through one stub at most, is its own JIT's:
 * the interpreted function itself. Where it is the leaf, that function then lacks a line. Other
 * such code has callers that the walk could only skip. */
static bool is_interpreters_jit(const inp_merged_stack *merge, size_t index,
                                const inp_entry_marker *marker) {
    if (merge->native[index].location != INP_LOCATION_JIT ||
        merge->written >= merge->interpreted_count ||
        (index == 0 && merge->interpreted[0].line != 0))
        return false;
    while (index < merge->native_count && merge->native[index].location == INP_LOCATION_JIT)
        index++;
    for (size_t last = index + 1;
         index <= last && index < merge->native_count && has_role(merge, index, INP_MODULE_RUNTIME);
         index++)
        if (marker->address < merge->native[index].stack_end) return true;
    return false;
}

/* Each entry into the interpreter has left an entry marker within the native frame that runs it. */
static void merge_by_stack(inp_merged_stack *merge, const inp_entry_marker *marker,
                           const inp_entry_marker *end) {
    size_t index = 0;
    for (; index < merge->native_count && marker < end; index++) {
        for (; marker < end && marker->address < merge->native[index].stack_end; marker++)
            put_interpreted(merge, marker->frames);
        if (!has_role(merge, index, INP_MODULE_RUNTIME) &&
            !(marker < end && is_interpreters_jit(merge, index, marker)))
            put_native(merge, index, index + 1);
    }
    if (marker < end) put_location(merge, INP_LOCATION_UNKNOWN);
    put_interpreted(merge, SIZE_MAX);
    if (end[-1].frames != INP_ALL_FRAMES) put_embedder(merge, index);
}

/* Native frames with no interpreted code between them. */
typedef struct run {
    size_t from, to;
    bool is_system_alone;
} run;

/* The interpreter's own JIT code is left out like the interpreter, unless it is the leaf. */
static bool is_in_run(const inp_merged_stack *merge, size_t index) {
    return location_of(merge, index)->module ? !has_role(merge, index, INP_MODULE_RUNTIME)
                                             : index == 0;
}

static bool begins_method(const inp_merged_stack *merge, size_t index) {
    const inp_stack_copy *copy = merge->walk->copy;
    for (size_t i = 0; i < copy->entry_marker_count; i++)
        if (inp_stack_copy_entry_markers(copy)[i].address == location_of(merge, index)->code.start)
            return true;
    return false;
}

/* A call such as rb_protect takes a frame or two to call back, and interpreted code takes more. */
static bool find_run(const inp_merged_stack *merge, size_t from, run *found) {
    enum { MOST_FRAMES_TO_CALL_BACK = 2 };
    while (from < merge->native_count && !is_in_run(merge, from))
        from++;
    *found = (run){from, from, true};
    for (size_t at = from; at < merge->native_count && at <= found->to + MOST_FRAMES_TO_CALL_BACK;
         at++) {
        if (!is_in_run(merge, at)) continue;
        if (at > found->to &&
            (!location_of(merge, found->to - 1)->module || begins_method(merge, found->to - 1)))
            break;
        found->to = at + 1;
        found->is_system_alone &= has_role(merge, at, INP_MODULE_SYSTEM);
    }
    return found->to > found->from;
}

static const inp_module *module_of_marker(const inp_merged_stack *merge,
                                          const inp_entry_marker *marker) {
    const inp_module *module = inp_loaded_file_at(&merge->walk->locations->files, marker->address,
                                                  merge->walk->generation);
    return module && module->role != INP_MODULE_RUNTIME ? module : NULL;
}

static const inp_entry_marker *marker_that_began(const inp_merged_stack *merge, const run *each,
                                                 const inp_entry_marker *marker,
                                                 const inp_entry_marker *end) {
    while (marker < end && marker->address != location_of(merge, each->to - 1)->code.start)
        marker++;
    return marker;
}

/* The entry marker of the nearest later run that has its own. */
static const inp_entry_marker *next_claimed(const inp_merged_stack *merge, run each,
                                            const inp_entry_marker *marker,
                                            const inp_entry_marker *end) {
    enum { MOST_RUNS_AHEAD = 4 };
    for (int ahead = 0; ahead < MOST_RUNS_AHEAD && find_run(merge, each.to, &each); ahead++) {
        const inp_entry_marker *claimed = marker_that_began(merge, &each, marker, end);
        if (claimed < end) return claimed;
    }
    return end;
}

/* Returns the marker of the method that a run belongs to, or `end`. A run that no method's function
 * began is code that a method has jumped to, or a callback. */
static const inp_entry_marker *find_owner(const inp_merged_stack *merge, const run *each,
                                          const inp_entry_marker **next,
                                          const inp_entry_marker *end) {
    const inp_entry_marker *owner = marker_that_began(merge, each, *next, end);
    if (owner == end) {
        const inp_entry_marker *claimed = next_claimed(merge, *each, *next, end);
        for (owner = *next; owner < claimed; owner++)
            if (module_of_marker(merge, owner) == location_of(merge, each->to - 1)->module) break;
        if (owner == claimed || (each->from == 0 && owner->frames > 0))
            return each->is_system_alone ? end : claimed;
    }
    *next = owner + 1;
    return owner;
}

/* Adds an unknown frame for each extension's method that a walk did not reach. If there was no
 * space for all entry markers, any method past the last may be one. */
static void mark_unreached(inp_merged_stack *merge, const inp_entry_marker *marker,
                           const inp_entry_marker *end) {
    for (; marker < end; marker++) {
        if (!module_of_marker(merge, marker)) continue;
        put_interpreted(merge, marker->frames);
        put_location(merge, INP_LOCATION_UNKNOWN);
    }
    if (merge->walk->copy->entry_marker_count < INP_MOST_ENTRY_MARKERS) return;
    put_interpreted(merge, end[-1].frames + 1);
    put_location(merge, INP_LOCATION_UNKNOWN);
}

/* Each method that is written in C has a marker with its function's address, which begins a run. */
static void merge_by_function(inp_merged_stack *merge, const inp_entry_marker *next,
                              const inp_entry_marker *end) {
    bool stops_at_unknown = merge->native_count == 0;
    for (run each = {0}; find_run(merge, each.to, &each);) {
        const inp_entry_marker *owner = find_owner(merge, &each, &next, end);
        if (each.from > 0 && owner == end) continue;
        if (each.from > 0) put_interpreted(merge, owner->frames);
        for (size_t i = each.from; i < each.to; i++)
            if (is_in_run(merge, i)) put_native(merge, i, i + 1);
        stops_at_unknown =
            each.to == merge->native_count && !merge->is_whole &&
            location_of(merge, each.to - 1)->module &&
            (owner == end || owner->address != location_of(merge, each.to - 1)->code.start);
    }
    if (stops_at_unknown)
        put_location(merge, INP_LOCATION_UNKNOWN);
    else if (!merge->is_whole)
        mark_unreached(merge, next, end);
    put_interpreted(merge, SIZE_MAX);
}

void inp_merge_stacks(inp_merged_stack *merge) {
    const inp_entry_marker *markers = inp_stack_copy_entry_markers(merge->walk->copy);
    const inp_entry_marker *end = markers + merge->walk->copy->entry_marker_count;
    if (merge->interpreted_count == 0) {
        put_native(merge, 0, merge->native_count);
        if (!merge->is_whole) put_location(merge, INP_LOCATION_UNKNOWN);
    } else if (markers < end && !markers->is_function) {
        merge_by_stack(merge, markers, end);
    } else {
        merge_by_function(merge, markers, end);
    }
}
