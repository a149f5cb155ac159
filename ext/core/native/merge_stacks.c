#include "native/merge_stacks.h"

static const inp_place *place_of(const inp_merged_stack *weave, size_t index) {
    return inp_place_at(weave->walk->places, weave->native[index].place);
}

static bool has_role(const inp_merged_stack *weave, size_t index, inp_module_role role) {
    const inp_module *module = place_of(weave, index)->module;
    return module && module->role == role;
}

static void put_place(inp_merged_stack *weave, uint32_t place) {
    inp_buffer_append(weave->out, &(inp_frame){.function = place}, sizeof(inp_frame));
}

static void put_native(inp_merged_stack *weave, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        put_place(weave, weave->native[i].place);
}

static void put_interpreted(inp_merged_stack *weave, size_t until) {
    if (until > weave->interpreted_count) until = weave->interpreted_count;
    if (until <= weave->written) return;
    inp_buffer_append(weave->out, weave->interpreted + weave->written,
                      (until - weave->written) * sizeof(inp_frame));
    weave->written = until;
}

/* A program that embeds the interpreter has frames above it. Further up may lie another greenlet's.
 */
static void put_host(inp_merged_stack *weave, size_t from) {
    while (from < weave->native_count && has_role(weave, from, INP_MODULE_PLUMBING))
        from++;
    for (; from < weave->native_count && has_role(weave, from, INP_MODULE_FOREIGN); from++)
        put_native(weave, from, from + 1);
}

/* Code without a name that the interpreter has called, through one stub at most, is its own JIT's:
 * the interpreted function itself. Where it is the leaf, that function then lacks a line. Other
 * such code has callers that the walk could only skip. */
static bool is_interpreters_jit(const inp_merged_stack *weave, size_t index,
                                const inp_entry_marker *entry_marker) {
    if (weave->native[index].place != INP_PLACE_JIT || weave->written >= weave->interpreted_count ||
        (index == 0 && weave->interpreted[0].line != 0))
        return false;
    while (index < weave->native_count && weave->native[index].place == INP_PLACE_JIT)
        index++;
    for (size_t last = index + 1; index <= last && index < weave->native_count &&
                                  has_role(weave, index, INP_MODULE_PLUMBING);
         index++)
        if (entry_marker->address < weave->native[index].stack_end) return true;
    return false;
}

/* Each entry into the interpreter has left a mark within the native frame that runs it. */
static void weave_by_stack(inp_merged_stack *weave, const inp_entry_marker *entry_marker,
                           const inp_entry_marker *end) {
    size_t index = 0;
    for (; index < weave->native_count && entry_marker < end; index++) {
        for (; entry_marker < end && entry_marker->address < weave->native[index].stack_end;
             entry_marker++)
            put_interpreted(weave, entry_marker->frames);
        if (!has_role(weave, index, INP_MODULE_PLUMBING) &&
            !(entry_marker < end && is_interpreters_jit(weave, index, entry_marker)))
            put_native(weave, index, index + 1);
    }
    if (entry_marker < end) put_place(weave, INP_PLACE_UNKNOWN);
    put_interpreted(weave, SIZE_MAX);
    if (end[-1].frames != INP_ALL_FRAMES) put_host(weave, index);
}

/* Native frames with no interpreted code between them. */
typedef struct run {
    size_t from, to;
    bool is_system_alone;
} run;

/* The interpreter's own JIT is plumbing, except where it is what runs. */
static bool is_in_run(const inp_merged_stack *weave, size_t index) {
    return place_of(weave, index)->module ? !has_role(weave, index, INP_MODULE_PLUMBING)
                                          : index == 0;
}

static bool begins_method(const inp_merged_stack *weave, size_t index) {
    const inp_stack_copy *copy = weave->walk->copy;
    for (size_t i = 0; i < copy->entry_marker_count; i++)
        if (inp_stack_copy_entry_markers(copy)[i].address == place_of(weave, index)->code.start)
            return true;
    return false;
}

/* A call such as rb_protect takes a frame or two to call back, and interpreted code takes more. */
static bool find_run(const inp_merged_stack *weave, size_t from, run *found) {
    enum { MOST_FRAMES_TO_CALL_BACK = 2 };
    while (from < weave->native_count && !is_in_run(weave, from))
        from++;
    *found = (run){from, from, true};
    for (size_t at = from; at < weave->native_count && at <= found->to + MOST_FRAMES_TO_CALL_BACK;
         at++) {
        if (!is_in_run(weave, at)) continue;
        if (at > found->to &&
            (!place_of(weave, found->to - 1)->module || begins_method(weave, found->to - 1)))
            break;
        found->to = at + 1;
        found->is_system_alone &= has_role(weave, at, INP_MODULE_SYSTEM);
    }
    return found->to > found->from;
}

