#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "export/save.h"
#include "files/file.h"
#include "files/safe_path.h"
#include "io/atomic_file.h"
#include "load/load.h"
#include "profile/model.h"
#include "recording/file_names.h"
#include "recording/provenance.h"

/* A path has at most this many bytes, so that names can be added to it. */
enum { LONGEST_PATH = PATH_MAX - 128 };

static bool make_absolute(const char *path, char out[PATH_MAX]) {
    char here[PATH_MAX] = "";
    if (*path != '/' && !getcwd(here, sizeof here)) return false;
    errno = ENAMETOOLONG;
    return snprintf(out, PATH_MAX, "%s%s%s", here, *here ? "/" : "", path) < LONGEST_PATH;
}

static bool make_unique_directory(inp_output *output, const char *start, const char *infix) {
    do {
        snprintf(output->directory, PATH_MAX, "%.*s%s%06x", LONGEST_PATH, start, infix,
                 (unsigned)(inp_random() & 0xffffff));
        if (mkdir(output->directory, 0700) == 0) return true;
    } while (errno == EEXIST);
    return false;
}

inp_path inp_output_default_name(void) {
    inp_path name;
    inp_utc_time now = inp_utc_time_of(time(NULL));
    snprintf(name.text, sizeof name.text, "inprof-%d%02d%02dT%02d%02d%02dZ-%d" INP_RECORDING_SUFFIX,
             now.year, now.month, now.day, now.hour, now.minute, now.second, getpid());
    return name;
}

static bool prepare_none(inp_output *output, inprof_error *error) {
    char temporary[PATH_MAX];
    inp_path name = inp_output_default_name();
    if (!make_absolute(name.text, output->file)) memcpy(output->file, name.text, PATH_MAX);

    for (size_t i = 0; i < INP_TEMPORARY_PARENTS; i++) {
        const char *parent_directory = inp_temporary_parent(i);
        if (parent_directory && make_absolute(parent_directory, temporary) &&
            make_unique_directory(output, temporary, "/" INP_TEMPORARY_PREFIX))
            return true;
    }
    return inp_fail_errno(error, "cannot make a temporary directory (set TMPDIR, or an output)");
}

static bool check_links(const char *path, inprof_error *error) {
    inprof_error cause;
    return inp_path_check_links(path, &cause) ||
           inp_fail(error, cause.kind, "%.900s (choose a place that can be written)",
                    cause.message);
}

static bool prepare_file(const char *path, inp_output *output, inprof_error *error) {
    if (!inp_save_check_suffix(path, error)) return false;
    struct stat existing;
    if (stat(output->file, &existing) == 0 && !S_ISREG(existing.st_mode))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "the output %s is not a regular file: choose another", path);
    if (!check_links(output->file, error)) return false;
    if ((access(output->file, W_OK) != 0 && errno != ENOENT) ||
        !make_unique_directory(output, output->file, ".trial-"))
        return inp_fail_errno(error,
                              "cannot write the output %s (choose a place that exists and "
                              "can be written)",
                              path);
    rmdir(output->directory);
    *output->directory = '\0';
    return inp_atomic_file_check(output->file, NULL, error);
}

mode_t inp_output_directory_mode(const inp_output *output) {
    enum { READ_BY_ALL = S_IRGRP | S_IROTH };
    struct stat file;
    bool is_private = output->kind == INP_OUTPUT_NONE ||
                      (output->kind == INP_OUTPUT_FILE && lstat(output->file, &file) == 0 &&
                       (S_ISLNK(file.st_mode) || (file.st_mode & READ_BY_ALL) != READ_BY_ALL));
    return is_private ? 0700 : 0777;
}

bool inp_output_prepare(const char *path, inp_output *output, inprof_error *error) {
    output->kind = INP_OUTPUT_NONE;
    *output->saving.text = '\0';
    if (!path) return prepare_none(output, error);
    if (!make_absolute(path, output->file))
        return inp_fail_errno(error, "cannot use the output %.200s", path);
    struct stat existing;
    if (!inp_text_ends_with(inp_text_of(path), "/") &&
        !(stat(path, &existing) == 0 && S_ISDIR(existing.st_mode))) {
        output->kind = INP_OUTPUT_FILE;
        return prepare_file(path, output, error);
    }
    output->kind = INP_OUTPUT_DIRECTORY;
    memcpy(output->directory, output->file, PATH_MAX);
    if (!check_links(output->directory, error)) return false;
    return inp_directory_make(output->directory) ||
           inp_fail_errno(error,
                          "cannot make the output directory %s (choose a place that can "
                          "be written)",
                          path);
}

