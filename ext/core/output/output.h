/* Where a process tree records, and what becomes of that at the end.
 * Context: anywhere but a signal handler. */
#ifndef INP_OUTPUT_OUTPUT_H
#define INP_OUTPUT_OUTPUT_H

#include <limits.h>
#include <sys/types.h>

#include "export/save_options.h"
#include "inprof/profile.h"

/* Leaves room for the names of the files in it. */
enum { INP_LONGEST_DIRECTORY = PATH_MAX - 80 };
#include "recording/directory.h"

typedef enum inp_output_kind {
    INP_OUTPUT_NONE,
    INP_OUTPUT_FILE,
    INP_OUTPUT_DIRECTORY
} inp_output_kind;

/* Paths are absolute, since the host may change its directory. */
typedef struct inp_output {
    inp_output_kind kind;
    char directory[PATH_MAX];  /* that the processes record into */
    char file[PATH_MAX];       /* with no output: the one to write if the process ends unstopped */
    inp_packed_options saving; /* what is to be left out of that file */
} inp_output;

/* `path` is the option, or NULL. This makes the directory, except that of a file's parts, which
 * output/parts.h chooses. It only checks that there can be one. */
bool inp_output_prepare(const char *path, inp_output *output, inprof_error *error);

/* The mode to make the directory with, so that parts are no more open than their file. */
mode_t inp_output_directory_mode(const inp_output *output);

/* inprof-<time>-<pid>.inprof */
inp_path inp_output_default_name(void);

/* Whether both end up in the same place. */
bool inp_output_equals(const inp_output *output, const inp_output *other);

/* The directory for this process's files: the output's, or the one in it for its user. */
inp_path inp_output_place(const inp_output *output);

/* For root: lets `user` add files. Returns true if they have to go into `*place`, which is made for
 * them, because the directory is not ours to give away. */
bool inp_output_admit(const inp_output *output, uid_t user, inp_path *place);

/* Removes the directory, unless it is the user's. */
void inp_output_remove_parts(const inp_output *output);

/* False if nothing has been recorded in the directory, or all of it has been removed. */
bool inp_output_has_recording(const inp_output *output);

/* Reads what the process with the id `tree`, and its descendants, have recorded. With 0
 * it reads the whole directory. If that holds nothing, the profile is empty and has a warning. */
inprof_profile *inp_output_load(const inp_output *output, uint64_t tree, int64_t since,
                                bool totals_only, inprof_error *error);

/* Reads what the process with the id `root` and its descendants have recorded from `since` to
 * `until`, both included. Those are microseconds since the Unix epoch, and 0 sets no limit. */
inprof_profile *inp_output_load_period(const inp_output *output, uint64_t root, int64_t since,
                                       int64_t until, inprof_error *error);

/* Those about native frames, which nobody else would get to see. */
void inp_output_log_warnings(const inprof_profile *profile);

/* One line on stderr, for an output that could not be completed. */
void inp_output_log_failure(const inp_output *output, const inprof_error *error);

#endif
