/* Gives Python's functions names and files that are the same in every process. The rules need only
 * those two, so they are applied as a recording is read, and hold for older ones too.
 * Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_PYTHON_NAMES_H
#define INP_PROFILE_PYTHON_NAMES_H

#include "profile/model.h"

/* Gives the function as it is to be shown. Its own result passes through unchanged. */
inp_function inp_python_function(inprof_profile *profile, inp_function function);

#endif
