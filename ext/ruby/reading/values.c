/* Turns the core's errors, text and figures into Ruby's, and back. */
#include "reading/reading.h"

static VALUE base_error;

void inp_values_define(VALUE module) {
    base_error = rb_define_class_under(module, "Error", rb_eStandardError);
}

void inp_raise(const inprof_error *error) {
    if (error->kind == INPROF_NO_MEMORY) rb_memerror();
    VALUE kind = error->kind == INPROF_BAD_ARGUMENT ? rb_eArgError : base_error;
    rb_exc_raise(rb_exc_new_str(kind, rb_utf8_str_new_cstr(error->message)));
}

VALUE inp_to_string(inprof_text text) {
    return rb_utf8_str_new(text.size ? text.data : "", (long)text.size);
}

VALUE inp_to_hash(const inprof_tag *tags, size_t count) {
    VALUE hash = rb_hash_new();
    for (size_t i = 0; i < count; i++)
        rb_hash_aset(hash, rb_obj_freeze(inp_to_string(tags[i].key)), inp_to_string(tags[i].value));
    return hash;
}

static VALUE value_of(const inprof_stat *stat) {
    if (stat->type == INPROF_STAT_COUNT) return ULL2NUM(stat->count);
    if (stat->type == INPROF_STAT_REAL) return DBL2NUM(stat->real);
    return stat->text ? rb_utf8_str_new_cstr(stat->text) : Qnil;
}

void inp_add_stat(const inprof_stat *stat, void *context) {
    VALUE group = (VALUE)context;
    if (stat->group) {
        VALUE key = ID2SYM(rb_intern(stat->group));
        if (NIL_P(rb_hash_lookup(group, key))) rb_hash_aset(group, key, rb_hash_new());
        group = rb_hash_lookup(group, key);
    }
    rb_hash_aset(group, ID2SYM(rb_intern(stat->name)), value_of(stat));
}

/* The strings are copied out of Ruby's heap, because they are used without the GVL, while objects
 * may move. */
char **inp_c_strings(VALUE strings, VALUE *owner) {
    Check_Type(strings, T_ARRAY);
    long count = RARRAY_LEN(strings), size = (count + 1) * (long)sizeof(char *);
    for (long i = 0; i < count; i++) {
        VALUE string = RARRAY_AREF(strings, i);
        if (NIL_P(string)) continue;
        Check_Type(string, T_STRING);
        if (memchr(RSTRING_PTR(string), 0, (size_t)RSTRING_LEN(string)))
            rb_raise(rb_eArgError, "%+" PRIsVALUE " must not hold a NUL character", string);
        size += RSTRING_LEN(string) + 1;
    }
    char **pointers = rb_alloc_tmp_buffer(owner, size), *at = (char *)(pointers + count + 1);
    memset(pointers, 0, (size_t)size);
    for (long i = 0; i < count; i++) {
        VALUE string = RARRAY_AREF(strings, i);
        if (NIL_P(string)) continue;
        pointers[i] = memcpy(at, RSTRING_PTR(string), (size_t)RSTRING_LEN(string));
        at += RSTRING_LEN(string) + 1;
    }
    return pointers;
}
