/* The variables that bring an exec'd interpreter into a tree: see lib/boot.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_TREE_CHILD_ENV_H
#define INP_TREE_CHILD_ENV_H

#include "tree/child_config.h"

/* Has `set` make the changes. With no `tree`, it takes back those that were made before. */
void inp_child_env_update(const inp_tree *tree, inp_parent parent, inprof_variable_setter *set,
                          void *context);

/* Does the first half of an update: it calls `set` once for each variable that is to change. The
 * change need not be made at once. */
void inp_child_env_change(const inp_tree *tree, inp_parent parent, inprof_variable_setter *set,
                          void *context);

/* Does the second half of an update that has a tree, once the changes have been made. It hooks the
 * process's calls of exec for the sake of Ruby children, if the environment asks for that. */
void inp_child_env_hook_execs(void);

/* Returns a handle of libinprof-preload.so, or NULL if that is missing, or has a path that
 * LD_PRELOAD cannot hold. */
void *inp_child_env_open_library(void);

/* Returns the shims' directory, or "" if it cannot be found. */
const char *inp_child_env_shims(void);

/* Returns whether the shims can be found. */
bool inp_child_env_has_shims(void);

#endif
