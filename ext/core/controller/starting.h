/* The actions that open a session, or have the process stand by.
 * Context: the controller, which calls one action at a time. An action that fails returns false
 * and sets the request's error. */
#ifndef INP_CONTROLLER_STARTING_H
#define INP_CONTROLLER_STARTING_H

#include "controller/state.h"

/* Creates the request's tree, leaves any other, and samples as the root process. */
bool inp_do_start(inp_control_state *state, inp_request *request);

/* Goes on in the same tree if the request names the same output, as a server does that has exec'd
 * itself. With another output it starts a new tree. */
bool inp_do_restart(inp_control_state *state, inp_request *request);

/* Enters the request's tree, leaves any other, and samples. It succeeds in doing nothing if that
 * tree has been stopped. */
bool inp_do_join(inp_control_state *state, inp_request *request);

/* Samples in the request's tree, which is that of `inprof attach`. */
bool inp_do_attach(inp_control_state *state, inp_request *request);

/* Stands by with the options of the request's tree. */
bool inp_do_stand_by(inp_control_state *state, inp_request *request);

/* Opens a session in a tree that is ready to sample, and makes it the state's. It logs nothing in a
 * forked child. */
bool inp_open_session(inp_control_state *state, const inp_tree *tree, inp_birth birth,
                      inprof_error *error);

#endif
