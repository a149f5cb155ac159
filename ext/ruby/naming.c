/* Settles the names of frames, and keeps the frames that the sampler knows alive and in place. */
#include "binding.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <ruby/thread.h>
#include <sched.h>

#include "capture/frames.h"
#include "capture/job.h"
#include "capture/sample.h"

atomic_bool inp_is_naming;
static VALUE major_count_key;

static bool has_paused_collector;

/* Names are objects. Under GC.stress each would bring on a full collection, and with that more
 * frames to name. So naming causes one collection at most, which leaves the cache as it is. */
static VALUE settle_all(VALUE unused) {
    for (size_t collections = rb_gc_count(); inp_frames_are_unnamed();) {
        if (!has_paused_collector && rb_gc_count() != collections)
            has_paused_collector = !RTEST(rb_gc_disable());
        size_t slot = inp_unnamed.tail % INP_MOST_FRAMES;
        VALUE frame = inp_unnamed.slots[slot].frame;
        if (!frame) break; /* its handler is still at work, and will ask again */
        inp_names_settle(frame, inp_unnamed.slots[slot].name, inp_unnamed.slots[slot].first_line);
        inp_unnamed.slots[slot].frame = 0;
        inp_unnamed.tail++;
    }
    return unused;
}

static VALUE end_naming(VALUE unused) {
    if (has_paused_collector) rb_gc_enable();
    has_paused_collector = false;
    inp_is_naming = false;
    return unused;
}

void inp_catch_up(void) {
    inprof_deferred_samples_complete(inp_ruby_complete);
    /* Close to an overflow Ruby may skip an `ensure`. A later job then does the naming. */
    if (!ruby_stack_check() && !atomic_exchange(&inp_is_naming, true))
        rb_ensure(settle_all, Qnil, end_naming, Qnil);
}

void inp_catch_up_for_good(void) {
    inp_catch_up();
    inp_unnamed.is_closed = true;
    inp_catch_up();
}

static atomic_bool has_changed;

static void run_job(void *unused) {
    (void)unused;
    inp_catch_up();
    if (has_changed && inp_is_main_ractor() && atomic_exchange(&has_changed, false))
        inp_follow_mode();
}

static void request_job(void) {
#if INP_JOBS_ARE_PREREGISTERED
    rb_postponed_job_trigger(inp_ruby_job.handle);
#else
    rb_postponed_job_register_one(0, run_job, NULL);
#endif
}

void inp_request_follow_up(void) {
    has_changed = true;
    request_job();
}

#ifdef RUBY_INTERNAL_THREAD_EVENT_RESUMED
/* A job runs once, on whichever thread gets to it first. One whose samples were deferred while it
 * was without the GVL completes them here, still inside the call that released it. 3.1 has no such
 * hook. */
static void on_resume(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
                      void *unused) {
    (void)event, (void)data, (void)unused;
    if (has_changed) request_job(); /* the thread that was asked first may sleep for ever */
    inprof_deferred_samples_complete(inp_ruby_complete);
}
#endif

static bool mark_frame(uintptr_t frame) {
    rb_gc_mark(frame);
    return true;
}

static bool drop_frame(uintptr_t frame) {
    (void)frame;
    return false;
}

/* The collecting fiber is pinned too. Its deferred samples would take a move for a switch. */
static void mark_thread(uintptr_t token) {
    rb_gc_mark(token & ~INP_HAS_FIBER);
    if (ruby_native_thread_p() && token == (rb_thread_current() | INP_HAS_FIBER))
        rb_gc_mark(rb_fiber_current());
}

static void mark_all(void *unused) {
    (void)unused;
    /* A thread without the GVL may have begun its walk before this collection did. Later handlers
     * see the collection, and touch no object. */
    while (inp_ruby.readers > 0)
        sched_yield();
    inprof_thread_tokens(mark_thread);
    for (size_t at = inp_unnamed.tail; at != inp_unnamed.head; at++)
        rb_gc_mark(inp_unnamed.slots[at % INP_MOST_FRAMES].frame);

    /* The cache must not be what keeps a class alive through a full collection. */
    static size_t last_major, last_head;
    static bool is_empty = true;
    size_t major = rb_gc_stat(major_count_key), head = inp_unnamed.head;
    if (is_empty && head == last_head) return;
    is_empty = (major != last_major && !inp_is_naming) || !inprof_running();
    inprof_cache_sift(&inp_frame_cache, is_empty ? drop_frame : mark_frame);
    last_major = major;
    last_head = head;
}

/* It has no write barrier, so every collection marks it, and an incremental one again at its end.
 */
static const rb_data_type_t keeper_type = {.wrap_struct_name = "inprof frames",
                                           .function = {.dmark = mark_all}};

/* The threads that were at work on these are gone. */
static void reset_in_child(void) {
    inp_ruby.readers = 0;
    inp_is_naming = false;
    for (; inp_unnamed.tail != inp_unnamed.head; inp_unnamed.tail++)
        inp_unnamed.slots[inp_unnamed.tail % INP_MOST_FRAMES].frame = 0;
}

static void prepare_job(void) {
#if INP_JOBS_ARE_PREREGISTERED
    inp_ruby_job.handle = rb_postponed_job_preregister(0, run_job, NULL);
    if (inp_ruby_job.handle == POSTPONED_JOB_HANDLE_INVALID)
        rb_raise(rb_eLoadError, "inprof needs a postponed job, and other extensions have them all");
#else
    inp_ruby_job.run = run_job;
    Dl_info unused;
    const ElfW(Sym) *symbol = NULL;
    void *runner = dlsym(RTLD_DEFAULT, "rb_postponed_job_flush");
    if (runner && dladdr1(runner, &unused, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        inp_ruby_job.runner =
            (inprof_range){(uintptr_t)runner, (uintptr_t)runner + symbol->st_size};
    /* A slot is counted before it is filled, so another thread may run what it held before. That
     * must be a job, and not a null pointer. */
    for (int slot = 0; slot < 8; slot++)
        rb_postponed_job_register(0, run_job, NULL);
#endif
}

void inp_naming_define(void) {
    major_count_key = ID2SYM(rb_intern("major_gc_count"));
    rb_gc_stat(major_count_key); /* the first call makes symbols, which no mark function may */
    rb_gc_register_mark_object(TypedData_Wrap_Struct(0, &keeper_type, &inp_unnamed));
    inprof_fork_reset_add(reset_in_child);
    prepare_job();
    inp_names_define();
#ifdef RUBY_INTERNAL_THREAD_EVENT_RESUMED
    rb_internal_thread_add_event_hook(on_resume, RUBY_INTERNAL_THREAD_EVENT_RESUMED, NULL);
#endif
}
