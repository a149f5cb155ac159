/* Defines the methods of Inprof::Profile that lib/ruby/inprof/profile.rb builds on. */
#include "reading/reading.h"

#include "reading/misuse.h"

#include <ruby/encoding.h>

static VALUE profile_class;

typedef struct profile_data {
    inprof_profile *profile;
} profile_data;

/* Without this the collector would see no reason to run, however many profiles a loop of snapshots
 * has thrown away. */
void inp_profile_tell_collector(const inprof_profile *profile) {
    rb_gc_adjust_memory_usage((ssize_t)inprof_profile_size(profile));
}

static void free_profile(void *data) {
    inprof_profile *profile = ((profile_data *)data)->profile;
    if (profile) rb_gc_adjust_memory_usage(-(ssize_t)inprof_profile_size(profile));
    inprof_profile_free(profile);
    ruby_xfree(data);
}

static const rb_data_type_t profile_type = {.wrap_struct_name = "Inprof::Profile",
                                            .function = {.dfree = free_profile},
                                            .flags = RUBY_TYPED_FREE_IMMEDIATELY |
                                                     RUBY_TYPED_WB_PROTECTED};

static void free_cursor(void *cursor) {
    inprof_cursor_free(cursor);
}

/* The cursor is a Ruby object, since an Enumerator may be abandoned halfway. */
static const rb_data_type_t cursor_type = {.wrap_struct_name = "inprof cursor",
                                           .function = {.dfree = free_cursor},
                                           .flags = RUBY_TYPED_FREE_IMMEDIATELY |
                                                    RUBY_TYPED_WB_PROTECTED};

VALUE inp_profile_object(inprof_profile ***slot) {
    profile_data *data = ruby_xcalloc(1, sizeof *data);
    *slot = &data->profile;
    return TypedData_Wrap_Struct(profile_class, &profile_type, data);
}

static inprof_profile *profile_in(VALUE self) {
    return ((profile_data *)rb_check_typeddata(self, &profile_type))->profile;
}

typedef struct call {
    const inprof_profile *profile, *other;
    char **strings; /* This holds what is asked for, and then each name and its value. */
    inprof_option *options;
    size_t count;
    inprof_tag *tags; /* These are the first of those pairs. */
    size_t tag_count;
    inprof_profile **narrowed;
    void *(*function)(void *self);
    void *result;
    inprof_error error;
} call;

static void *save_without_gvl(void *data) {
    call *self = data;
    return inprof_profile_export(self->profile, self->strings[0], self->options, self->count,
                                 &self->error);
}

static void *render_without_gvl(void *data) {
    call *self = data;
    if (strcmp(self->strings[0], "diff") == 0)
        return inprof_profile_diff(self->profile, self->other, self->options, self->count,
                                   &self->error);
    return (strcmp(self->strings[0], "annotate") == 0
                ? inprof_profile_annotate
                : inprof_profile_report)(self->profile, self->options, self->count, &self->error);
}

static void *filter_without_gvl(void *data) {
    call *self = data;
    for (size_t i = 0; i < self->tag_count; i++) {
        const inprof_option *pair = &self->options[i];
        self->tags[i] =
            (inprof_tag){{pair->name, strlen(pair->name)}, {pair->value, strlen(pair->value)}};
    }
    *self->narrowed = inprof_profile_filter(self->profile, self->tags, self->tag_count,
                                            self->options + self->tag_count,
                                            self->count - self->tag_count, &self->error);
    return *self->narrowed;
}

static void call_function(void *data) {
    call *self = data;
    self->result = self->function(self);
}

static void *call_without_gvl(VALUE self, VALUE strings, call *work, void *(*function)(void *)) {
    VALUE owners[3];
    work->profile = profile_in(self);
    work->strings = inp_c_strings(strings, &owners[0]);
    work->count = (size_t)RARRAY_LEN(strings) / 2;
    work->options =
        rb_alloc_tmp_buffer(&owners[1], (long)((work->count + 1) * sizeof(inprof_option)));
    work->tags =
        rb_alloc_tmp_buffer(&owners[2], (long)((work->tag_count + 1) * sizeof(inprof_tag)));
    for (size_t i = 0; i < work->count; i++)
        work->options[i] = (inprof_option){work->strings[2 * i + 1], work->strings[2 * i + 2]};
    work->function = function;
    inp_call_core(call_function, work);
    for (size_t i = 0; i < sizeof owners / sizeof *owners; i++)
        rb_free_tmp_buffer(&owners[i]);
    RB_GC_GUARD(self);
    if (!work->result) inp_raise(&work->error);
    return work->result;
}

