/* Inprof::Native: the core's calls, made without the GVL wherever they may take long. */
#include "binding.h"

#include <ruby/thread.h>
#include <ruby/version.h>

#include "capture/frames.h"
#include "capture/sample.h"
#include "reading/misuse.h"

void inp_prepare_runtime(bool has_jit) {
    static char name[32];
    static inprof_runtime runtime = {.name = name,
                                     .capture = inp_ruby_capture,
                                     .announces_forks = true,
                                     .follows_exec = true,
                                     .reuses_threads = true,
                                     .on_change = inp_request_follow_up,
                                     .capture_allocation = inp_ruby_capture_allocation};
    if (!*name) {
        snprintf(name, sizeof name, "ruby %s", ruby_version);
        runtime.thread_memory = inp_ruby_thread_memory;
        inp_ruby.has_early_jit = has_jit && RUBY_API_VERSION_CODE < 30300;
        inprof_module_range((uintptr_t)ruby_version, &inp_ruby.libruby);
        if (inp_ruby.has_early_jit) inprof_module_range((uintptr_t)qsort, &inp_ruby.libc);
        runtime.interpreter = (uintptr_t)rb_funcallv;
        inp_layout_check();
        inp_blocked_prepare(&runtime);
        inprof_runtime_set(&runtime);
        inprof_fault_guard_install();
    }
    inp_unnamed.is_closed = false;
}

void inp_follow_mode(void) {
    if (inprof_mode_is_on(INPROF_MODE_WALL) || (inprof_wants_threads() && !inprof_running()))
        inp_gvl_follow();
    inp_allocations_follow(inprof_mode_is_on(INPROF_MODE_ALLOC));
}

/* Takes the options as a flat Array of names and values. For a block, it adds what `finish` takes
 * to the Array `runs`, since a trap that raises could lose a value that is returned. */
static VALUE begin(VALUE native, VALUE flat, VALUE hash, VALUE runs, VALUE has_jit) {
    (void)native;
    VALUE strings_owner, options_owner;
    char **strings = inp_c_strings(flat, &strings_owner);
    size_t count = (size_t)RARRAY_LEN(flat) / 2;
    inprof_option *options = RB_ALLOCV_N(inprof_option, options_owner, count + 1);
    for (size_t i = 0; i < count; i++)
        options[i] = (inprof_option){strings[2 * i], strings[2 * i + 1]};
    inprof_tags *tags = NIL_P(hash) ? NULL : inp_tags_from(hash);

    inp_prepare_runtime(RTEST(has_jit));
    inprof_error error;
    inprof_run *run = RTEST(runs) ? inprof_run_begin(options, count, tags, &error) : NULL;
    bool begun = RTEST(runs) ? run != NULL : inprof_start(options, count, tags, &error);
    inprof_tags_release(tags);
    RB_ALLOCV_END(options_owner);
    rb_free_tmp_buffer(&strings_owner);
    if (!begun) inp_raise(&error);
    if (run) rb_ary_push(runs, ULL2NUM((uintptr_t)run));
    inp_follow_mode();
    inp_update_environment();
    return Qnil;
}

typedef struct reading {
    inprof_profile **profile;
    inprof_run *run;
    inprof_error error;
    bool (*read)(struct reading *self);
    bool was_called, succeeded;
} reading;

static bool read_finished(reading *self) {
    bool done = self->run ? inprof_run_end(self->run, self->profile, &self->error)
                          : inprof_stop(self->profile, &self->error);
    /* The sampling that a block began may have been replaced by another, which goes on. */
    inp_unnamed.is_closed = false;
    return done;
}

static bool read_snapshot(reading *self) {
    *self->profile = inprof_snapshot(0, &self->error);
    return *self->profile != NULL;
}

static void *call_reader(void *data) {
    reading *self = data;
    self->was_called = true;
    self->succeeded = self->read(self);
    return NULL;
}

static VALUE read_profile(bool (*read)(reading *), reading *work) {
    VALUE profile = inp_profile_object(&work->profile);
    work->read = read;
    /* A pending trap must not run first: if it raised, sampling would be left half stopped. */
    rb_thread_call_without_gvl2(call_reader, work, NULL, NULL);
    if (!work->was_called) call_reader(work);
    if (read == read_finished) {
        inp_follow_mode();
        inp_update_environment();
    }
    if (!work->succeeded) inp_raise(&work->error);
    if (*work->profile) inp_profile_tell_collector(*work->profile);
    RB_GC_GUARD(profile);
    return *work->profile ? profile : Qnil;
}

