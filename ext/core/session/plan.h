/* Decides how this process can sample what the options ask for.
 * Context: anywhere but a signal handler. */
#ifndef INP_SESSION_PLAN_H
#define INP_SESSION_PLAN_H

#include "schema/sample_types.h"
#include "tree/tree.h"

/* Sets the tree's timer plan and caveat from its options and its runtime, and settles which modes
 * `all` stands for. Fails if a mode cannot work here. */
bool inp_plan_choose(inp_tree *tree, inprof_error *error);

/* Returns the rate that was asked for, or 0 if no mode has a timer. */
uint32_t inp_tree_rate(const inp_tree *tree);

/* Returns the sample types that this process records. */
inp_type_set inp_tree_types(const inp_tree *tree);

/* Returns the bytes that each thread's ring needs, which are a power of two. */
size_t inp_tree_ring_capacity(const inp_tree *tree);

#endif