bool inp_output_equals(const inp_output *output, const inp_output *other) {
    return output->kind == other->kind &&
           (output->kind == INP_OUTPUT_NONE || strcmp(output->file, other->file) == 0);
}

inp_path inp_output_user_directory(const inp_output *output, uid_t user) {
    inp_path parent_directory;
    snprintf(parent_directory.text, sizeof parent_directory.text, "%.*s/" INP_USER_PREFIX "%u",
             LONGEST_PATH, output->directory, user);
    return parent_directory;
}

static bool is_writable(const char *directory) {
    return faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) == 0;
}

inp_path inp_output_own_directory(const inp_output *output) {
    inp_path parent_directory = inp_output_user_directory(output, geteuid());
    if (output->kind != INP_OUTPUT_DIRECTORY || is_writable(output->directory) ||
        !is_writable(parent_directory.text))
        memcpy(parent_directory.text, output->directory, PATH_MAX);
    return parent_directory;
}

static void remove_recordings(const char *directory) {
    DIR *files = inp_directory_open(AT_FDCWD, directory);
    int at = files ? dirfd(files) : -1;
    for (const struct dirent *entry; at >= 0 && (entry = readdir(files));)
        if (entry->d_name[0] != '.') unlinkat(at, entry->d_name, 0);
    if (files) closedir(files);
}

void inp_output_remove_parts(const inp_output *output) {
    if (output->kind == INP_OUTPUT_DIRECTORY || !*output->directory) return;
    /* The name is free at once, so that no newcomer and no reader finds half of the files. */
    inp_path doomed;
    snprintf(doomed.text, sizeof doomed.text, "%.*s/.inprof-%016" PRIx64 ".tmp",
             (int)(strrchr(output->directory, '/') - output->directory), output->directory,
             inp_random());
    bool is_moved = rename(output->directory, doomed.text) == 0;
    /* Otherwise the lock file goes after them, so that nobody claims it and saves half of them. */
    if (!is_moved) remove_recordings(output->directory);
    inp_directory_remove(is_moved ? doomed.text : output->directory);
}

bool inp_output_has_recording(const inp_output *output) {
    DIR *files = opendir(output->directory);
    bool has = !files && errno != ENOENT;
    for (const struct dirent *entry; files && !has && (entry = readdir(files));)
        has = entry->d_name[0] != '.';
    if (files) closedir(files);
    return has;
}

static inprof_profile *load(const inp_output *output, uint64_t root, inp_load_options options,
                            inprof_error *error) {
    inp_id_text id = inp_id_text_of(root);
    options.tree = root ? id.text : NULL;
    inprof_profile *profile = inp_load(&(const char *){output->directory}, 1, &options, error);
    if (profile || inp_output_has_recording(output)) return profile;
    profile = inp_profile_new(options.totals_only);
    if (profile)
        inp_profile_warn(profile, "the recording in %s has been removed", output->directory);
    if (profile && inp_profile_finish(profile, options.since, options.until)) return profile;
    inprof_profile_free(profile);
    inp_fail_memory(error);
    return NULL;
}

inprof_profile *inp_output_load(const inp_output *output, uint64_t root, bool totals_only,
                                inprof_error *error) {
    return load(output, root, (inp_load_options){.totals_only = totals_only}, error);
}

inprof_profile *inp_output_load_period(const inp_output *output, uint64_t root, int64_t since,
                                       int64_t until, inprof_error *error) {
    return load(output, root, (inp_load_options){.since = since, .until = until}, error);
}

void inp_output_log_warnings(const inprof_profile *profile) {
    for (size_t i = 0; profile->modules.count && inprof_profile_warning(profile, i); i++)
        inp_log("warning: %s", inprof_profile_warning(profile, i));
}

void inp_output_log_failure(const inp_output *output, const inprof_error *error) {
    if (inp_output_has_recording(output))
        inp_log("%s. The recording is kept in %s", error->message, output->directory);
    else
        inp_log("no profile was written: %s was removed meanwhile", output->directory);
}
