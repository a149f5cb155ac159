/* The actions that end a session, or have its recording read.
 * Context: the controller, which calls one action at a time. An action that fails returns false
 * and sets the request's error. */
#ifndef INP_CONTROLLER_STOPPING_H
#define INP_CONTROLLER_STOPPING_H

#include "controller/state.h"

/* Writes what has been sampled, and leaves a follow-up that reads it back. */
bool inp_do_read(inp_control_state *state, inp_request *request);

/* Ends the session, and the whole tree if the process owns the output. It leaves a follow-up. */
bool inp_do_stop(inp_control_state *state, inp_request *request);

/* Ends the session, and leaves the rest of the tree sampling. It leaves a follow-up. */
bool inp_do_exit(inp_control_state *state, inp_request *request);

/* Writes the last samples and frees nothing, since _exit is next. It leaves a follow-up. */
bool inp_do_exit_abruptly(inp_control_state *state, inp_request *request);

/* Leaves an inherited tree for the request's, as an exit would. Fails if the disk is too slow. */
bool inp_do_leave(inp_control_state *state, inp_request *request);

/* Ends the session, and does nothing about the output. Fails if the disk is too slow. */
bool inp_do_drop(inp_control_state *state, inp_request *request);

/* Ends the sampling, and keeps the session so that the exit can complete the output. */
bool inp_do_tear_down(inp_control_state *state, inp_request *request);

/* Ends the session, and moves its tree and its membership into `work`, whose follow-up completes
 * the output. The run blocks stay open. If the disk takes longer than the request may wait, this
 * fails and the status is INP_FINISHING, but the follow-up is still due. */
bool inp_end_session(inp_control_state *state, inp_request *request, inp_way_out way,
                     inp_follow_up *work);

/* Completes the output after inp_end_session without delay, and logs any failure. */
void inp_complete_at_once(inp_control_state *state, inp_follow_up *work);

#endif
