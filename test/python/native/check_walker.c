/* check_walker sound|damaged MINOR FREE_THREADED
 *
 * Walks made-up chains of frames in place, which takes the fast path where it can, and through
 * copies, which never does. It prints the first fault that it finds, or how many chains it tried.
 */
#include <stdio.h>
#include <stdlib.h>

#include "capture/walk.c" /* NOLINT(bugprone-suspicious-include): single attempts are static */
#include "fake_thread.h"

enum { SOUND_CHAINS = 4000, CHAINS_FOR_EACH_DAMAGE = 30 };

/* clang-format off */
#define DAMAGES(X)                                                                                 \
    X(MISALIGNED) X(BELOW_ITS_CHUNK) X(HEAD_PAST_THE_CHUNK) X(OVERLAPS_ITS_CALLEE) X(UNMAPPED)     \
    X(AT_THE_LAST_ADDRESS) X(CALLS_ITSELF) X(CUT_OFF) X(ROOT_CUT_OFF_BEFORE_ANY_CALL_RAN)          \
    X(SKIPPED_BY_A_STALE_LINK) X(WITHOUT_A_DATA_STACK) X(CODE_OF_ANOTHER_TYPE) X(CODE_FREED)       \
    X(CODE_UNMAPPED) X(BEFORE_ITS_CODE) X(PAST_ITS_CODE) X(OWNED_AS_A_MARKER)                      \
    X(ENTRY_WITH_ANOTHER_CALLER) X(ENTRY_WITH_A_BLANK_OUTER_RECORD) X(ENTRY_WITHOUT_A_RECORD)      \
    X(RECORD_WITHOUT_AN_ENTRY) X(GENERATOR_CALLS_ITSELF) X(ENTRY_CALLS_ITSELF)
/* clang-format on */
#define AS_VALUE(name) name,
#define AS_TEXT(name) #name,
typedef enum damage { DAMAGES(AS_VALUE) DAMAGE_COUNT } damage;
static const char *const damage_names[] = {DAMAGES(AS_TEXT)};

static inp_copies copies;
static char subject[128];
static int chains;

static void require(bool holds, const char *otherwise) {
    if (holds) return;
    printf("chain %d, %s: %s\n", chains, subject, otherwise);
    exit(1);
}

static int below(int limit) {
    static uint64_t seed = 1;
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((seed >> 33) % (uint64_t)limit);
}

static bool one_in(int count) {
    return below(count) == 0;
}

static bool has_started(const fake_frame *frame) {
    return frame->unit > FIRST_STARTED || frame->copy == 2;
}

static fake_frame plain_call(void) {
    fake_frame frame = {.unit = FIRST_STARTED + 1};
    frame.unit += below(CODE_LENGTH - FIRST_STARTED);
    frame.function = below(FUNCTIONS);
    frame.module = below(MODULES);
    frame.tag_bits = below(INP_TAG_BITS + 1);
    return frame;
}

static fake_frame any_frame(void) {
    fake_frame frame = plain_call();
    frame.is_generator = one_in(5);
    frame.is_entry = one_in(5);
    frame.starts_chunk = one_in(6);
    if (one_in(5)) frame.unit = FIRST_STARTED - below(FIRST_STARTED + 2);
    if (inp_python.layout.code_copies && one_in(5)) frame.copy = 1 + below(2);
    return frame;
}

/* Room may be left above a call, unless the one above is being pushed and nothing has run since. */
static fake_thread sound_thread(int depth) {
    fake_thread thread = {.depth = depth, .chunks_descend = one_in(2)};
    bool has_run = false, must_touch = false;
    for (int i = 0; i < depth; i++) {
        fake_frame *frame = &thread.frames[i];
        *frame = any_frame();
        frame->is_generator &= i < depth - 1;
        has_run |= has_started(frame);
        if (frame->is_generator) continue;
        if (!must_touch && one_in(4)) frame->gap = WORD;
        must_touch = !has_run;
    }
    thread.frames[depth - 1].is_entry = !one_in(4);
    thread.frames[below(depth)].is_collecting = one_in(3);
    return thread;
}