static void settle_for_the_last_time(void) {
    inp_catch_up();
    inp_unnamed.is_closed = true;
    inp_catch_up();
}

/* Ruby raises a signal that the program does not trap, so `$!` tells what is ending it. */
static void note_interrupt(VALUE unused) {
    (void)unused;
    if (RTEST(rb_obj_is_kind_of(rb_gv_get("$!"), rb_eSignal))) inprof_note_interrupt();
}

/* Stops, or ends the block for which `begin` gave `handle`. */
static VALUE finish(VALUE native, VALUE handle) {
    (void)native;
    reading work = {.run = NIL_P(handle) ? NULL : (inprof_run *)(uintptr_t)NUM2ULL(handle)};
    if (!work.run || inprof_run_will_stop(work.run)) {
        note_interrupt(Qnil);
        settle_for_the_last_time();
    } else {
        inp_catch_up();
    }
    return read_profile(read_finished, &work);
}

static VALUE snapshot(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.snapshot");
    inp_catch_up();
    return read_profile(read_snapshot, &(reading){0});
}

static VALUE running(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.running?");
    return inprof_running() ? Qtrue : Qfalse;
}

static VALUE stats(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.stats");
    VALUE hash = rb_hash_new();
    inprof_stats(inp_add_stat, (void *)hash);
    return hash;
}

static VALUE intend_fork(VALUE native, VALUE intent) {
    (void)native;
    inp_catch_up();
    inprof_fork_intend((inprof_fork_intent)NUM2INT(intent));
    return Qnil;
}

static VALUE before_exec(VALUE native) {
    (void)native;
    inp_catch_up();
    inprof_before_exec();
    return Qnil;
}

static VALUE after_failed_exec(VALUE native) {
    (void)native;
    inprof_after_failed_exec();
    return Qnil;
}

static VALUE before_signal_change(VALUE native, VALUE signal) {
    (void)native;
    inp_catch_up();
    inprof_before_signal_change(NUM2INT(signal));
    return Qnil;
}

static VALUE before_exit(VALUE native) {
    (void)native;
    settle_for_the_last_time();
    inprof_before_exit(false);
    return Qnil;
}

/* A status that exit! refuses raises the same error here, and sampling goes on. */
static VALUE before_abrupt_exit(VALUE native, VALUE status) {
    (void)native;
    if (status != Qtrue && status != Qfalse) (void)NUM2INT(status);
    settle_for_the_last_time();
    inprof_before_exit(true);
    return Qnil;
}

__attribute__((visibility("default"))) void Init_native(void);

void Init_native(void) {
    VALUE module = inp_reading_define(), native = rb_const_get(module, rb_intern("Native"));
    inp_naming_define();
    inp_loads_follow();
    inp_threads_define(native);
    inp_fibers_define(native);
    inp_following_define(native);
    inp_allocations_define(native);
    inp_tags_define(module);
    rb_set_end_proc(note_interrupt, Qnil);

    rb_define_singleton_method(module, "running?", running, 0);
    rb_define_singleton_method(module, "stats", stats, 0);
    rb_define_singleton_method(module, "snapshot", snapshot, 0);
    rb_define_singleton_method(native, "begin", begin, 4);
    rb_define_singleton_method(native, "finish", finish, 1);
    rb_define_singleton_method(native, "intend_fork", intend_fork, 1);
    rb_define_singleton_method(native, "before_exec", before_exec, 0);
    rb_define_singleton_method(native, "after_failed_exec", after_failed_exec, 0);
    rb_define_singleton_method(native, "before_signal_change", before_signal_change, 1);
    rb_define_singleton_method(native, "before_exit", before_exit, 0);
    rb_define_singleton_method(native, "before_abrupt_exit", before_abrupt_exit, 1);
    rb_define_const(native, "FORK_UNKNOWN", INT2FIX(INPROF_FORK_UNKNOWN));
    rb_define_const(native, "FORK_TO_CONTINUE", INT2FIX(INPROF_FORK_TO_CONTINUE));
    rb_define_const(native, "FORK_TO_SUCCEED", INT2FIX(INPROF_FORK_TO_SUCCEED));
}
