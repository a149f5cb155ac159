/* Root gives a recording's files to another user, in directories that this user may already write.
 * So it follows no symbolic link, and gives away no file that has a second name.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OWNERSHIP_H
#define INP_OUTPUT_OWNERSHIP_H

#include "output/output.h"

/* Makes `user` the owner of a file, and moves it into the directory `destination` unless that is
 * NULL. Returns whether both have succeeded. */
bool inp_give_file_to_user(const char *path, uid_t user, const char *destination);

/* Lets `user` add files to the output, and complete it. Returns true if the files have to go into
 * `*user_directory`, which it makes, because the output's directory is not inprof's to give away.
 */
bool inp_output_open_to_user(const inp_output *output, uid_t user, inp_path *user_directory);

#endif
