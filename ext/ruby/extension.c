/* The extension's entry, and the calls by which Inprof::Hooks tells the core of the host's life. */
#include "binding.h"

#include "reading/misuse.h"

static VALUE set_shims(VALUE native, VALUE directory) {
    (void)native;
    inprof_shims_set(StringValueCStr(directory));
    return Qnil;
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

/* The fork hooks hold locks from before the fork until after it, and nothing may jump out between.
 */
static VALUE intend_fork(VALUE native, VALUE intent) {
    (void)native;
    if (NUM2INT(intent) != INPROF_FORK_UNKNOWN) inp_require_stack();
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

static VALUE before_user_change(VALUE native, VALUE user) {
    (void)native;
    inp_require_stack();
    if (RB_FIXNUM_P(user)) inprof_before_user_change(FIX2LONG(user));
    return Qnil;
}

static VALUE after_user_change(VALUE native) {
    (void)native;
    if (inprof_wants_threads()) inp_update_environment();
    return Qnil;
}

static VALUE before_exit(VALUE native) {
    (void)native;
    inp_catch_up_for_good();
    inprof_before_exit(false);
    return Qnil;
}

/* A status that exit! refuses raises the same error here, and sampling goes on. */
static VALUE before_abrupt_exit(VALUE native, VALUE status) {
    (void)native;
    if (status != Qtrue && status != Qfalse) (void)NUM2INT(status);
    inp_catch_up_for_good();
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
    inp_sampling_define(module, native);
    inp_allocations_define(native);
    inp_tags_define(module);

    rb_define_singleton_method(module, "running?", running, 0);
    rb_define_singleton_method(module, "stats", stats, 0);
    rb_define_singleton_method(native, "shims=", set_shims, 1);
    rb_define_singleton_method(native, "before_user_change", before_user_change, 1);
    rb_define_singleton_method(native, "after_user_change", after_user_change, 0);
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