static const inp_module *module_of_entry_marker(const inp_merged_stack *weave,
                                                const inp_entry_marker *entry_marker) {
    const inp_module *module =
        inp_loaded_file_at(&weave->walk->places->files, entry_marker->address, weave->walk->era);
    return module && module->role != INP_MODULE_PLUMBING ? module : NULL;
}

static const inp_entry_marker *entry_marker_that_began(const inp_merged_stack *weave,
                                                       const run *each,
                                                       const inp_entry_marker *entry_marker,
                                                       const inp_entry_marker *end) {
    while (entry_marker < end && entry_marker->address != place_of(weave, each->to - 1)->code.start)
        entry_marker++;
    return entry_marker;
}

/* The entry marker of the nearest later run that has its own. */
static const inp_entry_marker *next_claimed(const inp_merged_stack *weave, run each,
                                            const inp_entry_marker *entry_marker,
                                            const inp_entry_marker *end) {
    enum { MOST_RUNS_AHEAD = 4 };
    for (int ahead = 0; ahead < MOST_RUNS_AHEAD && find_run(weave, each.to, &each); ahead++) {
        const inp_entry_marker *claimed = entry_marker_that_began(weave, &each, entry_marker, end);
        if (claimed < end) return claimed;
    }
    return end;
}

/* A run that no method's function began is what one has jumped to, or has had called back. */
static const inp_entry_marker *find_owner(const inp_merged_stack *weave, const run *each,
                                          const inp_entry_marker **next,
                                          const inp_entry_marker *end) {
    const inp_entry_marker *owner = entry_marker_that_began(weave, each, *next, end);
    if (owner == end) {
        const inp_entry_marker *claimed = next_claimed(weave, *each, *next, end);
        for (owner = *next; owner < claimed; owner++)
            if (module_of_entry_marker(weave, owner) == place_of(weave, each->to - 1)->module)
                break;
        if (owner == claimed || (each->from == 0 && owner->frames > 0))
            return each->is_system_alone ? end : claimed;
    }
    *next = owner + 1;
    return owner;
}

/* Where the walk has stopped short, the methods of extensions that it has not shown. If there was
 * no room for all entry markers, any method past the last may be one. */
static void mark_unreached(inp_merged_stack *weave, const inp_entry_marker *entry_marker,
                           const inp_entry_marker *end) {
    for (; entry_marker < end; entry_marker++) {
        if (!module_of_entry_marker(weave, entry_marker)) continue;
        put_interpreted(weave, entry_marker->frames);
        put_place(weave, INP_PLACE_UNKNOWN);
    }
    if (weave->walk->copy->entry_marker_count < INP_MOST_ENTRY_MARKERS) return;
    put_interpreted(weave, end[-1].frames + 1);
    put_place(weave, INP_PLACE_UNKNOWN);
}

/* Each method that is written in C has told its function, which begins a run. */
static void weave_by_function(inp_merged_stack *weave, const inp_entry_marker *next,
                              const inp_entry_marker *end) {
    bool stops_at_unknown = weave->native_count == 0;
    for (run each = {0}; find_run(weave, each.to, &each);) {
        const inp_entry_marker *owner = find_owner(weave, &each, &next, end);
        if (each.from > 0 && owner == end) continue;
        if (each.from > 0) put_interpreted(weave, owner->frames);
        for (size_t i = each.from; i < each.to; i++)
            if (is_in_run(weave, i)) put_native(weave, i, i + 1);
        stops_at_unknown =
            each.to == weave->native_count && !weave->is_whole &&
            place_of(weave, each.to - 1)->module &&
            (owner == end || owner->address != place_of(weave, each.to - 1)->code.start);
    }
    if (stops_at_unknown)
        put_place(weave, INP_PLACE_UNKNOWN);
    else if (!weave->is_whole)
        mark_unreached(weave, next, end);
    put_interpreted(weave, SIZE_MAX);
}

void inp_merge_stacks(inp_merged_stack *weave) {
    const inp_entry_marker *entry_markers = inp_stack_copy_entry_markers(weave->walk->copy);
    const inp_entry_marker *end = entry_markers + weave->walk->copy->entry_marker_count;
    if (weave->interpreted_count == 0) {
        put_native(weave, 0, weave->native_count);
        if (!weave->is_whole) put_place(weave, INP_PLACE_UNKNOWN);
    } else if (entry_markers < end && !entry_markers->is_function) {
        weave_by_stack(weave, entry_markers, end);
    } else {
        weave_by_function(weave, entry_markers, end);
    }
}
