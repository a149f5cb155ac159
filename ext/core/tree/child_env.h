/* The variables that bring an exec'd interpreter into a tree: see lib/boot.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_TREE_CHILD_ENV_H
#define INP_TREE_CHILD_ENV_H

#include "tree/child_config.h"

/* Has `set` make the changes. With no `tree`, it takes back those that were made before. */
void inp_child_env_update(const inp_tree *tree, inp_parent host, inprof_variable_setter *set,
                          void *context);

/* It gives a handle of libinprof-preload.so, or NULL if that is missing, or has a path that
 * LD_PRELOAD cannot hold. */
void *inp_child_env_open_library(void);

/* The shims' directory, or "" if it cannot be found. */
const char *inp_child_env_shims(void);

/* Whether the shims can be found. */
bool inp_child_env_has_shims(void);

#endif
