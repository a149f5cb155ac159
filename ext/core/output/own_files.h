/* Lists what samplers have written into a directory, and into those for other users inside it.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OWN_FILES_H
#define INP_OUTPUT_OWN_FILES_H

#include <sys/stat.h>

#include "recording/file_names.h"

/* No directory for a user has a longer name. */
enum { INP_LONGEST_USER_DIRECTORY = 16 };

/* This is a file that has a name which samplers give. */
typedef struct inp_own_file {
    inp_file_name name;
    char text[INP_LONGEST_FILE_NAME];              /* This is the name itself. */
    char subdirectory[INP_LONGEST_USER_DIRECTORY]; /* It names the user's directory, or is ".". */
} inp_own_file;

/* A visitor hears of a file, and of the open directory in which it lies. */
typedef void inp_own_file_visitor(void *context, int directory_fd, const inp_own_file *file);

/* Visits the files below the open directory `top`, and follows no link. Returns false, with errno
 * set, if it cannot read that. */
bool inp_own_files_list(int top, inp_own_file_visitor *visit, void *context);

/* Opens a directory by its path, as `top`. */
int inp_own_files_open(const char *directory);

/* Opens the directory in which a listed file lies. */
int inp_own_file_open_directory(int top, const inp_own_file *file);

/* Opens a file to which another user may have had access, and fills `status`. It refuses a link,
 * all but a regular file, and for writing one that has another name too. */
int inp_own_file_open(int directory_fd, const char *name, int access, struct stat *status);

/* Makes a file with the owner of `model`, that is no more open than that. */
int inp_own_file_create(int directory_fd, const char *name, const struct stat *model);

/* Returns whether the segment's process may have a live file, which tells where it ends. */
bool inp_own_file_has_live_file(int directory_fd, const inp_own_file *segment);

/* Returns whether the file is a plain one with one name, which this process may change. */
bool inp_own_file_may_change(const struct stat *status);

#endif
