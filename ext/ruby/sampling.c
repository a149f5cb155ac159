/* Inprof.start, stop, run and snapshot.
 *
 * A trap, Timeout or another thread may raise at almost any point of Ruby code, and a trap may call
 * back in here. So each change has the same order:
 *
 *   1. Ruby code prepares. It changes nothing that would have to be undone.
 *   2. C changes the core's state, and makes the environment and the hooks follow that.
 *   3. Ruby code does the rest. If that is interrupted, C ends what it has just begun.
 *
 * The Ruby code is in Inprof::Sampling. */
#include "binding.h"

#include <ruby/thread.h>
#include <ruby/util.h>
#include <ruby/version.h>

#include "capture/frames.h"
#include "capture/sample.h"
#include "reading/misuse.h"

static VALUE steps;

/* ---- Following the core's state ---- */

static void set_variable(const char *name, const char *value, void *unused) {
    (void)unused;
    ruby_setenv(name, value);
}

void inp_update_environment(void) {
    inprof_environment_update(set_variable, NULL);
}

void inp_follow_mode(void) {
    if (inprof_mode_is_on(INPROF_MODE_WALL) || (inprof_wants_threads() && !inprof_running()))
        inp_gvl_follow();
    inp_allocations_follow(inprof_mode_is_on(INPROF_MODE_ALLOC));
}

static VALUE after_start(VALUE unused) {
    inp_update_environment();
    inp_follow_mode();
    rb_funcall(steps, rb_intern("after_start"), 0);
    /* What is still pending would be raised in the caller, before its `begin`. */
    rb_thread_check_ints();
    return unused;
}

/* ---- Ending ---- */

/* This is a call of the core that may give a profile. */
typedef struct ending {
    inprof_run *run; /* It is NULL for a stop. */
    VALUE profile;
    inprof_profile **slot; /* `profile` owns what is put here. */
    inprof_error error;
    bool was_called, has_succeeded;
} ending;

static void *end_without_gvl(void *data) {
    ending *self = data;
    self->was_called = true;
    self->has_succeeded = self->run ? inprof_run_end(self->run, self->slot, &self->error)
                                    : inprof_stop(self->slot, &self->error);
    return NULL;
}

static VALUE end_in_core(VALUE data) {
    ending *self = (ending *)data;
    /* This variant runs no trap. It makes no call either if one is pending. */
    rb_thread_call_without_gvl2(end_without_gvl, self, NULL, NULL);
    if (!self->was_called) end_without_gvl(self);
    inp_unnamed.is_closed = false; /* Sampling may go on, for another block or another start. */
    if (*self->slot) inp_profile_tell_collector(*self->slot);
    inp_update_environment();
    inp_follow_mode();
    return Qnil;
}

/* Ruby raises a signal that the program does not trap, so the exception tells what is ending it. */
static void note_if_signal(VALUE exception) {
    if (RB_TYPE_P(exception, T_OBJECT) && RTEST(rb_obj_is_kind_of(exception, rb_eSignal)))
        inprof_note_interrupt();
}

static void note_interrupt(VALUE unused) {
    (void)unused;
    note_if_signal(rb_errinfo());
    note_if_signal(rb_gv_get("$!"));
}

static VALUE name_frames(VALUE data) {
    const ending *self = (const ending *)data;
    if (self->run && !inprof_run_will_stop(self->run)) {
        inp_catch_up();
    } else {
        note_interrupt(Qnil);
        inp_catch_up_for_good();
    }
    return Qnil;
}

static VALUE end(VALUE data) {
    return rb_ensure(name_frames, data, end_in_core, data);
}

static VALUE outcome_of(const ending *self) {
    if (!self->has_succeeded) inp_raise(&self->error);
    return *self->slot ? self->profile : Qnil;
}

static void prepare_ending(ending *self) {
    inp_require_stack();
    self->profile = inp_profile_object(&self->slot);
}

static VALUE stop(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.stop");
    ending work = {0};
    prepare_ending(&work);
    end((VALUE)&work);
    return outcome_of(&work);
}

static void snapshot_without_gvl(void *data) {
    ending *self = data;
    *self->slot = inprof_snapshot(0, &self->error);
    self->has_succeeded = *self->slot != NULL;
}

static VALUE snapshot(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.snapshot");
    ending work = {0};
    prepare_ending(&work);
    inp_catch_up();
    inp_call_core(snapshot_without_gvl, &work);
    if (*work.slot) inp_profile_tell_collector(*work.slot);
    return outcome_of(&work);
}

/* ---- Beginning ---- */

