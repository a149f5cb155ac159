/* The open blocks make a forest, in which a block's parent is the one that its task was in on the
 * same thread. Along a branch the inner value wins. Nothing tells for which branch another thread
 * works, so a key on which two branches disagree is removed. */
#include "threads/process_tags.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/text.h"
#include "capture/handler.h"
#include "capture/process_tags.h"
#include "capture/stack_probe.h"
#include "os/capture/steady_clock.h"
#include "os/capture/system.h"
#include "tags/tags.h"
#include "threads/edge_scan.h"

typedef struct open_block {
    inprof_tags *tags;
    pthread_t thread;
    struct open_block *parent;
    size_t children;
    struct open_block *older;
} open_block;

/* The text of its tags is borrowed from the open blocks. */
typedef struct tag_list {
    size_t count;
    inprof_tag tags[INP_MAX_TAG_ENTRIES];
} tag_list;

/* It guards the two lists, and is never held while another lock is taken. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static open_block *newest;
static inp_process_layer *retired;

/* Gives the entry that has the tag's key. That is a copy of the tag if there was none, and NULL if
 * there is no room for one. */
static inprof_tag *find_or_add(tag_list *list, inprof_tag tag) {
    for (size_t i = 0; i < list->count; i++)
        if (inp_text_equal(list->tags[i].key, tag.key)) return &list->tags[i];
    if (list->count == INP_MAX_TAG_ENTRIES) return NULL;
    list->tags[list->count] = tag;
    return &list->tags[list->count++];
}

static void gather_branch(const open_block *leaf, tag_list *branch) {
    branch->count = 0;
    for (const open_block *block = leaf; block; block = block->parent) {
        inprof_tag tags[INP_MAX_TAG_ENTRIES];
        size_t count = inp_tag_entries((inprof_text){block->tags->bytes, block->tags->size}, tags);
        for (size_t i = 0; i < count; i++)
            find_or_add(branch, tags[i]);
    }
}

static inprof_tags *agreed_tags(void) {
    tag_list agreed = {0}, branch;
    for (const open_block *block = newest; block; block = block->older) {
        if (block->children > 0) continue;
        gather_branch(block, &branch);
        for (size_t i = 0; i < branch.count; i++) {
            inprof_tag *known = find_or_add(&agreed, branch.tags[i]);
            if (known && !inp_text_equal(known->value, branch.tags[i].value)) known->value.size = 0;
        }
    }
    inprof_error error;
    return agreed.count > 0 ? inprof_tags_new(agreed.tags, agreed.count, &error) : NULL;
}

static void free_retired(void) {
    while (retired) {
        inp_process_layer *layer = retired;
        retired = layer->next_retired;
        inprof_tags_release(layer->tags);
        free(layer);
    }
}

/* If memory runs out the threads get no tags, which is better than the old ones. */
static void publish(void) {
    inprof_tags *tags = agreed_tags();
    inp_process_layer *layer = tags ? malloc(sizeof *layer) : NULL;
    if (layer)
        *layer = (inp_process_layer){.tags = tags, .since = inp_steady_time()};
    else
        inprof_tags_release(tags);
    inp_process_layer *old = atomic_exchange(&inp_current_process_layer, layer);
    inp_process_tags_version++;
    if (old) {
        old->next_retired = retired;
        atomic_signal_fence(memory_order_release); /* A forked child must find the list whole. */
        retired = old;
    }
    if (inp_sampler_users == 0) free_retired();
}

static bool is_of_this_thread(const open_block *block) {
    return pthread_equal(block->thread, pthread_self());
}

static void close_block(open_block **link) {
    open_block *closed = *link;
    for (open_block *block = newest; closed->children > 0 && block != closed; block = block->older)
        if (block->parent == closed) block->parent = closed->parent;
    if (closed->parent) closed->parent->children += closed->children - 1;
    *link = closed->older;
    inprof_tags_release(closed->tags);
    free(closed);
}

static open_block *innermost_among(inprof_tags *chain) {
    for (inprof_tags *link = chain; link; link = link->outer)
        for (open_block *block = newest; block; block = block->older)
            if (block->tags == inp_tags_block_of(link) && is_of_this_thread(block)) return block;
    return NULL;
}

/* These are the arguments and the result of inprof_process_tags_enter. */
typedef struct entering {
    inprof_tags *current, *block;
    bool has_entered;
} entering;

static void enter(void *argument) {
    entering *call = argument;
    inprof_tags *current = call->current, *block = call->block;
    open_block *opened = malloc(sizeof *opened);
    if (!opened) return;
    /* The end of a span may record time that ticks have missed, which is not the block's. */
    if (inprof_span_is_due()) inprof_span_end(current, true);
    inp_scan_at_edge();
    pthread_mutex_lock(&lock);
    *opened = (open_block){.tags = inprof_tags_retain(block),
                           .thread = pthread_self(),
                           .parent = innermost_among(current),
                           .older = newest};
    if (opened->parent) opened->parent->children++;
    atomic_signal_fence(memory_order_release); /* A forked child must find the block complete. */
    newest = opened;
    publish();
    pthread_mutex_unlock(&lock);
    call->has_entered = true;
}

bool inprof_process_tags_enter(inprof_tags *current, inprof_tags *block) {
    entering call = {current, block, false};
    inp_call_with_stack_room(enter, &call);
    return call.has_entered;
}

/* One set may be open on several threads. The caller's own is meant, if it has one. */
static open_block **find_open(const inprof_tags *tags) {
    open_block **found = NULL;
    for (open_block **link = &newest; *link; link = &(*link)->older) {
        if ((*link)->tags != tags) continue;
        if (is_of_this_thread(*link)) return link;
        if (!found) found = link;
    }
    return found;
}

static void leave(void *block) {
    inp_scan_at_edge();
    pthread_mutex_lock(&lock);
    open_block **link = find_open(block);
    if (link) {
        close_block(link);
        publish();
    }
    pthread_mutex_unlock(&lock);
}

void inprof_process_tags_leave(const inprof_tags *block) {
    inp_call_with_stack_room(leave, (void *)block);
}

static void leave_all(void *unused) {
    (void)unused;
    inp_scan_at_edge();
    pthread_mutex_lock(&lock);
    while (newest)
        close_block(&newest);
    publish();
    pthread_mutex_unlock(&lock);
}

void inprof_process_tags_forget(void) {
    if (inp_current_process_layer) inp_call_with_stack_room(leave_all, NULL);
}

/* The threads that would have closed the other blocks do not exist here. Their blocks are left
 * where they lie, and the counts are made anew, since the fork may have cut a change off. */
void inp_process_tags_forget_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    if (!newest && !inp_current_process_layer) return;
    for (open_block **link = &newest; *link;) {
        (*link)->children = 0;
        if (is_of_this_thread(*link))
            link = &(*link)->older;
        else
            *link = (*link)->older;
    }
    for (open_block *block = newest; block; block = block->older)
        if (block->parent) block->parent->children++;
    publish();
}
