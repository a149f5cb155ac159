/* Tags belong to the fiber. One that has had any owns a holder, in a hidden instance variable, and
 * the holder owns the fiber's entry in the handler's table. It also pins the fiber, whose address
 * is the key, and the two are collected together. */
#include "binding.h"

#include <ruby/debug.h>
#include <sched.h>

#include "capture/fiber_table.h"
#include "capture/sample.h"
#include "carrying.h"

static ID holder_id;
static atomic_bool tags_are_in_use;

/* Writers are in different Ractors at worst, and are done in nanoseconds. */
static atomic_bool is_writing;
static inp_fiber_entry *spare_entries;

static void begin_writing(void) {
    while (atomic_exchange(&is_writing, true))
        sched_yield();
}

static void end_writing(void) {
    is_writing = false;
}

/* A writer in another Ractor does not exist in a forked child. Each of its changes to a chain is
 * one store, so only a version can have been left odd. */
static void reset_in_child(void) {
    for (size_t i = 0; is_writing && i < 1 << INP_FIBER_BUCKET_BITS; i++)
        if (inp_fiber_table[i].version % 2) inp_fiber_table[i].version++;
    end_writing();
}

/* Takes `entry`, or with NULL whichever has that key, out of the table. */
static void unlink_entry(uintptr_t fiber, const inp_fiber_entry *entry) {
    inp_fiber_bucket *bucket = inp_fiber_bucket_of(fiber);
    inp_fiber_entry *_Atomic *link = &bucket->first;
    while (*link && (entry ? *link != entry : (*link)->fiber != fiber))
        link = &(*link)->next;
    if (!*link) return;
    bucket->version++;
    *link = (*link)->next;
    bucket->version++;
}

/* A dead fiber's address can be used again before its holder is swept. */
void inp_fiber_forget_predecessor(VALUE fiber) {
    if (!inp_fiber_bucket_of(fiber)->first) return;
    begin_writing();
    unlink_entry(fiber, NULL);
    end_writing();
}

/* No library is called while writing, since Ruby would jump out of an overflow of the stack there.
 */
static inp_fiber_entry *take_entry(void) {
    begin_writing();
    inp_fiber_entry *entry = spare_entries;
    if (entry) spare_entries = entry->next;
    end_writing();
    return entry ? entry : calloc(1, sizeof *entry);
}

static inp_fiber_entry *add_entry(VALUE fiber) {
    inp_fiber_bucket *bucket = inp_fiber_bucket_of(fiber);
    inp_fiber_entry *entry = take_entry();
    begin_writing();
    unlink_entry(fiber, NULL);
    if (entry) {
        entry->fiber = fiber;
        entry->next = bucket->first;
        bucket->first = entry;
    }
    end_writing();
    return entry;
}

static void mark_holder(void *entry) {
    rb_gc_mark(((inp_fiber_entry *)entry)->fiber);
}

static void free_holder(void *data) {
    inp_fiber_entry *entry = data;
    begin_writing();
    unlink_entry(entry->fiber, entry);
    inprof_tags *tags = __atomic_exchange_n(&entry->tags, NULL, __ATOMIC_RELAXED);
    entry->next = spare_entries;
    spare_entries = entry;
    end_writing();
    inprof_tags_release(tags);
}

static const rb_data_type_t holder_type = {.wrap_struct_name = "inprof tags",
                                           .function = {.dmark = mark_holder, .dfree = free_holder},
                                           .flags = RUBY_TYPED_FREE_IMMEDIATELY |
                                                    RUBY_TYPED_WB_PROTECTED};

/* `holder` is nil or false if there is none. */
static inprof_tags *tags_in(VALUE holder) {
    return RTEST(holder) ? ((inp_fiber_entry *)RTYPEDDATA_DATA(holder))->tags : NULL;
}

static VALUE new_holder(VALUE fiber, inprof_tags *inherited) {
    tags_are_in_use = true;
    VALUE holder = TypedData_Wrap_Struct(0, &holder_type, NULL);
    inp_fiber_entry *entry = add_entry(fiber);
    if (!entry) rb_memerror();
    entry->tags = inprof_tags_retain(inherited);
    RTYPEDDATA_DATA(holder) = entry;
    RB_OBJ_WRITTEN(holder, Qundef, fiber);
    rb_ivar_set(fiber, holder_id, holder);
    return holder;
}

bool inp_fibers_have_had_tags(void) {
    return tags_are_in_use;
}

inprof_tags *inp_tags_of_fiber(VALUE fiber) {
    return tags_in(rb_attr_get(fiber, holder_id));
}

inprof_tags *inp_fiber_tags(void) {
    return tags_are_in_use ? inp_tags_of_fiber(rb_fiber_current()) : NULL;
}

bool inp_fiber_has_holder(void) {
    return RTEST(rb_attr_get(rb_fiber_current(), holder_id));
}

inprof_tags **inp_fiber_slot(void) {
    VALUE fiber = rb_fiber_current(), holder = rb_attr_get(fiber, holder_id);
    if (!RTEST(holder)) {
        if (RB_OBJ_FROZEN(fiber)) return NULL;
        holder = new_holder(fiber, NULL);
        inp_thread_note_fiber(holder);
    }
    return &((inp_fiber_entry *)RTYPEDDATA_DATA(holder))->tags;
}

/* false marks a fiber whose creator had no tags, so that it takes none from its first resumer. */
static VALUE inherit_tags(VALUE native, VALUE fiber) {
    (void)native;
    if (RB_OBJ_FROZEN(fiber)) return Qnil;
    inprof_tags *inherited = inp_fiber_tags();
    if (inherited) {
        new_holder(fiber, inherited);
    } else {
        inp_fiber_forget_predecessor(fiber);
        rb_ivar_set(fiber, holder_id, Qfalse);
    }
    return Qnil;
}

static bool has_just_begun(void) {
    VALUE frame;
    return rb_profile_frames(0, 1, &frame, NULL) == 0;
}

/* A fiber made in C, as Enumerator's is, is first heard of here. It is resumed as soon as it is
 * made, so the fiber before it is its creator. */
static void on_switch(rb_event_flag_t event, VALUE data, VALUE self, ID method, VALUE klass) {
    (void)event, (void)data, (void)self, (void)method, (void)klass;
    inprof_deferred_samples_complete(inp_ruby_complete);
    if (!tags_are_in_use) return;
    VALUE fiber = rb_fiber_current(), holder = rb_attr_get(fiber, holder_id);
    VALUE before = inp_thread_last_fiber();
    if (inprof_span_is_due()) inprof_span_end(tags_in(before), true);
    if (NIL_P(holder) && has_just_begun()) {
        if (tags_in(before) && !RB_OBJ_FROZEN(fiber))
            holder = new_holder(fiber, tags_in(before));
        else
            inp_fiber_forget_predecessor(fiber);
    }
    if (RTEST(holder) ? holder != before : RTEST(before))
        inp_thread_note_fiber(RTEST(holder) ? holder : Qfalse);
}

void inp_fibers_define(VALUE native) {
    inp_carrying_define(native);
    holder_id = rb_intern("inprof_tags");
    inprof_fork_reset_add(reset_in_child);
    rb_define_singleton_method(native, "inherit_tags", inherit_tags, 1);
    rb_add_event_hook(on_switch, RUBY_EVENT_FIBER_SWITCH, Qnil);
}
