/* Root gives a recording's files to another user, in directories that this user may already write.
 * So it follows no symbolic link, and gives away no file that has a second name.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OWNERSHIP_H
#define INP_OUTPUT_OWNERSHIP_H

#include <sys/types.h>

#include "inprof/common.h"

/* Makes `user` the owner of a file, and moves it into the directory `place` unless
 * that is NULL. Returns whether the file is now the user's, and where it was to go. */
bool inp_hand_over(const char *path, uid_t user, const char *place);

#endif
