/* Tells what an exec would run, and whether that could load the library. What cannot be seen counts
 * as a no. Context: anywhere, a signal handler and the child of vfork included. It changes errno.
 */
#ifndef INP_PRELOAD_CAPTURE_EXECUTABLE_H
#define INP_PRELOAD_CAPTURE_EXECUTABLE_H

#include "self.h"

/* It describes the binary that the kernel would start, which for a script is its interpreter. */
typedef struct inp_executable {
    bool loads_library; /* it is meant to, and can without a word from the loader or any harm */
    bool is_frozen;     /* by PyInstaller; it is asked only of one that does not load the library */
    bool is_python;     /* by its name */
    bool is_ruby;       /* by its name */
} inp_executable;

/* With `searches`, it looks for `file` as execvp does. `environment` is the one that the program is
 * to have, and says which programs the library is meant for. */
inp_executable inp_executable_inspect(const char *file, bool searches, char *const *environment);

/* Returns a file's identity, which is all zero if there is no such file. */
inp_file_id inp_file_id_of(const char *path);

/* Returns a number that has changed if root would lose rights over files at exec. It is 0 for any
 * other user. */
int inp_root_rights(void);

#endif
