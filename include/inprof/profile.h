/* Reading, reporting and saving profiles.
 *
 * Context: any thread, never a signal handler. A profile does not change once it is made, so
 * threads may share one. All text that comes out is valid UTF-8. */
#ifndef INPROF_PROFILE_H
#define INPROF_PROFILE_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This is a profile in memory. */
typedef struct inprof_profile inprof_profile;

/* This is one call in a stack. */
typedef struct inprof_frame {
    inprof_text name;
    inprof_text file;
    uint32_t line; /* 0 if unknown */
} inprof_frame;

/* This is what a sample adds to one sample type. */
typedef struct inprof_value {
    const char *type; /* as in pprof files, such as "samples" (a count) or "cpu" (nanoseconds) */
    int64_t amount;
} inprof_value;

/* This is one thread at one instant. */
typedef struct inprof_sample {
    int64_t time;               /* nanoseconds since the Unix epoch */
    uint32_t stack_id;          /* equal for equal stacks of one profile */
    const inprof_frame *frames; /* root first */
    size_t frame_count;
    const inprof_tag *tags; /* the process's and the block's, merged */
    size_t tag_count;
    const inprof_value *values;
    size_t value_count;
    int64_t pid;
    int64_t thread_id;
    inprof_text thread_name;
    const char *thread_state; /* "running", "waiting" or "lock"; NULL outside wall mode */
} inprof_sample;

/* Reads and merges recordings, pprof files, folded text and directories. */
INPROF_API inprof_profile *inprof_load(const char *const *paths, size_t count, inprof_error *error);

/* Frees a profile, which may be NULL. */
INPROF_API void inprof_profile_free(inprof_profile *profile);

/* Returns roughly the bytes of memory that the profile takes. */
INPROF_API size_t inprof_profile_size(const inprof_profile *profile);

/* Returns a message about what could not be read, or what a filter did not find. It returns NULL
 * past the last. */
INPROF_API const char *inprof_profile_warning(const inprof_profile *profile, size_t index);

/* Writes the format that the suffix names, and replaces an existing file atomically. */
INPROF_API bool inprof_profile_save(const inprof_profile *profile, const char *path,
                                    inprof_error *error);

/* Saves with options: `no-source`, which is "true" or "false", and any number of `drop-tag`, each a
 * key. Gives what `inprof export` would say, a note on each line, for the caller to free(). A note
 * about a key that the profile lacks begins with "warning: ". */
INPROF_API char *inprof_profile_export(const inprof_profile *profile, const char *path,
                                       const inprof_option *options, size_t count,
                                       inprof_error *error);

/* Returns a new profile of the samples that have the tags, of which an empty value means "without
 * this key". A value may end in `*` and a key in `!`, as in `--tag`. The options are `only`,
 * `hide`, `depth`, `since`, `until` and `type`, as the command has them. */
INPROF_API inprof_profile *inprof_profile_filter(const inprof_profile *profile,
                                                 const inprof_tag *tags, size_t tag_count,
                                                 const inprof_option *options, size_t option_count,
                                                 inprof_error *error);

/* Returns the text of `inprof report`, for the caller to free(). The options are the command's
 * flags without the dashes, and a switch has the value "true". It also takes `width` and `color`,
 * for a terminal. */
INPROF_API char *inprof_profile_report(const inprof_profile *profile, const inprof_option *options,
                                       size_t count, inprof_error *error);

/* Returns the text of `inprof annotate`, in the same way as inprof_profile_report. */
INPROF_API char *inprof_profile_annotate(const inprof_profile *profile,
                                         const inprof_option *options, size_t count,
                                         inprof_error *error);

/* Returns the text of `inprof diff`, in the same way as inprof_profile_report. The option `output`
 * is a page that it writes besides, with the options of inprof_profile_export. A warning about
 * those goes to standard error. */
INPROF_API char *inprof_profile_diff(const inprof_profile *before, const inprof_profile *after,
                                     const inprof_option *options, size_t count,
                                     inprof_error *error);

/* Gives the text of a source file that is not on disk, such as a notebook's cell. It is the one
 * call that changes a profile, so make it before another thread has that. */
INPROF_API bool inprof_profile_give_source(inprof_profile *profile, inprof_text file,
                                           inprof_text text, inprof_error *error);

/* Visits the figures of all the profile's processes. */
INPROF_API void inprof_profile_stats(const inprof_profile *profile, inprof_stat_visitor *visit,
                                     void *context);

/* A cursor yields a profile's samples in order of time. It must not outlive its profile. */
typedef struct inprof_cursor inprof_cursor;

/* Returns a cursor that stands before the first sample. */
INPROF_API inprof_cursor *inprof_cursor_new(const inprof_profile *profile, inprof_error *error);

/* Returns the next sample, or NULL after the last. It is valid until the next call on the cursor.
 */
INPROF_API const inprof_sample *inprof_cursor_next(inprof_cursor *cursor);

/* Frees a cursor, which may be NULL. */
INPROF_API void inprof_cursor_free(inprof_cursor *cursor);

/* Runs the `inprof` command, and returns its exit status. */
INPROF_API int inprof_main(int argc, char **argv);

#ifdef __cplusplus
}
#endif
#endif
