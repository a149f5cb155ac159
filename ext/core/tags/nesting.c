/* A task's tags are a chain of the blocks that it is in, each link holding the merged set. Nothing
 * in a chain changes, so tasks can share one, and the handler reads whichever it finds. */
#include "base/buffer.h"
#include "tags/tags.h"

/* Scopes that are never closed, or tasks that each start the next from inside a block, would make
 * a chain grow for ever. Past this, its outer half is merged into one link. */
enum { MOST_NESTING = 16384 };

static inprof_tags *find(inprof_tags *link, const inprof_tags *block) {
    while (link && inp_tags_block_of(link) != block)
        link = link->outer;
    return link;
}

/* Takes over a reference to each, unless it fails. */
static inprof_tags *new_link(inprof_tags *outer, inprof_tags *block) {
    inprof_tags *link = inp_tags_merge(outer, block);
    if (!link) return NULL;
    link->outer = outer;
    link->block = block;
    link->nesting = outer->nesting + 1;
    return link;
}

static inprof_tags *add_link(inprof_tags *outer, inprof_tags *block) {
    inprof_tags *link = outer ? new_link(outer, block) : block;
    if (!link) return NULL;
    inprof_tags_retain(outer);
    inprof_tags_retain(block);
    return link;
}

/* Enters over `base` the blocks of `chain` that lie inside the link `stop`. */
static bool replay(inprof_tags *chain, const inprof_tags *stop, inprof_tags *base,
                   inprof_tags **result) {
    inp_buffer blocks = {0};
    for (inprof_tags *link = chain; link != stop; link = link->outer)
        inp_buffer_append(&blocks, &(void *){inp_tags_block_of(link)}, sizeof(void *));
    bool done = !blocks.failed;
    *result = done ? inprof_tags_retain(base) : NULL;
    for (size_t i = INP_COUNT(blocks, void *); done && i-- > 0;) {
        inprof_tags *outer = *result;
        *result = add_link(outer, INP_ITEMS(blocks, void *)[i]);
        inprof_tags_release(outer);
        done = *result != NULL;
    }
    inp_buffer_free(&blocks);
    return done;
}

static inprof_tags *shorten(inprof_tags *chain) {
    inprof_tags *middle = chain, *shorter = NULL;
    while (middle->nesting > MOST_NESTING / 2)
        middle = middle->outer;
    inprof_tags *merged = inprof_tags_copy(middle);
    if (merged) replay(chain, middle, merged, &shorter);
    inprof_tags_release(merged);
    return shorter;
}

bool inprof_tags_enter(inprof_tags *current, inprof_tags *block, inprof_tags **result) {
    *result = add_link(current, block);
    if (*result && (*result)->nesting >= MOST_NESTING) {
        inprof_tags *too_long = *result;
        *result = shorten(too_long);
        inprof_tags_release(too_long);
    }
    return *result != NULL;
}

bool inprof_tags_leave(inprof_tags *current, const inprof_tags *block, inprof_tags **result) {
    inprof_tags *link = find(current, block);
    if (link && link != current) return replay(current, link, link->outer, result);
    *result = inprof_tags_retain(link ? link->outer : current);
    return true;
}

bool inprof_tags_are_within(inprof_tags *current, inprof_tags *earlier) {
    return earlier && find(current, inp_tags_block_of(earlier));
}

/* The handler must never find a set that has been freed. */
static void replace(inprof_tags **slot, inprof_tags *next, inprof_tags *unwanted) {
    if (inprof_span_is_due()) inprof_span_end(*slot, true);
    __atomic_store_n(slot, next, __ATOMIC_RELEASE);
    atomic_signal_fence(memory_order_seq_cst);
    inprof_tags_release(unwanted);
}

/* References are handed on where they can be, since each change of a count locks the bus. */
bool inprof_tags_enter_at(inprof_tags **slot, inprof_tags *block) {
    inprof_tags *current = *slot, *next = block;
    if (current && current->nesting + 1 >= MOST_NESTING) {
        bool entered = inprof_tags_enter(current, block, &next);
        if (entered) replace(slot, next, current);
        inprof_tags_release(block);
        return entered;
    }
    if (current && !(next = new_link(current, block))) {
        inprof_tags_release(block);
        return false;
    }
    replace(slot, next, NULL);
    return true;
}

bool inprof_tags_leave_at(inprof_tags **slot, const inprof_tags *block) {
    inprof_tags *current = *slot, *next;
    if (current && inp_tags_block_of(current) == block && current->references == 1) {
        next = current->outer;
        current->outer = NULL;
    } else if (!inprof_tags_leave(current, block, &next)) {
        return false;
    }
    replace(slot, next, current);
    return true;
}

inprof_tags *inprof_tags_suspend(inprof_tags *current, const inprof_tags *block) {
    inprof_tags *link = find(current, block);
    return inprof_tags_retain(link ? link->outer : current);
}

bool inprof_tags_resume(inprof_tags *current, inprof_tags *suspended, const inprof_tags *block,
                        inprof_tags **result) {
    inprof_tags *link = find(suspended, block);
    if (link && link->outer != current) return replay(suspended, link->outer, current, result);
    *result = inprof_tags_retain(link ? suspended : current);
    return true;
}
