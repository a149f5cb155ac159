/* Spells the full name of a frame: its owner and its method, with nothing in them that differs from
 * one process to the next. No Ruby method is called, since the program may have redefined any.
 * What follows from a label and a file alone is left to the core's profile/ruby_names.c. */
#include "binding.h"

#include <ruby/debug.h>

#include "capture/control_frames.h"

typedef struct text {
    char bytes[INPROF_MAX_NAME_SIZE];
    size_t size;
} text;

/* Ruby keeps these in hidden instance variables. */
static ID attached_id, refined_class_id, refiner_id;

static void append(text *out, const char *bytes, size_t size) {
    size = size < sizeof out->bytes - out->size ? size : sizeof out->bytes - out->size;
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void append_literal(text *out, const char *literal) {
    append(out, literal, strlen(literal));
}

/* Parts are joined as bytes, because their encodings may not mix. */
static void append_string(text *out, VALUE string) {
    if (RB_TYPE_P(string, T_STRING)) append(out, RSTRING_PTR(string), (size_t)RSTRING_LEN(string));
    RB_GC_GUARD(string);
}

/* `#<Class:0x00007f3a>::Row` becomes `#<Class>::Row`, so that throw-away classes add up. */
static void drop_addresses(text *name) {
    size_t kept = 0;
    for (size_t at = 0; at < name->size;) {
        if (name->size - at >= 3 && memcmp(name->bytes + at, ":0x", 3) == 0) {
            for (at += 3; at < name->size && rb_isxdigit(name->bytes[at]);)
                at++;
        } else {
            name->bytes[kept++] = name->bytes[at++];
        }
    }
    name->size = kept;
}

/* Says whether a word looks like an id, a hash or an address. A short number such as that of
 * `render_404` means something, except in a name that its maker has marked as internal. */
static bool is_serial(const char *word, size_t size, bool is_internal) {
    enum { LEAST_DIGITS = 5, LEAST_HEX_DIGITS = 8 };
    size_t start = size > 2 && memcmp(word, "0x", 2) == 0 ? 2 : 0, digits = 0;
    for (size_t at = start; at < size; at++) {
        if (!rb_isxdigit(word[at])) return false;
        digits += rb_isdigit(word[at]) != 0;
    }
    return digits == size ? size >= (is_internal ? 1 : LEAST_DIGITS)
                          : digits > 0 && size - start >= LEAST_HEX_DIGITS;
}

static bool has_prefix(const char *name, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0;
}

/* The program has computed this name, so `on_save_70213` becomes `on_save_*`. Active Model's digits
 * spell an attribute, which the core decodes, and Racc's are those of a rule in the grammar. */
static void append_computed(text *out, VALUE string) {
    if (!RB_TYPE_P(string, T_STRING)) return;
    const char *name = RSTRING_PTR(string);
    size_t size = (size_t)RSTRING_LEN(string);
    bool has_meaning = has_prefix(name, size, "__temp__") || has_prefix(name, size, "_reduce_");
    for (size_t start = 0, end = 0; start < size; start = end) {
        while (end < size && rb_isalnum(name[end]))
            end++;
        if (end == start) end++;
        if (!has_meaning && is_serial(name + start, end - start, *name == '_'))
            append_literal(out, "*");
        else
            append(out, name + start, end - start);
    }
    RB_GC_GUARD(string);
}

static bool is_module(VALUE object) {
    return RB_TYPE_P(object, T_CLASS) || RB_TYPE_P(object, T_MODULE);
}

static bool is_singleton_class(VALUE module) {
    return RB_TYPE_P(module, T_CLASS) && RB_FL_TEST(module, RUBY_FL_SINGLETON);
}

static VALUE attached_object(VALUE singleton_class) {
#if RUBY_API_VERSION_CODE >= 30200
    return rb_class_attached_object(singleton_class);
#else
    return rb_attr_get(singleton_class, attached_id);
#endif
}

/* Gives the class itself if it has a name, or else the nearest ancestor that has one. */
static VALUE named_ancestor(VALUE klass) {
    while (RTEST(klass) && NIL_P(rb_mod_name(klass)))
        klass = rb_class_real(rb_class_get_superclass(klass));
    return RTEST(klass) ? klass : rb_cObject;
}

/* What has no name is described as its `inspect` would, less the address. */
static void append_object(text *out, VALUE object, int depth_left) {
    if (depth_left == 0) return;
    VALUE name = is_module(object) ? rb_mod_name(object) : Qnil;
    VALUE refined = RB_TYPE_P(object, T_MODULE) ? rb_attr_get(object, refined_class_id) : Qnil;
    if (!NIL_P(name)) {
        append_string(out, name);
        return;
    }
    append_literal(out, "#<");
    if (is_module(refined)) {
        append_literal(out, "refinement:");
        append_object(out, refined, depth_left - 1);
        append_literal(out, "@");
        append_object(out, rb_attr_get(object, refiner_id), depth_left - 1);
    } else if (is_singleton_class(object)) {
        append_literal(out, "Class:");
        append_object(out, attached_object(object), depth_left - 1);
    } else if (RB_TYPE_P(object, T_CLASS)) {
        VALUE ancestor = named_ancestor(object);
        append_literal(out, ancestor == rb_cObject ? "Class" : "Class < ");
        if (ancestor != rb_cObject) append_string(out, rb_mod_name(ancestor));
    } else {
        append_object(out, rb_obj_class(object), depth_left - 1);
    }
    append_literal(out, ">");
}

/* Appends `Cart#` or `Cart.`, or nothing for code outside any method. */
static void append_owner(text *out, VALUE frame) {
    enum { MOST_DEPTH = 4 };
    if (!inp_control.knows_methods) {
        append_string(out, rb_profile_frame_classpath(frame));
        if (out->size)
            append_literal(out, RTEST(rb_profile_frame_singleton_method_p(frame)) ? "." : "#");
        return;
    }
    if (inp_kind_of(frame) != INP_METHOD_ENTRY) return;
    VALUE owner = ((const inp_method_entry *)frame)->owner;
    /* Including or prepending puts a stand-in among the ancestors. */
    for (int depth = 0; depth < MOST_DEPTH && RB_TYPE_P(owner, T_ICLASS); depth++)
        owner = RBASIC(owner)->klass;
    if (!is_module(owner)) return;
    bool is_singleton = is_singleton_class(owner);
    append_object(out, is_singleton ? attached_object(owner) : owner, MOST_DEPTH);
    append_literal(out, is_singleton ? "." : "#");
}

void inp_names_settle(VALUE frame, inprof_name provisional, uint32_t first_line) {
    text name;
    name.size = 0;
    append_owner(&name, frame);
    VALUE code = inp_frames_code_of(frame), label = rb_profile_frame_label(code);
    if (code != frame)
        append_computed(&name, rb_id2str(((const inp_method_entry *)frame)->name));
    else if (NIL_P(label))
        append_string(&name, rb_profile_frame_method_name(frame));
    else if (NIL_P(rb_profile_frame_absolute_path(code))) /* it was evaluated from text */
        append_computed(&name, label);
    else
        append_string(&name, label);
    drop_addresses(&name);

    VALUE file = inp_frames_file_of(code);
    size_t file_size = NIL_P(file) ? 0 : (size_t)RSTRING_LEN(file);
    inprof_name_settle(
        provisional, (inprof_text){name.bytes, name.size},
        (inprof_text){file_size ? RSTRING_PTR(file) : NULL,
                      file_size < INPROF_MAX_FILE_SIZE ? file_size : INPROF_MAX_FILE_SIZE},
        first_line);
    RB_GC_GUARD(file);
}

void inp_names_define(void) {
    attached_id = rb_intern("__attached__");
    refined_class_id = rb_intern("__refined_class__");
    refiner_id = rb_intern("__defined_at__");
}