static bool are_same(const inprof_capture *a, const inprof_capture *b) {
    return a->count == b->count && memcmp(a->events, b->events, sizeof a->events) == 0;
}

static inp_chain walk_both_ways(uintptr_t state, inprof_capture *fast) {
    inprof_capture general;
    inp_chain chain = inp_walk(fast, NULL, state);
    require(chain == inp_walk(&general, &copies, state), "the paths judge it differently");
    require(are_same(fast, &general), "the paths give different frames");
    return chain;
}

static inprof_capture events_of(const fake_thread *thread, int first, int end) {
    inprof_capture expected = {0};
    for (const fake_frame *frame = thread->frames + first; frame < thread->frames + end; frame++) {
        if (frame->is_collecting) fake_note(&expected, COLLECTION_EVENT, 0);
        if (has_started(frame) || frame->unit == FIRST_STARTED || frame->is_generator)
            fake_note(&expected, fake_name(frame), fake_line(frame));
        if (frame->is_entry) fake_note(&expected, ENTRY_EVENT, frame->entry);
    }
    return expected;
}

static bool has_started_call(const fake_thread *thread, int linked) {
    for (int i = 0; i < linked; i++)
        if (!thread->frames[i].is_generator && has_started(&thread->frames[i])) return true;
    return false;
}

/* As while a thread's first frame is cleared. */
static void unlink_root(fake_thread *thread) {
    for (int i = 0; i < thread->depth; i++) {
        thread->frames[i].starts_chunk = false;
        if (i == thread->depth - 1) thread->frames[i] = (fake_frame){.link = TO_NOTHING};
    }
}

static void check_sound_chain(void) {
    fake_thread thread = sound_thread(1 + below(DEEPEST));
    int linked = thread.depth;
    if (one_in(4) && has_started_call(&thread, linked - 1)) {
        unlink_root(&thread);
        linked--;
    }
    thread.uses_greenlet = one_in(3);
    bool has_left = thread.uses_greenlet && !inp_python.layout.frame_is_entry &&
                    !thread.frames[linked - 1].is_entry && has_started_call(&thread, linked);
    uintptr_t state = fake_thread_build(&thread);
    for (fake_names names = ALL_KNOWN; names <= NONE_KNOWN; names++) {
        fake_names_set(names);
        inprof_capture found, expected = events_of(&thread, 0, linked);
        require(walk_both_ways(state, &found) ==
                    (has_left ? INP_CHAIN_SWITCHED_OUT : INP_CHAIN_WHOLE),
                "it is misjudged");
        require(has_left || are_same(&found, &expected), "it has the wrong frames");
    }
}

/* Such a generator is still the current frame, but no longer linked to the one that it ran in. */
static void check_chain_below_a_yield(void) {
    fake_thread thread = {.depth = 2 + below(DEEPEST - 1)};
    for (int i = 0; i < thread.depth; i++) {
        thread.frames[i] = plain_call();
        thread.frames[i].is_generator = i == 0 || (i < thread.depth - 1 && one_in(3));
        thread.frames[i].starts_chunk = one_in(6);
    }
    thread.frames[0].has_yielded = thread.frames[thread.depth - 1].is_entry = true;
    uintptr_t state = fake_thread_build(&thread);
    fake_names_set(below(NONE_KNOWN + 1));
    inprof_capture found, expected = events_of(&thread, 1, thread.depth);
    require(walk_both_ways(state, &found) == INP_CHAIN_WHOLE, "it is misjudged after a yield");
    require(are_same(&found, &expected), "it has the wrong frames after a yield");
}

