/* Tells the core of each file that is loaded, so that it knows which revision runs. */
#include "binding.h"

#include <ruby/debug.h>

static ID script_id, code_id, path_id, absolute_path_id;

static bool is_ruby_file(VALUE path) {
    long size = RSTRING_LEN(path);
    return size >= 3 && memcmp(RSTRING_PTR(path) + size - 3, ".rb", 3) == 0;
}

/* A template is evaluated under its file's name. So is a string of `class_eval(text, __FILE__)`,
 * which does not read that file again. */
static VALUE note_script(VALUE trace) {
    VALUE code = rb_funcall(trace, code_id, 0), path = rb_funcall(code, absolute_path_id, 0);
    if (NIL_P(path)) path = rb_funcall(code, path_id, 0);
    if (!RB_TYPE_P(path, T_STRING) ||
        (is_ruby_file(path) && !NIL_P(rb_funcall(trace, script_id, 0))))
        return Qnil;
    const char *bytes = StringValueCStr(path);
    inprof_source_loaded((inprof_text){bytes, (size_t)RSTRING_LEN(path)}, bytes);
    RB_GC_GUARD(path);
    return Qnil;
}

/* A name with a NUL raises. An interrupt, such as that of a timeout, must go on to the host. */
static void on_compiled(VALUE trace, void *unused) {
    (void)unused;
    rb_rescue2(note_script, trace, NULL, Qnil, rb_eArgError, rb_eNoMethodError, (VALUE)0);
}

void inp_loads_follow(void) {
    inprof_source_begin();
    script_id = rb_intern("eval_script");
    code_id = rb_intern("instruction_sequence");
    path_id = rb_intern("path");
    absolute_path_id = rb_intern("absolute_path");
    VALUE trace = rb_tracepoint_new(Qnil, RUBY_EVENT_SCRIPT_COMPILED, on_compiled, NULL);
    rb_gc_register_mark_object(trace);
    rb_tracepoint_enable(trace);
}
