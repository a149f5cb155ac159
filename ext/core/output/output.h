/* Where a process tree records, and what becomes of that at the end.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OUTPUT_H
#define INP_OUTPUT_OUTPUT_H

#include <limits.h>
#include <sys/types.h>

#include "export/save_options.h"
#include "inprof/profile.h"

/* A directory's path has at most this many bytes, so that its files' names fit after it. */
enum { INP_LONGEST_DIRECTORY = PATH_MAX - 80 };
#include "recording/directory.h"

/* This says what the option `output` names. */
typedef enum inp_output_kind {
    INP_OUTPUT_NONE,
    INP_OUTPUT_FILE,
    INP_OUTPUT_DIRECTORY
} inp_output_kind;

/* This is where a tree records. Its paths are absolute, since the host may change its directory. */
typedef struct inp_output {
    inp_output_kind kind;
    char directory[PATH_MAX];  /* The processes record into this. */
    char file[PATH_MAX];       /* With no output, an exit without a stop writes this file. */
    inp_packed_options saving; /* These say what to leave out of the file. */
} inp_output;

/* Fills in the output for the option `path`, which may be NULL, and makes its directory. For a file
 * it only checks that there can be a directory, which inp_parts_choose picks later. */
bool inp_output_prepare(const char *path, inp_output *output, inprof_error *error);

/* Returns the mode to make the directory with, so that parts are no more open than their file. */
mode_t inp_output_directory_mode(const inp_output *output);

/* Returns the name of the default output: inprof-TIME-PID.inprof. */
inp_path inp_output_default_name(void);

/* Returns whether both lead to the same file or directory. */
bool inp_output_equals(const inp_output *output, const inp_output *other);

/* Returns the directory, inside the output's, for a user who cannot write in that. */
inp_path inp_output_user_directory(const inp_output *output, uid_t user);

/* Returns the directory for this process's files: the output's, or the one in it for its user. */
inp_path inp_output_own_directory(const inp_output *output);

/* Removes the directory, unless it is the user's. */
void inp_output_remove_parts(const inp_output *output);

/* Returns false if nothing has been recorded in the directory, or all of it has been removed. */
bool inp_output_has_recording(const inp_output *output);

/* Reads what the process with the id `root` and its descendants have recorded, or with 0 the whole
 * directory. If that holds nothing, the profile is empty and has a warning. */
inprof_profile *inp_output_load(const inp_output *output, uint64_t root, bool totals_only,
                                inprof_error *error);

/* Reads what the process with the id `root` and its descendants have recorded from `since` to
 * `until`, both included. Those are microseconds since the Unix epoch, and 0 sets no limit. */
inprof_profile *inp_output_load_period(const inp_output *output, uint64_t root, int64_t since,
                                       int64_t until, inprof_error *error);

/* Logs the warnings of a profile with native frames, which nobody else would get to see. */
void inp_output_log_warnings(const inprof_profile *profile);

/* Logs why the output could not be completed, and where the recording is kept. */
void inp_output_log_failure(const inp_output *output, const inprof_error *error);

#endif
