/* Tells the sampler which Ruby thread each native thread is running. The hooks are set at load,
 * because adding one later makes YJIT on 3.1 throw its code away for good. */
#include "binding.h"

#include <unistd.h>

#include "capture/sample.h"

/* On a thread whose root fiber exists: the holder of the running fiber's tags, or false. */
static ID last_fiber_id;

/* Under RUBY_MN_THREADS=1 threads move between native ones, all but the main thread. */
static bool threads_are_shared;
static VALUE main_thread;

/* Thread's own, since those of a subclass may raise in a thread that is still being built. */
static VALUE name_method, id_method;

bool inp_is_main_ractor(void) {
    return rb_thread_main() == main_thread;
}

static bool has_own_native_thread(VALUE thread) {
    return thread == main_thread || (!threads_are_shared && inp_is_main_ractor());
}

bool inp_threads_are_shared(void) {
    return threads_are_shared;
}

static bool is_prepared(VALUE thread) {
    return !NIL_P(rb_attr_get(thread, last_fiber_id));
}

static bool bind_thread(VALUE thread, int64_t native_id, bool has_fiber) {
    return has_own_native_thread(thread) &&
           inprof_thread_bind(native_id, thread | (has_fiber ? INP_HAS_FIBER : 0));
}

VALUE inp_thread_last_fiber(void) {
    return rb_attr_get(rb_thread_current(), last_fiber_id);
}

void inp_thread_note_fiber(VALUE holder) {
    VALUE thread = rb_thread_current();
    bool was_prepared = is_prepared(thread);
    if (!RB_OBJ_FROZEN(thread)) rb_ivar_set(thread, last_fiber_id, holder);
    if (!was_prepared) bind_thread(thread, 0, true);
}

static VALUE ask(VALUE thread, VALUE method) {
    return rb_funcall(method, rb_intern("bind_call"), 1, thread);
}

static void name_thread(VALUE thread, int64_t native_id) {
    VALUE name = ask(thread, name_method);
    if (!RB_TYPE_P(name, T_STRING))
        name = rb_str_new_cstr(thread == main_thread ? "main" : "thread");
    inprof_thread_name(native_id, (inprof_text){RSTRING_PTR(name), (size_t)RSTRING_LEN(name)});
    RB_GC_GUARD(name);
}

/* For a thread that is older than the sampling, or has been renamed. */
static VALUE register_thread(VALUE native, VALUE thread) {
    (void)native;
    if (!inprof_wants_threads()) return Qnil;
    int64_t native_id = 0;
    if (thread != rb_thread_current()) {
        VALUE id = ask(thread, id_method);
        if (!RB_FIXNUM_P(id) || FIX2LONG(id) <= 0) return Qnil; /* it has yet to begin */
        native_id = FIX2LONG(id);
    }
    bool is_bound = bind_thread(thread, native_id, is_prepared(thread));
    if (!is_bound && thread == main_thread) { /* 3.1 keeps its id from before a fork */
        native_id = getpid();
        is_bound = bind_thread(thread, native_id, is_prepared(thread));
    }
    if (is_bound) name_thread(thread, native_id);
    return Qnil;
}

static void prepare_current_thread(void) {
    if (inp_fiber_has_holder()) return; /* a hook of the program's ran first, and set a tag */
    inp_fiber_forget_predecessor(rb_fiber_current());
    inp_thread_note_fiber(Qfalse);
}

static void on_begin(rb_event_flag_t event, VALUE data, VALUE thread, ID method, VALUE klass) {
    (void)event, (void)data, (void)method, (void)klass;
    prepare_current_thread();
    if (inprof_wants_threads() && has_own_native_thread(thread)) name_thread(thread, 0);
}

static VALUE after_fork(VALUE native) {
    (void)native;
    main_thread = rb_thread_current();
    return register_thread(native, main_thread);
}

static VALUE thread_method(const char *name) {
    VALUE method = rb_funcall(rb_cThread, rb_intern("instance_method"), 1, ID2SYM(rb_intern(name)));
    rb_gc_register_mark_object(method);
    return method;
}

void inp_threads_define(VALUE native) {
    name_method = thread_method("name");
    id_method = thread_method("native_thread_id");
    last_fiber_id = rb_intern("inprof_last_fiber");
    VALUE description = rb_const_get(rb_cObject, rb_intern("RUBY_DESCRIPTION"));
    threads_are_shared = strstr(StringValueCStr(description), "+MN") != NULL;
    rb_gc_register_address(&main_thread);
    main_thread = rb_thread_main();
    prepare_current_thread();
    rb_define_singleton_method(native, "register_thread", register_thread, 1);
    rb_define_singleton_method(native, "after_fork", after_fork, 0);
    rb_add_event_hook(on_begin, RUBY_EVENT_THREAD_BEGIN, Qnil);
}
