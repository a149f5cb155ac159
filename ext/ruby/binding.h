/* What the files of the extension share. Context: with the GVL, in any Ractor. */
#ifndef INP_RUBY_BINDING_H
#define INP_RUBY_BINDING_H

#include <ruby.h>
#include <stdatomic.h>

#include "inprof/runtime.h"
#include "reading/reading.h"

/* ---- Starting and stopping ---- */

/* Defines Inprof.start, stop, run and snapshot, and what joins a parent's sampling. */
void inp_sampling_define(VALUE module, VALUE native);

/* Puts in the hooks that the sampling now needs, and takes out the others. */
void inp_follow_mode(void);

/* Has a postponed job call inp_follow_mode. Any thread may call this, even without the GVL. */
void inp_request_follow_up(void);

/* Gives the environment what children need to join the sampling, or takes that out. */
void inp_update_environment(void);

/* Learns whether Ruby's private structures are as expected. It must be called from within a method
 * that this extension defines. */
void inp_layout_check(void);

/* Has the core told of each source file that is loaded from now on. */
void inp_loads_follow(void);

/* ---- Wall and alloc modes ---- */

/* Gives the runtime what wall mode needs of it. */
void inp_blocked_prepare(inprof_runtime *runtime);

/* Tells the runtime how to see that a thread waits for the GVL. It returns false if it cannot. */
bool inp_gvl_describe(inprof_runtime *runtime);

/* Hooks the GVL's events, where Ruby has them. The hook stays. */
void inp_gvl_follow(void);

/* Defines the methods that keep the allocation hook from crashing Ractors. */
void inp_allocations_define(VALUE native);

/* Hooks allocations, or unhooks them. */
void inp_allocations_follow(bool is_wanted);

/* ---- Tags and fibers ---- */

/* Defines Inprof.tag, tag_process and current_tags, and Inprof::Scope. */
void inp_tags_define(VALUE module);

/* Returns the tags in a Hash, for the caller to release. */
inprof_tags *inp_tags_from(VALUE hash);

/* Hooks fiber switches, and defines the methods that hand a fiber's tags on. */
void inp_fibers_define(VALUE native);

/* Returns the current fiber's tags, borrowed, or NULL. */
inprof_tags *inp_fiber_tags(void);

/* Returns where the current fiber keeps its tags for as long as it lives, or NULL if it is frozen.
 */
inprof_tags **inp_fiber_slot(void);

/* Returns whether the current fiber has the object that holds its tags. */
bool inp_fiber_has_holder(void);

/* Forgets the tags of any dead fiber that had the same address as this one. */
void inp_fiber_forget_predecessor(VALUE fiber);

/* ---- Threads ---- */

/* Hooks the start of threads, and defines the methods that register them. */
void inp_threads_define(VALUE native);

/* Has the current thread remember the holder of its running fiber's tags, or false for none. */
void inp_thread_note_fiber(VALUE holder);

/* Returns what the current thread has remembered, or nil if its root fiber does not exist yet. */
VALUE inp_thread_last_fiber(void);

/* Returns whether Ruby's threads move between native ones, as under RUBY_MN_THREADS=1. */
bool inp_threads_are_shared(void);

/* Returns whether the caller is in the main Ractor. */
bool inp_is_main_ractor(void);

/* ---- Names of frames ---- */

/* Prepares what inp_names_settle needs. */
void inp_names_define(void);

/* Gives the core a frame's full name in the place of the provisional one. */
void inp_names_settle(VALUE frame, inprof_name provisional, uint32_t first_line);

/* Registers the postponed job that names frames, and the object that keeps them alive till then. */
void inp_naming_define(void);

/* This is true while a thread is naming frames, whose allocations are not the program's. */
extern atomic_bool inp_is_naming;

/* Completes this thread's deferred samples, and settles every provisional name. */
void inp_catch_up(void);

/* Does the same, and has the signal handler leave no more frames to be named. */
void inp_catch_up_for_good(void);

#endif
