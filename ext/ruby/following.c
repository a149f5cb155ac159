/* The calls by which sampling is carried through exec, and through a change of user. */
#include "binding.h"

#include <ruby/util.h>

static VALUE set_shims(VALUE native, VALUE directory) {
    (void)native;
    inprof_shims_set(StringValueCStr(directory));
    return Qnil;
}

static void set_variable(const char *name, const char *value, void *unused) {
    (void)unused;
    ruby_setenv(name, value);
}

void inp_update_environment(void) {
    inprof_environment_update(set_variable, NULL);
}

static VALUE is_invited(VALUE native) {
    (void)native;
    return inprof_should_join() ? Qtrue : Qfalse;
}

static VALUE join(VALUE native, VALUE has_jit) {
    (void)native;
    inprof_error error;
    inp_prepare_runtime(RTEST(has_jit));
    if (!inprof_join(&error)) inp_raise(&error);
    inp_follow_mode();
    inp_update_environment();
    return Qnil;
}

static VALUE before_user_change(VALUE native, VALUE user) {
    (void)native;
    if (RB_FIXNUM_P(user)) inprof_before_user_change(FIX2LONG(user));
    return Qnil;
}

static VALUE after_id_change(VALUE native) {
    (void)native;
    if (inprof_wants_threads()) inp_update_environment();
    return Qnil;
}

void inp_following_define(VALUE native) {
    rb_define_singleton_method(native, "shims=", set_shims, 1);
    rb_define_singleton_method(native, "invited?", is_invited, 0);
    rb_define_singleton_method(native, "join", join, 1);
    rb_define_singleton_method(native, "before_user_change", before_user_change, 1);
    rb_define_singleton_method(native, "after_id_change", after_id_change, 0);
}
