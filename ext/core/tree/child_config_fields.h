/* The fields of a child config that are looked for in other processes' environments. Context: any.
 */
#ifndef INP_TREE_CHILD_CONFIG_FIELDS_H
#define INP_TREE_CHILD_CONFIG_FIELDS_H

#include <inttypes.h>

/* This field takes the tree's id. */
#define INP_TREE_FIELD "family=%016" PRIx64

/* This field takes the pid of the process that has handed the child config on. */
#define INP_PARENT_PID_FIELD "&pid=%08x"

#endif
