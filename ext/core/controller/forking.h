/* What happens round a fork: the one list of what a child resets, and the actions by which it goes
 * on. Context: the hooks of a fork, which log nothing and wait only briefly. */
#ifndef INP_CONTROLLER_FORKING_H
#define INP_CONTROLLER_FORKING_H

#include "controller/state.h"

/* Notes what the calling thread's forks are for, until the next call. Any code may call it. */
void inp_fork_set_intent(inprof_fork_intent intent);

/* Adds a function of the runtime's to what a child resets. Any code may call it. It returns false
 * if the list is full. */
bool inp_fork_add_reset(void (*reset)(void));

/* Returns the event that the calling thread's fork will be for the child. */
inp_control_event inp_fork_event(const inp_control_state *state);

/* Makes the process fit to be copied. It reads only the state's atomic fields. */
void inp_fork_prepare(const inp_control_state *state);

/* Undoes inp_fork_prepare in the parent. */
void inp_fork_resume_parent(void);

/* Resets, in the child, all that was in the hands of threads which the child does not have. */
void inp_fork_reset_child(inp_control_state *state);

/* Lets the sampling signal through again, once the child has decided what to do. */
void inp_fork_resume_child(void);

/* Samples the child in its parent's tree. */
void inp_do_inherit(inp_control_state *state);

/* Samples the child in its parent's tree, and gives it its parent's origin and output. */
void inp_do_succeed(inp_control_state *state);

/* Lets go of the parent's session, if there is one. */
void inp_do_forget(inp_control_state *state);

#endif
