/* Makes the environment for one exec: the caller's, with what brings inprof into that program and
 * cannot harm it. Context: anywhere, a signal handler and the child of vfork included. */
#ifndef INP_PRELOAD_CAPTURE_CHILD_ENVIRONMENT_H
#define INP_PRELOAD_CAPTURE_CHILD_ENVIRONMENT_H

#include "executable.h"

/* It begins the assignment that stands where one of the library's has been taken out. */
#define INP_PLACEHOLDER "_INPROF_PADDING="

/* It gives the value if `assignment` is to the variable `name`, and otherwise NULL. */
const char *inp_value_in(const char *assignment, const char *name);

/* It is getenv for any environment, even NULL. */
const char *inp_variable_in(char *const *environment, const char *name);

/* It uses an environment, which ends with the assignments that were made, from `changed` on. */
typedef int inp_child_env_user(char *const *environment, char *const *changed, void *context);

/* It gives what `use` gives. The new environment lies on the stack, and lasts for that call. */
int inp_with_child_environment(const inp_executable *program, char *const *environment,
                               inp_child_env_user *use, void *context);

#endif