/* The paths would also agree if the fast one took no frame. */
static void check_that_plain_calls_take_the_fast_path(void) {
    fake_thread thread = {.depth = DEEPEST};
    for (int i = 0; i < DEEPEST; i++)
        thread.frames[i] = plain_call();
    uintptr_t state = fake_thread_build(&thread);
    fake_names_set(ALL_KNOWN);
    inprof_capture found = {0}, expected = events_of(&thread, 0, DEEPEST);
    walk w = {.capture = &found, .oldest_name = inprof_capture_oldest_name(&found)};
    enter_chunk(&w, inp_word_at(state, inp_python.layout.thread_chunk),
                inp_word_at(state, inp_python.layout.thread_top));
    follow_plain_calls(&w, thread.frames[0].address);
    require(are_same(&found, &expected), "the fast path leaves plain calls to the other");
}

static void make_generators(fake_frame *from, const fake_frame *to) {
    for (; from < to; from++) {
        *from = plain_call();
        from->is_generator = true;
    }
}

static void make_calls_that_have_not_run(fake_frame *from, const fake_frame *to) {
    for (; from < to; from++)
        *from = (fake_frame){.unit = FIRST_STARTED - below(2), .starts_chunk = from->starts_chunk};
}

static void make_innermost_entry(fake_thread *thread, fake_frame *victim, fake_record record) {
    for (fake_frame *frame = thread->frames; frame <= victim; frame++) {
        frame->is_entry = frame == victim;
        if (frame == victim) frame->record = record;
    }
}

static bool harm_entry(fake_thread *thread, int depth, damage kind) {
    const inp_layout *layout = &inp_python.layout;
    fake_frame *leaf = thread->frames, *victim = leaf + depth;
    bool is_root = depth == thread->depth - 1;
    switch (kind) {
    case ENTRY_WITH_ANOTHER_CALLER:
        make_innermost_entry(thread, victim, OTHER_CALLER);
        return layout->thread_cframe;
    case ENTRY_WITH_A_BLANK_OUTER_RECORD:
        thread->depth = depth + 1;
        make_innermost_entry(thread, victim, BLANK_OUTER);
        return layout->thread_cframe;
    case ENTRY_WITHOUT_A_RECORD:
        make_innermost_entry(thread, victim, NO_RECORD);
        return layout->thread_cframe && !is_root;
    case RECORD_WITHOUT_AN_ENTRY:
        for (int i = 0; i < DEEPEST; i++)
            leaf[i].is_entry = false;
        make_innermost_entry(thread, victim, RECORD_ALONE);
        return layout->thread_cframe && !is_root;
    case ENTRY_CALLS_ITSELF:
        victim->is_entry = victim->has_looping_entry = true;
        return !layout->frame_is_entry;
    default:
        abort();
    }
}

