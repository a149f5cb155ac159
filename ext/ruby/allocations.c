/* Alloc mode: counts new objects. Ruby does not tell their size. */
#include "binding.h"

static inprof_gauge gauge; /* the hook is the main Ractor's alone */

static void on_new_object(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    (void)event, (void)data, (void)self, (void)method, (void)klass;
    if (!inp_is_naming) inprof_allocation(&gauge, true, 0);
}

void inp_allocations_follow(bool is_wanted) {
    static bool is_hooked;
    if (is_wanted == is_hooked) return;
    is_hooked = is_wanted;
    gauge = (inprof_gauge){0};
    if (is_wanted)
        rb_add_event_hook(on_new_object, RUBY_INTERNAL_EVENT_NEWOBJ, Qnil);
    else
        rb_remove_event_hook(on_new_object);
}
