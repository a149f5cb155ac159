/* Finding executables. Each of these appends a path to an empty buffer, or else returns false.
 * Symbolic links are kept, since they tell a virtual environment from its base.
 * Context: anywhere but a signal handler. */
#ifndef INP_FILES_LINUX_PROGRAMS_H
#define INP_FILES_LINUX_PROGRAMS_H

#include "base/buffer.h"

/* Finds this process's own executable, if the process has that symbol. */
bool inp_program_own(const char *symbol, inp_buffer *path);

/* Finds an executable in the directory of this process's own. */
bool inp_program_beside(const char *name, inp_buffer *path);

/* Finds a file of this installation: beside the library or executable that holds this code, in
 * share/ beside its directory, or in the Python package that came with the executable. It resolves
 * links. A set-uid or set-gid program finds only what other users cannot have put there. */
bool inp_program_companion(const char *name, inp_buffer *path);

/* Finds an executable by PATH. A set-uid or set-gid program looks in the system's directories,
 * since whoever ran it chose its PATH. */
bool inp_program_on_path(const char *name, inp_buffer *path);

#endif
