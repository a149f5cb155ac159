/* Gives Ruby's generated methods names that are the same in every process. The rules need only a
 * function's name and file, so they are applied as a recording is read, and hold for older ones and
 * for the bare labels of a killed process too. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_RUBY_NAMES_H
#define INP_PROFILE_RUBY_NAMES_H

#include "profile/model.h"

/* Gives the function as it is to be shown. Its own result passes through unchanged. */
inp_function inp_ruby_function(inprof_profile *profile, inp_function function);

#endif