/* False if there is no such damage at that depth, or in this version. */
static bool harm(fake_thread *thread, int depth, damage kind) {
    const inp_layout *layout = &inp_python.layout;
    fake_frame *leaf = thread->frames, *victim = leaf + depth, *between = leaf + below(depth + 1);
    bool is_root = depth == thread->depth - 1;
    *victim = plain_call();
    victim->starts_chunk = one_in(4);
    switch (kind) {
    case MISALIGNED:
        victim->gap = WORD;
        victim->shift = 1 << below(3);
        return true;
    case BELOW_ITS_CHUNK:
        for (fake_frame *frame = leaf; frame <= victim; frame++)
            frame->starts_chunk = frame == victim;
        victim->shift = -WORD;
        return true;
    case HEAD_PAST_THE_CHUNK:
        make_generators(leaf, victim);
        victim->link = TO_THE_CHUNKS_LAST_WORD;
        return true;
    case OVERLAPS_ITS_CALLEE:
        victim->gap = -WORD;
        return true;
    case UNMAPPED:
        victim->link = TO_UNMAPPED_MEMORY;
        return true;
    case AT_THE_LAST_ADDRESS:
        victim->link = TO_THE_LAST_ADDRESS;
        return true;
    case CALLS_ITSELF:
        victim->is_its_own_caller = true;
        return true;
    case CUT_OFF:
        victim->link = TO_NOTHING;
        return !is_root;
    case ROOT_CUT_OFF_BEFORE_ANY_CALL_RAN:
        thread->depth = depth + 1;
        make_generators(leaf, between);
        make_calls_that_have_not_run(between, victim);
        unlink_root(thread);
        return depth > 0;
    case SKIPPED_BY_A_STALE_LINK:
        make_calls_that_have_not_run(leaf, between);
        make_generators(between, victim);
        victim->link = TO_THE_CALLER;
        return between > leaf;
    case WITHOUT_A_DATA_STACK:
        make_generators(leaf, victim);
        thread->lacks_data_stack = true;
        return true;
    case CODE_OF_ANOTHER_TYPE:
        victim->function = NOT_CODE;
        return true;
    case CODE_FREED:
        victim->function = FREED_CODE;
        return layout->frame_is_entry;
    case CODE_UNMAPPED:
        victim->function = UNMAPPED_CODE;
        return true;
    /* Without the GIL such a frame is moving to another copy of its code, and only lacks a line. */
    case BEFORE_ITS_CODE:
        victim->unit = -2;
        return !layout->code_copies;
    case PAST_ITS_CODE:
        victim->unit = CODE_LENGTH + 1;
        return !layout->code_copies;
    case OWNED_AS_A_MARKER:
        victim->has_markers_owner = true;
        return true;
    case GENERATOR_CALLS_ITSELF:
        victim->is_generator = victim->is_its_own_caller = true;
        return true;
    default:
        return harm_entry(thread, depth, kind);
    }
}

static bool check_damaged_chain(int depth, damage kind) {
    fake_thread thread = sound_thread(depth + 1 + below(DEEPEST - depth));
    if (!harm(&thread, depth, kind)) return false;
    uintptr_t state = fake_thread_build(&thread);
    fake_names_set(ALL_KNOWN);
    inprof_capture fast, general;
    inp_chain chain = walk_once(&fast, NULL, state, CURRENT, false, false).chain;
    /* A frame that claims to be a marker may be passed over as one. */
    require(chain == INP_CHAIN_BROKEN || kind == OWNED_AS_A_MARKER, "the walk in place accepts it");
    if (kind == ENTRY_CALLS_ITSELF) return true; /* it takes millions of steps, all general */
    require(walk_once(&general, &copies, state, CURRENT, false, false).chain == chain,
            "the general path judges it differently");
    require(are_same(&fast, &general), "the paths stop at different frames");
    /* The later attempts begin further down, and may find what is left whole. */
    walk_both_ways(state, &fast);
    return true;
}

static void check_damage(damage kind) {
    int rounds = kind >= GENERATOR_CALLS_ITSELF ? 1 : CHAINS_FOR_EACH_DAMAGE;
    for (int depth = 0; depth < (kind == ENTRY_CALLS_ITSELF ? 1 : DEEPEST); depth++) {
        snprintf(subject, sizeof subject, "%s at depth %d", damage_names[kind], depth);
        for (int round = 0; round < rounds; round++)
            chains += check_damaged_chain(depth, kind);
    }
}

int main(int argc, char **argv) {
    if (argc != 4 ||
        !inp_layout_for((int)strtol(argv[2], NULL, 10), *argv[3] == '1', &inp_python.layout))
        return 2;
    fake_interpreter_begin();
    if (strcmp(argv[1], "sound") == 0) {
        snprintf(subject, sizeof subject, "sound");
        check_that_plain_calls_take_the_fast_path();
        for (; chains < SOUND_CHAINS; chains++) {
            check_sound_chain();
            check_chain_below_a_yield();
        }
    } else {
        for (damage kind = MISALIGNED; kind < DAMAGE_COUNT; kind++)
            check_damage(kind);
    }
    printf("%d\n", chains);
    return 0;
}
