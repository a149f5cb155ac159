/* Defines Inprof::Native.load and Inprof::Native.command. */
#include "reading/reading.h"

#include <ruby/thread.h>
#include <ruby/version.h>

#include "base/spare_stack.h"

void inp_require_stack(void) {
    if (ruby_stack_check()) rb_raise(rb_eSysStackError, "stack level too deep");
}

typedef struct core_call {
    void (*work)(void *context);
    void *context;
} core_call;

static void *call_without_gvl(void *data) {
    const core_call *self = data;
    inp_call_on_spare_stack(self->work, self->context);
    return NULL;
}

void inp_call_core(void (*work)(void *context), void *context) {
    inp_require_stack();
    rb_thread_call_without_gvl(call_without_gvl, &(core_call){work, context}, NULL, NULL);
}

typedef struct loading {
    char **paths;
    size_t count;
    inprof_profile **profile;
    inprof_error error;
} loading;

static void load_without_gvl(void *data) {
    loading *self = data;
    *self->profile = inprof_load((const char *const *)self->paths, self->count, &self->error);
}

static VALUE load(VALUE native, VALUE paths) {
    (void)native;
    VALUE owner;
    loading work = {.paths = inp_c_strings(paths, &owner), .count = (size_t)RARRAY_LEN(paths)};
    VALUE profile = inp_profile_object(&work.profile);
    inp_call_core(load_without_gvl, &work);
    rb_free_tmp_buffer(&owner);
    if (!*work.profile) inp_raise(&work.error);
    inp_profile_tell_collector(*work.profile);
    return profile;
}

static VALUE command(VALUE native, VALUE arguments) {
    (void)native;
    VALUE owner;
    char **strings = inp_c_strings(arguments, &owner);
    int status = inprof_main((int)RARRAY_LEN(arguments), strings);
    rb_free_tmp_buffer(&owner);
    return INT2NUM(status);
}

VALUE inp_reading_define(void) {
    /* A release of Ruby does not check this for an extension that is not linked to libruby. */
    if (ruby_api_version[0] != RUBY_API_VERSION_MAJOR ||
        ruby_api_version[1] != RUBY_API_VERSION_MINOR)
        rb_raise(rb_eLoadError, "it was built for Ruby %d.%d, and this is %s",
                 RUBY_API_VERSION_MAJOR, RUBY_API_VERSION_MINOR, ruby_version);
    rb_ext_ractor_safe(true);
    VALUE module = rb_define_module("Inprof"), native = rb_define_module_under(module, "Native");
    rb_define_const(module, "VERSION", rb_obj_freeze(rb_usascii_str_new_cstr(INPROF_VERSION)));
    inp_values_define(module);
    inp_profile_define(module);
    rb_define_singleton_method(native, "load", load, 1);
    rb_define_singleton_method(native, "command", command, 1);
    return module;
}
