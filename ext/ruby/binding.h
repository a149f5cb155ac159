/* What the files of the extension share. Context: with the GVL, in any Ractor. */
#ifndef INP_RUBY_BINDING_H
#define INP_RUBY_BINDING_H

#include <ruby.h>
#include <stdatomic.h>

#include "inprof/runtime.h"
#include "reading/reading.h"

/* extension.c: the first before each start, the second after each start and stop. */
void inp_prepare_runtime(bool has_jit);
void inp_follow_mode(void);

/* blocked.c and gvl.c: the first two fill in the runtime's wall mode. */
void inp_blocked_prepare(inprof_runtime *runtime);
bool inp_gvl_describe(inprof_runtime *runtime);
void inp_gvl_follow(void);

/* allocations.c */
void inp_allocations_define(VALUE native);
void inp_allocations_follow(bool is_wanted);

/* loads.c */
void inp_loads_follow(void);

/* following.c */
void inp_following_define(VALUE native);
void inp_update_environment(void);

/* tags.c */
void inp_tags_define(VALUE module);
inprof_tags *inp_tags_from(VALUE hash);

/* fibers.c: the current fiber's tags. The first gives them borrowed. The second gives their
 * place, which lasts as long as the fiber, or NULL if that is frozen. */
void inp_fibers_define(VALUE native);
inprof_tags *inp_fiber_tags(void);
inprof_tags **inp_fiber_slot(void);
bool inp_fiber_has_holder(void);
void inp_fiber_forget_predecessor(VALUE fiber);

/* threads.c. The current thread remembers the holder of its running fiber's tags, or false; until
 * its root fiber exists that is nil. */
void inp_threads_define(VALUE native);
void inp_thread_note_fiber(VALUE holder);
VALUE inp_thread_last_fiber(void);
bool inp_threads_are_shared(void);
bool inp_is_main_ractor(void);

/* layout.c. It must be called from within a method that this extension defines. */
void inp_layout_check(void);

/* names.c: gives a frame its full name. */
void inp_names_define(void);
void inp_names_settle(VALUE frame, inprof_name provisional, uint32_t first_line);

/* naming.c */
void inp_naming_define(void);
void inp_request_follow_up(void); /* on any thread: has a job call inp_follow_mode */
extern atomic_bool inp_is_naming;

/* Completes this thread's held samples, and settles every provisional name. */
void inp_catch_up(void);

#endif
