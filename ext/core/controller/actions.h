/* Carries out what the rules decide. The short actions are in actions.c, and the others in
 * starting.c, stopping.c and forking.c. Context: the controller, one action at a time. */
#ifndef INP_CONTROLLER_ACTIONS_H
#define INP_CONTROLLER_ACTIONS_H

#include "controller/state.h"

/* Takes the decision's actions in order. Returns false at the first that fails. */
bool inp_act(inp_decision decision, inp_control_state *state, inp_request *request);

#endif
