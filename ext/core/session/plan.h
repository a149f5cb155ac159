/* Decides how this process can sample what the options ask for.
 * Context: anywhere but a signal handler. */
#ifndef INP_SESSION_PLAN_H
#define INP_SESSION_PLAN_H

#include "tree/tree.h"

/* Sets the tree's timer plan and caveat from its options and its runtime. Fails if a mode cannot
 * work here. */
bool inp_plan_choose(inp_tree *tree, inprof_error *error);

/* The rate that was asked for, which is 0 in alloc mode. */
uint32_t inp_tree_rate(const inp_tree *tree);

#endif
