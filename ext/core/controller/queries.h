/* Queries of the state, which change nothing. Each copies what it needs and then calls the
 * host back, which may use inprof in turn. Context: anywhere but a signal handler. */
#ifndef INP_CONTROLLER_QUERIES_H
#define INP_CONTROLLER_QUERIES_H

#include "inprof/runtime.h"

/* Visits the statistics of the session, or else of the last one. */
void inp_visit_stats(inprof_stat_visitor *visit, void *context);

/* Has `set` give the environment what an exec'd child needs to join the session or to stand by, or
 * take that out again if there is neither. */
void inp_update_child_env(inprof_variable_setter *set, void *context);

#endif
