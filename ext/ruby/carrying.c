/* Inprof::Native::Tags holds the tags that a fiber had at one moment. While it is applied they take
 * the place of the running fiber's, so that none of a worker's or of another job's show through. */
#include "carrying.h"

#include "capture/sample.h"

static VALUE tags_class, no_tags;

static void release(void *tags) {
    inprof_tags_release(tags);
}

static const rb_data_type_t tags_type = {
    .wrap_struct_name = "Inprof::Native::Tags",
    .function = {.dfree = release},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE};

static VALUE current(VALUE klass) {
    (void)klass;
    if (!inp_fiber_tags()) return no_tags;
    VALUE held = TypedData_Wrap_Struct(tags_class, &tags_type, NULL);
    RTYPEDDATA_DATA(held) = inprof_tags_retain(inp_fiber_tags());
    return held;
}

static VALUE are_in_use(VALUE klass) {
    (void)klass;
    return inp_fibers_have_had_tags() ? Qtrue : Qfalse;
}

/* Deferred samples get their tags when they are completed, and the handler must never find a set
 * that has been freed. */
static void put_in_place(VALUE held) {
    inprof_tags *tags = RTYPEDDATA_DATA(held);
    inprof_tags **slot = tags == inp_fiber_tags() ? NULL : inp_fiber_slot();
    if (!slot) return;
    inprof_deferred_samples_complete(inp_ruby_complete);
    if (inprof_span_is_due()) inprof_span_end(*slot, true);
    inprof_tags *before = __atomic_exchange_n(slot, inprof_tags_retain(tags), __ATOMIC_ACQ_REL);
    inprof_tags_release(before);
}

static VALUE put_back(VALUE held) {
    put_in_place(held);
    return Qnil;
}

static VALUE yield_nothing(VALUE unused) {
    (void)unused;
    return rb_yield_values(0);
}

/* What the fiber had is kept in an object, so that one which is abandoned leaks nothing. Work that
 * runs on the spot under its submitter's tags may open and close scopes as a plain call does. */
static VALUE apply(VALUE held) {
    inprof_tags *tags = rb_check_typeddata(held, &tags_type);
    if (tags && tags == inp_fiber_tags()) return rb_yield_values(0);
    VALUE before = current(tags_class);
    put_in_place(held);
    VALUE result = rb_ensure(yield_nothing, Qnil, put_back, before);
    RB_GC_GUARD(before);
    return result;
}

static VALUE are_open_in(VALUE held, VALUE fiber) {
    inprof_tags *tags = rb_check_typeddata(held, &tags_type);
    return inprof_tags_are_within(inp_tags_of_fiber(fiber), tags) ? Qtrue : Qfalse;
}

/* The libraries that hand work over are known by the names of their classes. */
static VALUE name_of(VALUE native, VALUE subclass) {
    (void)native;
    return RB_TYPE_P(subclass, T_CLASS) ? rb_mod_name(subclass) : Qnil;
}

void inp_carrying_define(VALUE native) {
    rb_define_singleton_method(native, "name_of", name_of, 1);
    tags_class = rb_define_class_under(native, "Tags", rb_cObject);
    rb_undef_alloc_func(tags_class);
    no_tags = rb_obj_freeze(TypedData_Wrap_Struct(tags_class, &tags_type, NULL));
    rb_define_const(tags_class, "NONE", no_tags);
    rb_gc_register_mark_object(no_tags);
    rb_define_singleton_method(tags_class, "current", current, 0);
    rb_define_singleton_method(tags_class, "in_use?", are_in_use, 0);
    rb_define_method(tags_class, "apply", apply, 0);
    rb_define_method(tags_class, "open_in?", are_open_in, 1);
}