static VALUE take_text(char *owned) {
    VALUE text = rb_utf8_str_new_cstr(owned);
    free(owned);
    return text;
}

static VALUE write_file(VALUE self, VALUE path, VALUE options) {
    VALUE strings = rb_ary_plus(rb_ary_new_from_args(1, rb_get_path(path)), options);
    return take_text(call_without_gvl(self, strings, &(call){0}, save_without_gvl));
}

static VALUE render(VALUE self, VALUE strings, VALUE other) {
    VALUE text = take_text(
        call_without_gvl(self, strings, &(call){.other = profile_in(other)}, render_without_gvl));
    RB_GC_GUARD(other);
    return text;
}

static VALUE narrow(VALUE self, VALUE strings, VALUE tag_count) {
    call work = {.tag_count = NUM2SIZET(tag_count)};
    VALUE narrowed = inp_profile_object(&work.narrowed);
    inp_profile_tell_collector(call_without_gvl(self, strings, &work, filter_without_gvl));
    return narrowed;
}

static VALUE stats(VALUE self) {
    inp_refuse_block("Inprof::Profile#stats");
    VALUE hash = rb_hash_new();
    inprof_profile_stats(profile_in(self), inp_add_stat, (void *)hash);
    return hash;
}

static VALUE warnings(VALUE self) {
    VALUE all = rb_ary_new();
    const char *warning;
    for (size_t i = 0; (warning = inprof_profile_warning(profile_in(self), i)); i++)
        rb_ary_push(all, rb_utf8_str_new_cstr(warning));
    return all;
}

static VALUE interned(inprof_text text) {
    return rb_enc_interned_str(text.size ? text.data : "", (long)text.size, rb_utf8_encoding());
}

static VALUE stack_of(const inprof_sample *sample, VALUE frame_class, VALUE stacks) {
    VALUE stack = rb_hash_lookup(stacks, UINT2NUM(sample->stack_id));
    if (!NIL_P(stack)) return stack;
    stack = rb_ary_new_capa((long)sample->frame_count);
    for (const inprof_frame *frame = sample->frames; frame < sample->frames + sample->frame_count;
         frame++)
        rb_ary_push(stack,
                    rb_obj_freeze(rb_struct_new(frame_class, interned(frame->name),
                                                interned(frame->file), UINT2NUM(frame->line))));
    return rb_hash_aset(stacks, UINT2NUM(sample->stack_id), rb_obj_freeze(stack));
}

static VALUE values_of(const inprof_sample *sample) {
    VALUE values = rb_hash_new();
    for (size_t i = 0; i < sample->value_count; i++)
        rb_hash_aset(values, ID2SYM(rb_intern(sample->values[i].type)),
                     LL2NUM(sample->values[i].amount));
    return values;
}

static VALUE each_sample(VALUE self, VALUE sample_class, VALUE frame_class) {
    VALUE owner = TypedData_Wrap_Struct(0, &cursor_type, NULL), stacks = rb_hash_new();
    inprof_error error;
    inprof_cursor *cursor = inprof_cursor_new(profile_in(self), &error);
    if (!cursor) inp_raise(&error);
    RTYPEDDATA_DATA(owner) = cursor;
    for (const inprof_sample *sample; (sample = inprof_cursor_next(cursor));)
        rb_yield(rb_struct_new(sample_class, stack_of(sample, frame_class, stacks),
                               inp_to_hash(sample->tags, sample->tag_count), values_of(sample),
                               DBL2NUM((double)sample->time / 1e9), LL2NUM(sample->pid),
                               LL2NUM(sample->thread_id), interned(sample->thread_name),
                               sample->thread_state ? rb_interned_str_cstr(sample->thread_state)
                                                    : Qnil));
    RB_GC_GUARD(owner);
    return self;
}

void inp_profile_define(VALUE module) {
    profile_class = rb_define_class_under(module, "Profile", rb_cObject);
    rb_undef_alloc_func(profile_class);
    rb_define_method(profile_class, "stats", stats, 0);
    rb_define_private_method(profile_class, "write_file", write_file, 2);
    rb_define_private_method(profile_class, "render", render, 2);
    rb_define_private_method(profile_class, "narrow", narrow, 2);
    rb_define_private_method(profile_class, "warnings", warnings, 0);
    rb_define_private_method(profile_class, "each_sample", each_sample, 2);
}
