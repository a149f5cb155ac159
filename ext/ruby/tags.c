/* Inprof.tag, Inprof.tag_process, Inprof::Scope and Inprof.current_tags. Request data must never
 * make these raise. */
#include "binding.h"

#include <ruby/encoding.h>

#include "capture/sample.h"
#include "reading/misuse.h"

static VALUE scope_class;
static int utf8, us_ascii, binary;

static VALUE call_to_s(VALUE (*on_error)(VALUE object, VALUE error), VALUE object) {
    return rb_rescue2(rb_obj_as_string, object, on_error, object, rb_eStandardError,
                      rb_eScriptError, rb_eSysStackError, (VALUE)0);
}

static VALUE no_text(VALUE object, VALUE error) {
    (void)object, (void)error;
    return Qnil;
}

/* If to_s works at the second try, the exception has only interrupted it, as a trap's does. */
static VALUE unprintable(VALUE object, VALUE error) {
    if (!NIL_P(call_to_s(no_text, object))) rb_exc_raise(error);
    return rb_sprintf("<unprintable %" PRIsVALUE ">", rb_obj_class(object));
}

/* Bytes that cannot be converted are left for the core to repair. */
static VALUE text_of(VALUE object) {
    if (NIL_P(object)) return Qnil;
    if (RB_SYMBOL_P(object))
        object = rb_sym2str(object);
    else if (RB_FIXNUM_P(object))
        object = rb_fix2str(object, 10);
    else if (!RB_TYPE_P(object, T_STRING))
        object = call_to_s(unprintable, object);
    int encoding = RB_ENCODING_GET(object);
    if (encoding == utf8 || encoding == us_ascii || encoding == binary) return object;
    return rb_str_conv_enc_opts(object, NULL, rb_utf8_encoding(),
                                RUBY_ECONV_INVALID_REPLACE | RUBY_ECONV_UNDEF_REPLACE, Qnil);
}

static int list_pair(VALUE key, VALUE value, VALUE context) {
    VALUE **next = (VALUE **)context;
    *(*next)++ = key;
    *(*next)++ = value;
    return ST_CONTINUE;
}

static inprof_text bytes_of(VALUE text) {
    return NIL_P(text) ? (inprof_text){0}
                       : (inprof_text){RSTRING_PTR(text), (size_t)RSTRING_LEN(text)};
}

inprof_tags *inp_tags_from(VALUE hash) {
    if (!RB_TYPE_P(hash, T_HASH)) hash = rb_convert_type(hash, T_HASH, "Hash", "to_hash");
    size_t count = RHASH_SIZE(hash);
    VALUE objects_owner, tags_owner;
    VALUE *objects = RB_ALLOCV_N(VALUE, objects_owner, 2 * count + 1), *next = objects;
    inprof_tag *listed = RB_ALLOCV_N(inprof_tag, tags_owner, count + 1);
    rb_hash_foreach(hash, list_pair, (VALUE)&next);
    /* All are converted before any is pointed into, since a to_s may change another. */
    for (VALUE *object = objects; object < next; object++)
        *object = text_of(*object);
    for (size_t i = 0; i < count; i++)
        listed[i] = (inprof_tag){bytes_of(objects[2 * i]), bytes_of(objects[2 * i + 1])};
    inprof_error error;
    inprof_tags *tags = inprof_tags_new(listed, count, &error);
    /* Most are on the stack, and freeing nothing would cost two locked instructions. */
    if (objects_owner) RB_ALLOCV_END(objects_owner);
    if (tags_owner) RB_ALLOCV_END(tags_owner);
    if (!tags) inp_raise(&error);
    return tags;
}

typedef struct entered {
    inprof_tags **slot;
    inprof_tags *block;
} entered;

/* Takes over the reference, so that a fiber which is abandoned inside a block leaks nothing. */
static void enter(const entered *self) {
    inprof_deferred_samples_complete(inp_ruby_complete);
    if (!self->slot)
        inprof_tags_release(self->block);
    else if (!inprof_tags_enter_at(self->slot, self->block))
        rb_memerror();
}

static VALUE leave(VALUE data) {
    const entered *self = (const entered *)data;
    inprof_deferred_samples_complete(inp_ruby_complete);
    if (self->slot && !inprof_tags_leave_at(self->slot, self->block)) rb_memerror();
    return Qnil;
}

static VALUE yield_nothing(VALUE unused) {
    (void)unused;
    return rb_yield_values(0);
}

static void release(void *tags) {
    inprof_tags_release(tags);
}

static const rb_data_type_t scope_type = {.wrap_struct_name = "Inprof::Scope",
                                          .function = {.dfree = release},
                                          .flags = RUBY_TYPED_FREE_IMMEDIATELY |
                                                   RUBY_TYPED_WB_PROTECTED};

