/* Tags for C programs, where the task is the thread. */
#include "capture/handler.h"
#include "capture/plain_runtime.h"

/* This repeats the value under the key, where the drain thread can read it. Its address is the
 * thread's token. */
static _Thread_local inprof_tags *volatile shown;

/* The sampling that began at this time knows the token. */
static _Thread_local uint64_t shown_since;

static void show(inprof_tags *tags) {
    shown = tags;
    const inp_sampler *sampler = inp_sampler_borrow();
    bool is_wanted = sampler && inp_mode_set_has(sampler->modes, INPROF_MODE_WALL) &&
                     sampler->runtime == &inp_plain_runtime && sampler->started != shown_since;
    if (is_wanted) shown_since = sampler->started;
    inp_sampler_return();
    if (is_wanted) inprof_thread_bind(0, (uintptr_t)&shown);
}

static void release_at_thread_exit(void *tags) {
    shown = NULL;
    inprof_tags_release(tags);
}

/* It runs at load, before the constructors of a program that links it, so no fork can cut it off.
 */
__attribute__((constructor(101))) static void create_key(void) {
    inp_thread_tags_key_exists =
        pthread_key_create(&inp_thread_tags_key, release_at_thread_exit) == 0;
}

static bool replace(inprof_tags *current, inprof_tags *next) {
    if (inprof_span_is_due()) inprof_span_end(current, true);
    bool replaced = pthread_setspecific(inp_thread_tags_key, next) == 0;
    if (replaced) show(next);
    inprof_tags_release(replaced ? current : next);
    return replaced;
}

bool inprof_tags_push(inprof_tags *tags) {
    if (!inp_thread_tags_key_exists) return false;
    inprof_thread_announce();
    inprof_tags *current = pthread_getspecific(inp_thread_tags_key), *next;
    return inprof_tags_enter(current, tags, &next) && replace(current, next);
}

bool inprof_tags_pop(const inprof_tags *tags) {
    if (!inp_thread_tags_key_exists) return false;
    inprof_tags *current = pthread_getspecific(inp_thread_tags_key), *next;
    return inprof_tags_leave(current, tags, &next) && replace(current, next);
}

bool inprof_tags_push_process(inprof_tags *tags) {
    if (!inp_thread_tags_key_exists ||
        !inprof_process_tags_enter(pthread_getspecific(inp_thread_tags_key), tags))
        return false;
    if (inprof_tags_push(tags)) return true;
    inprof_process_tags_leave(tags);
    return false;
}

bool inprof_tags_pop_process(const inprof_tags *tags) {
    inprof_process_tags_leave(tags);
    return inprof_tags_pop(tags);
}
