/* Alloc mode: counts new objects. Ruby does not tell their size. */
#include "binding.h"

#include <ruby/version.h>

static inprof_countdown countdown; /* the hook is the main Ractor's alone */

static void on_new_object(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    (void)event, (void)data, (void)self, (void)method, (void)klass;
    if (!inp_is_naming) inprof_allocation(&countdown, true, 0);
}

static bool is_hooked;

static void set_hook(bool is_wanted) {
    if (is_wanted == is_hooked) return;
    is_hooked = is_wanted;
    countdown = (inprof_countdown){0};
    if (is_wanted)
        rb_add_event_hook(on_new_object, RUBY_INTERNAL_EVENT_NEWOBJ, Qnil);
    else
        rb_remove_event_hook(on_new_object);
}

static void give_way_to_ractors(void) {
    set_hook(false);
    inprof_give_up("before 3.3, Ruby crashes if a Ractor begins while allocations are hooked");
}

static VALUE before_ractor(VALUE native) {
    (void)native;
    if (is_hooked) give_way_to_ractors();
    return Qnil;
}

void inp_allocations_follow(bool is_wanted) {
    if (is_wanted && RUBY_API_VERSION_CODE < 30300 &&
        rb_funcall(rb_path2class("Ractor"), rb_intern("count"), 0) != INT2FIX(1))
        give_way_to_ractors();
    else
        set_hook(is_wanted);
}

static VALUE may_count_allocations(VALUE native) {
    (void)native;
    return is_hooked || (inprof_wants_threads() && !inprof_running()) ? Qtrue : Qfalse;
}

void inp_allocations_define(VALUE native) {
    rb_define_singleton_method(native, "may_count_allocations?", may_count_allocations, 0);
    rb_define_singleton_method(native, "before_ractor", before_ractor, 0);
}