static const rb_data_type_t process_scope_type = {.wrap_struct_name = "Inprof::Scope",
                                                  .function = {.dfree = release},
                                                  .parent = &scope_type,
                                                  .flags = RUBY_TYPED_FREE_IMMEDIATELY |
                                                           RUBY_TYPED_WB_PROTECTED};

static void end_process_block(void *tags) {
    inprof_process_tags_leave(tags);
    inprof_tags_release(tags);
}

/* A fiber that is abandoned inside a block runs no `ensure`, so the collector ends the block. */
static const rb_data_type_t process_block_type = {.wrap_struct_name = "inprof process tags",
                                                  .function = {.dfree = end_process_block},
                                                  .flags = RUBY_TYPED_WB_PROTECTED};

static VALUE hash_of(int count, const VALUE *arguments) {
    rb_check_arity(count, 0, 2);
    VALUE hash = count == 0 || NIL_P(arguments[0]) ? rb_hash_new() : arguments[0];
    if (count == 2)
        hash = rb_funcall(rb_convert_type(hash, T_HASH, "Hash", "to_hash"), rb_intern("merge"), 1,
                          arguments[1]);
    return hash;
}

static VALUE tag(int count, VALUE *arguments, VALUE module) {
    (void)module;
    VALUE hash = hash_of(count, arguments);
    VALUE scope = rb_block_given_p() ? Qnil : TypedData_Wrap_Struct(scope_class, &scope_type, NULL);
    entered self = {.slot = inp_fiber_slot()};
    self.block = inp_tags_from(hash);
    if (!NIL_P(scope)) RTYPEDDATA_DATA(scope) = inprof_tags_retain(self.block);
    enter(&self);
    return NIL_P(scope) ? rb_ensure(yield_nothing, Qnil, leave, (VALUE)&self) : scope;
}

static VALUE leave_process(VALUE owner) {
    inprof_tags *block = RTYPEDDATA_DATA(owner);
    inprof_deferred_samples_complete(inp_ruby_complete);
    inprof_process_tags_leave(block);
    return inp_fiber_tags() ? leave((VALUE) & (entered){inp_fiber_slot(), block}) : Qnil;
}

static VALUE end_block(VALUE owner) {
    leave_process(owner);
    inprof_tags_release(RTYPEDDATA_DATA(owner));
    RTYPEDDATA_DATA(owner) = NULL;
    return Qnil;
}

static VALUE tag_process(int count, VALUE *arguments, VALUE module) {
    (void)module;
    VALUE hash = hash_of(count, arguments);
    VALUE owner = rb_block_given_p()
                      ? TypedData_Wrap_Struct(0, &process_block_type, NULL)
                      : TypedData_Wrap_Struct(scope_class, &process_scope_type, NULL);
    entered self = {.slot = inp_fiber_slot()};
    RTYPEDDATA_DATA(owner) = self.block = inp_tags_from(hash);
    inprof_deferred_samples_complete(inp_ruby_complete);
    if (!inprof_process_tags_enter(inp_fiber_tags(), self.block)) rb_memerror();
    inprof_tags_retain(self.block);
    enter(&self);
    VALUE result = rb_block_given_p() ? rb_ensure(yield_nothing, Qnil, end_block, owner) : owner;
    RB_GC_GUARD(owner);
    return result;
}

static VALUE scope_close(VALUE scope) {
    inp_refuse_block("Inprof::Scope#close");
    inprof_tags *block = rb_check_typeddata(scope, &scope_type);
    if (RTYPEDDATA_TYPE(scope) == &process_scope_type) return leave_process(scope);
    return inp_fiber_tags() ? leave((VALUE) & (entered){inp_fiber_slot(), block}) : Qnil;
}

static VALUE current_tags(VALUE module) {
    (void)module;
    inp_refuse_block("Inprof.current_tags");
    inprof_tag listed[INPROF_MAX_TAGS];
    return inp_to_hash(listed, inprof_tags_list(inp_fiber_tags(), listed));
}

void inp_tags_define(VALUE module) {
    utf8 = rb_utf8_encindex();
    us_ascii = rb_usascii_encindex();
    binary = rb_ascii8bit_encindex();
    rb_define_singleton_method(module, "tag", tag, -1);
    rb_define_singleton_method(module, "tag_process", tag_process, -1);
    rb_define_singleton_method(module, "current_tags", current_tags, 0);
    scope_class = rb_define_class_under(module, "Scope", rb_cObject);
    rb_undef_alloc_func(scope_class);
    rb_define_method(scope_class, "close", scope_close, 0);
}