/* It must be called from within a method that this extension defines. */
static void set_up_runtime(void) {
    static char name[32];
    static bool is_set_up;
    static inprof_runtime runtime = {.name = name,
                                     .capture = inp_ruby_capture,
                                     .announces_forks = true,
                                     .follows_exec = true,
                                     .reuses_threads = true,
                                     .on_change = inp_request_follow_up,
                                     .capture_allocation = inp_ruby_capture_allocation};
    if (!is_set_up) {
        VALUE description = rb_const_get(rb_cObject, rb_intern("RUBY_DESCRIPTION"));
        snprintf(name, sizeof name, "ruby %s", ruby_version);
        runtime.thread_memory = inp_ruby_thread_memory;
        inp_ruby.has_early_jit =
            RUBY_API_VERSION_CODE < 30300 && strstr(StringValueCStr(description), "JIT");
        inprof_module_range((uintptr_t)ruby_version, &inp_ruby.libruby);
        if (inp_ruby.has_early_jit) inprof_module_range((uintptr_t)qsort, &inp_ruby.libc);
        runtime.interpreter = (uintptr_t)rb_funcallv;
        inp_layout_check();
        inp_blocked_prepare(&runtime); /* This calls Ruby, so it may be interrupted. */
        inprof_runtime_set(&runtime);
        inprof_fault_guard_install();
        is_set_up = true;
    }
    inp_unnamed.is_closed = false;
}

/* Begins a block and gives it in `*run`, or with a NULL `run` starts sampling. If it raises, there
 * is nothing to end. */
static void begin(int argument_count, const VALUE *arguments, inprof_run **run) {
    VALUE request = rb_funcallv_kw(steps, rb_intern("prepare"), argument_count, arguments,
                                   rb_keyword_given_p());
    VALUE flat = rb_ary_entry(request, 0), hash = rb_ary_entry(request, 1);
    VALUE strings_owner, options_owner;
    char **strings = inp_c_strings(flat, &strings_owner);
    size_t count = (size_t)RARRAY_LEN(flat) / 2;
    inprof_option *options = RB_ALLOCV_N(inprof_option, options_owner, count + 1);
    for (size_t i = 0; i < count; i++)
        options[i] = (inprof_option){strings[2 * i], strings[2 * i + 1]};
    set_up_runtime();
    inprof_tags *tags = NIL_P(hash) ? NULL : inp_tags_from(hash);

    inprof_error error;
    if (run) *run = inprof_run_begin(options, count, tags, &error);
    bool has_begun = run ? *run != NULL : inprof_start(options, count, tags, &error);
    inprof_tags_release(tags);
    RB_ALLOCV_END(options_owner);
    rb_free_tmp_buffer(&strings_owner);
    if (has_begun) return;
    inp_update_environment(); /* It may have left the sampling that it had inherited. */
    inp_raise(&error);
}

static VALUE complete_start(VALUE is_complete) {
    after_start(Qnil);
    *(bool *)is_complete = true;
    return Qnil;
}

typedef struct starting {
    bool is_complete;
    ending undo;
} starting;

static VALUE undo_if_interrupted(VALUE data) {
    starting *self = (starting *)data;
    return self->is_complete ? Qnil : end((VALUE)&self->undo);
}

static VALUE start(int count, VALUE *arguments, VALUE module) {
    (void)module;
    if (rb_block_given_p())
        rb_raise(rb_eArgError, "Inprof.start takes no block, and would never run it: to profile a "
                               "block, use Inprof.run");
    starting work = {0};
    prepare_ending(&work.undo);
    begin(count, arguments, NULL);
    return rb_ensure(complete_start, (VALUE)&work.is_complete, undo_if_interrupted, (VALUE)&work);
}

static VALUE run_block(VALUE unused) {
    after_start(unused);
    return rb_yield_values(0);
}

static VALUE run(int count, VALUE *arguments, VALUE module) {
    (void)module;
    if (!rb_block_given_p())
        rb_raise(rb_eArgError, "Inprof.run needs a block: without one, use Inprof.start");
    ending work = {0};
    prepare_ending(&work);
    begin(count, arguments, &work.run);
    rb_ensure(run_block, Qnil, end, (VALUE)&work);
    return outcome_of(&work);
}

static VALUE should_join(VALUE native) {
    (void)native;
    return inprof_should_join() ? Qtrue : Qfalse;
}

/* This samples for another process, so an interruption does not end the sampling. */
static VALUE join(VALUE native) {
    (void)native;
    inprof_error error;
    set_up_runtime();
    if (!inprof_join(&error)) inp_raise(&error);
    return after_start(Qnil);
}

void inp_sampling_define(VALUE module, VALUE native) {
    steps = rb_define_module_under(module, "Sampling");
    rb_set_end_proc(note_interrupt, Qnil);
    rb_define_singleton_method(module, "start", start, -1);
    rb_define_singleton_method(module, "stop", stop, 0);
    rb_define_singleton_method(module, "run", run, -1);
    rb_define_singleton_method(module, "snapshot", snapshot, 0);
    rb_define_singleton_method(native, "should_join?", should_join, 0);
    rb_define_singleton_method(native, "join", join, 0);
}
