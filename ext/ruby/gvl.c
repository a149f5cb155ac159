/* Wall mode: tells which threads wait for the GVL. */
#include "binding.h"

#include <pthread.h>
#include <ruby/thread.h>
#include <ruby/version.h>

#include "capture/sample.h"

#if RUBY_API_VERSION_CODE >= 30300

/* A thread may join the queue without running, at the hand of the one that wakes it. So the hooks
 * keep a set of those that are in it. */
enum { SLOT_BITS = 14, MOST_PROBES = 8 };
static _Atomic VALUE queued[(1 << SLOT_BITS) + MOST_PROBES];

static _Atomic VALUE *slot_with(VALUE thread, VALUE content) {
    _Atomic VALUE *home = &queued[thread * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
    for (_Atomic VALUE *slot = home; slot < home + MOST_PROBES; slot++)
        if (*slot == content) return slot;
    return NULL;
}

static bool is_queued(uintptr_t token) {
    VALUE thread = token & ~INP_HAS_FIBER;
    return thread && slot_with(thread, thread);
}

static void on_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                     void *unused) {
    (void)unused;
    VALUE thread = data->thread;
    _Atomic VALUE *slot = slot_with(thread, thread);
    if (event != RUBY_INTERNAL_THREAD_EVENT_READY) {
        if (slot) atomic_store_explicit(slot, 0, memory_order_release);
    } else if (!slot && (slot = slot_with(thread, 0))) {
        atomic_compare_exchange_strong(slot, &(VALUE){0}, thread);
    }
}

static void empty_in_child(void) {
    for (size_t i = 0; i < sizeof queued / sizeof *queued; i++)
        if (queued[i]) queued[i] = 0;
}

bool inp_gvl_describe(inprof_runtime *runtime) {
    runtime->is_queued = is_queued;
    return true;
}

void inp_gvl_follow(void) {
    static bool is_hooked;
    if (is_hooked) return;
    is_hooked = true;
    inprof_fork_reset_add(empty_in_child);
    rb_internal_thread_add_event_hook(
        on_event, (RUBY_INTERNAL_THREAD_EVENT_READY) | (RUBY_INTERNAL_THREAD_EVENT_RESUMED), NULL);
}

#else

/* In the main Ractor's struct, the first mention of the running thread is as the GVL's owner, and
 * the GVL's mutex comes next. */
bool inp_gvl_describe(inprof_runtime *runtime) {
    enum { WORDS_SEARCHED = 48 };
    VALUE ractor = rb_funcall(rb_path2class("Ractor"), rb_intern("main"), 0);
    uintptr_t start = (uintptr_t)RTYPEDDATA_DATA(ractor), words[WORDS_SEARCHED];
    if (!inprof_guarded_read(words, start, sizeof words)) return false;
    for (size_t i = 0; i < WORDS_SEARCHED; i++) {
        if (words[i] != (uintptr_t)RTYPEDDATA_DATA(rb_thread_current())) continue;
        uintptr_t mutex = start + (i + 1) * sizeof *words;
        runtime->lock = (inprof_range){mutex, mutex + sizeof(pthread_mutex_t)};
        return true;
    }
    return false;
}

void inp_gvl_follow(void) {}

#endif
