#include "load/input_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/path_list.h"
#include "load/saved_trees.h"
#include "profile/users.h"
#include "recording/block_format.h"
#include "recording/provenance.h"

static bool is_parts_name(const char *name) {
    return strstr(name, INP_PARTS_INFIX) != NULL;
}

static bool has_suffix(const char *name, const char *suffix) {
    return inp_text_ends_with(inp_text_of(name), suffix);
}

static bool is_user_name(const char *name) {
    return strncmp(name, INP_USER_PREFIX, strlen(INP_USER_PREFIX)) == 0;
}

static bool is_recording_name(const char *name) {
    return has_suffix(name, INP_RECORDING_SUFFIX) || has_suffix(name, INP_LIVE_SUFFIX) ||
           has_suffix(name, INP_RECORDING_SUFFIX INP_GZIP_SUFFIX);
}

static bool is_foreign_name(const char *name) {
    static const char *const suffixes[] = {".pb", ".pprof", INP_FOLDED_SUFFIX, ".collapsed"};
    inprof_text stem = inp_text_of(name);
    while (inp_text_ends_with(stem, INP_GZIP_SUFFIX))
        stem.size -= strlen(INP_GZIP_SUFFIX);
    for (size_t i = 0; i < INP_LENGTH(suffixes); i++)
        if (inp_text_ends_with(stem, suffixes[i])) return true;
    return false;
}

static bool is_wanted_name(const char *name) {
    return is_recording_name(name) || is_foreign_name(name) || is_parts_name(name) ||
           is_user_name(name) || inp_saved_tree_of(name);
}

static bool is_samplers_name(const char *name) {
    return inp_file_name_parse(name).kind != INP_FILE_OTHER || is_user_name(name);
}

static uint32_t identify(inp_input_files *inputs, inp_table *table, const struct stat *status,
                         bool *added) {
    const uint64_t key[] = {status->st_dev, status->st_ino};
    uint32_t index = inp_table_intern(table, key, sizeof key, added);
    if (index == INP_NO_INDEX) inputs->profile->failed = true;
    return index;
}

/* Whether the path is STEM.N.inprof. */
static bool parse_segment_name(const char *path, inp_input_file *input) {
    if (!has_suffix(path, INP_RECORDING_SUFFIX)) return false;
    size_t end = strlen(path) - strlen(INP_RECORDING_SUFFIX), at = end;
    while (at > 0 && path[at - 1] >= '0' && path[at - 1] <= '9')
        at--;
    if (at == end || end - at > 9 || at == 0 || path[at - 1] != '.') return false;
    input->segment = (uint32_t)strtoul(path + at, NULL, 10);
    input->stem_size = at - 1;
    return true;
}

/* A file that the caller names is told by its content, whatever its suffix. */
static bool begins_with_block(inp_input_files *inputs, const char *path) {
    char head[INP_BLOCK_MAGIC_SIZE];
    int fd = inp_profile_open_input(inputs->profile, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return false;
    bool does = read(fd, head, sizeof head) == sizeof head &&
                memcmp(head, INP_BLOCK_MAGIC, sizeof head) == 0;
    close(fd);
    return does;
}

static void find_live_file(inp_input_files *inputs, const char *path, const struct stat *status,
                           inp_input_file *input) {
    if (has_suffix(path, INP_LIVE_SUFFIX) && S_ISREG(status->st_mode) &&
        !(input->named && begins_with_block(inputs, path))) {
        input->is_live = true;
        input->stem_size = strlen(path) - strlen(INP_LIVE_SUFFIX);
        input->live = identify(inputs, &inputs->live_files, status, NULL);
    } else if (parse_segment_name(path, input)) {
        inp_buffer sibling = {0};
        struct stat live;
        if (!inp_buffer_printf(&sibling, "%.*s" INP_LIVE_SUFFIX, (int)input->stem_size, path))
            inputs->profile->failed = true;
        else if (stat(sibling.data, &live) == 0)
            input->live = identify(inputs, &inputs->live_files, &live, NULL);
        inp_buffer_free(&sibling);
    }
}

void inp_input_files_note_process(inp_input_files *inputs, uint64_t id) {
    inp_id_text key = inp_id_text_of(id);
    if (inp_table_intern(&inputs->process_ids, key.text, strlen(key.text), NULL) == INP_NO_INDEX)
        inputs->profile->failed = true;
}

/* Notes the id in PID-ID.N.inprof or PID-ID.live. False if the file has another name. */
static bool note_process_id(inp_input_files *inputs, const char *path, size_t stem_size) {
    enum { ID_SIZE = 16 };
    if (stem_size <= ID_SIZE || path[stem_size - ID_SIZE - 1] != '-') return false;
    uint64_t id = inp_id_parse((inprof_text){path + stem_size - ID_SIZE, ID_SIZE});
    if (id) inp_input_files_note_process(inputs, id);
    return id != 0;
}

static void note_directory(inp_input_files *inputs, const char *directory) {
    char *copy = strdup(directory);
    if (copy && inp_buffer_append(&inputs->directories, (const void *)&copy, sizeof copy)) return;
    free(copy);
    inputs->profile->failed = true;
}

static void add_file(inp_input_files *inputs, const char *path, const struct stat *status,
                     bool named) {
    bool added;
    identify(inputs, &inputs->files, status, &added);
    if (!added) return;
    inp_input_file input = {.argument = inputs->argument, .named = named, .live = INP_NO_INDEX};
    if (S_ISREG(status->st_mode)) input.name = inp_file_name_parse(path);
    find_live_file(inputs, path, status, &input);
    if (input.name.size) inp_input_files_note_process(inputs, input.name.id);
    input.may_be_export = !input.name.size && !named && !inp_file_is_of_tree(input.name.kind) &&
                          !note_process_id(inputs, path, input.stem_size) &&
                          input.live == INP_NO_INDEX && !has_suffix(path, INP_GZIP_SUFFIX);
    inputs->has_exports |= input.may_be_export;
    inputs->has_pipe |= !S_ISREG(status->st_mode);
    if (!input.is_live) inputs->bytes += (uint64_t)status->st_size;
    input.path = strdup(path);
    if (input.path && inp_buffer_append(&inputs->list, &input, sizeof input)) return;
    free(input.path);
    inputs->profile->failed = true;
}

/* `gzip -k` leaves both. */
static bool is_gzipped_copy(inp_input_files *inputs, const char *path) {
    if (!has_suffix(path, INP_GZIP_SUFFIX)) return false;
    char *plain = strndup(path, strlen(path) - strlen(INP_GZIP_SUFFIX));
    if (!plain) inputs->profile->failed = true;
    bool is_copy = plain && access(plain, F_OK) == 0;
    free(plain);
    return is_copy;
}

/* Whether the entry is a file of the kind that `wanted` accepts. */
static bool add_entry(inp_input_files *inputs, const char *path, bool (*wanted)(const char *)) {
    if (!wanted(path) || is_gzipped_copy(inputs, path) ||
        inp_saved_trees_have_file(&inputs->saved_trees, inputs->profile, path) ||
        (inputs->recordings_only && has_suffix(path, INP_GZIP_SUFFIX)))
        return false;
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            inp_profile_warn(inputs->profile, "cannot read %s: %s", path, strerror(errno));
        return false;
    }
    if (S_ISREG(status.st_mode))
        add_file(inputs, path, &status, false);
    else if (!S_ISDIR(status.st_mode))
        inp_profile_warn(inputs->profile, "%s is not a regular file: skipped it", path);
    return S_ISREG(status.st_mode);
}

static bool is_directory(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISDIR(status->st_mode);
}

/* Whether it holds any file of a recording. */
static bool add_subdirectory(inp_input_files *inputs, const char *directory) {
    inp_buffer paths = {0};
    bool found = false;
    note_directory(inputs, directory);
    if (!inp_path_list_add(directory, is_wanted_name, &paths) && errno != ENOENT) {
        if (errno == ENOMEM) inputs->profile->failed = true;
        inp_profile_warn(inputs->profile, "cannot read %s: %s", directory, strerror(errno));
    }
    for (size_t i = 0; i < INP_COUNT(paths, char *); i++)
        found |= add_entry(inputs, INP_ITEMS(paths, char *)[i], is_recording_name);
    inp_path_list_free(&paths);
    return found;
}

static bool are_parts_saved(const char *directory) {
    char mark[PATH_MAX];
    return snprintf(mark, sizeof mark, "%s/" INP_SAVED_MARK, directory) < PATH_MAX &&
           access(mark, F_OK) == 0;
}

static bool add_parts(inp_input_files *inputs, const char *directory) {
    if (are_parts_saved(directory)) return false;
    size_t known = inputs->list.size;
    bool found = add_subdirectory(inputs, directory);
    if (inputs->list.size > known)
        inp_profile_warn(inputs->profile, "read %s, whose process had not finished sampling",
                         directory);
    return found;
}

/* Beside recordings, files of other formats are most likely exports of them. */
static bool add_foreign(inp_input_files *inputs, const char *directory, const inp_buffer *paths,
                        bool has_recordings) {
    bool found = false;
    for (size_t i = 0; i < INP_COUNT(*paths, char *); i++) {
        const char *path = INP_ITEMS(*paths, char *)[i];
        found |= has_recordings ? is_foreign_name(path) : add_entry(inputs, path, is_foreign_name);
    }
    if (found && has_recordings)
        inp_profile_warn(inputs->profile,
                         "%s holds recordings, so its pprof and folded files were taken for "
                         "exports and left out: name them to read them",
                         directory);
    return found;
}

/* The directory may hold the outputs of countless run blocks, which a tree's reader has no use for
 * while the tree's own files are there. */
static bool list_directory(inp_input_files *inputs, const char *directory, inp_buffer *paths) {
    if (inputs->recordings_only)
        return inp_path_list_add(directory, is_samplers_name, paths) &&
               (paths->size || inp_path_list_add(directory, is_recording_name, paths));
    if (!inp_path_list_add(directory, is_wanted_name, paths)) return false;
    for (size_t i = 0; i < INP_COUNT(*paths, char *); i++) {
        uint64_t tree = inp_saved_tree_of(strrchr(INP_ITEMS(*paths, char *)[i], '/') + 1);
        if (tree && !inp_buffer_append(&inputs->saved_trees, &tree, sizeof tree))
            inputs->profile->failed = true;
    }
    return true;
}

static bool add_directory(inp_input_files *inputs, const char *directory, inprof_error *error) {
    inp_buffer paths = {0};
    bool listed = list_directory(inputs, directory, &paths), found = false;
    if (!listed && errno == ENOMEM) inputs->profile->failed = true;
    if (!listed) inp_fail_errno(error, "cannot read %s", directory);
    note_directory(inputs, directory);
    for (size_t i = 0; listed && i < INP_COUNT(paths, char *); i++) {
        const char *path = INP_ITEMS(paths, char *)[i];
        struct stat status;
        if (is_parts_name(strrchr(path, '/')) && is_directory(path, &status))
            found |= add_parts(inputs, path);
        else if (is_user_name(strrchr(path, '/') + 1) && is_directory(path, &status))
            found |= add_subdirectory(inputs, path);
        else
            found |= add_entry(inputs, path, is_recording_name);
    }
    if (listed && !inputs->recordings_only) found |= add_foreign(inputs, directory, &paths, found);
    inp_path_list_free(&paths);
    if (!listed || found) return listed;
    return inp_fail(
        error, INPROF_BAD_FILE, "%s holds no recordings (files named *" INP_RECORDING_SUFFIX ")%s",
        directory,
        inputs->recordings_only ? "" : ", and no *.pb.gz, *.pprof, *.pb, *.folded or *.collapsed");
}

static bool is_older(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool is_parts_of(const char *parts, const char *path, struct stat *status) {
    size_t size = strlen(path);
    return strncmp(parts, path, size) == 0 &&
           strncmp(parts + size, INP_PARTS_INFIX, strlen(INP_PARTS_INFIX)) == 0 &&
           is_directory(parts, status) && !are_parts_saved(parts);
}

/* A run that was killed leaves its samples beside the file that a later run writes. */
static void warn_of_other_parts(inp_input_files *inputs, const char *path, const char *chosen) {
    for (size_t i = 0; i < INP_COUNT(inputs->parts, char *); i++) {
        const char *parts = INP_ITEMS(inputs->parts, char *)[i];
        inp_buffer files = {0};
        if (parts != chosen && is_parts_of(parts, path, &(struct stat){0}) &&
            inp_path_list_add(parts, is_recording_name, &files) && files.size)
            inp_profile_warn(inputs->profile,
                             "left out %s, which is of another run that did not finish: name it "
                             "to read it, or remove it",
                             parts);
        inp_path_list_free(&files);
    }
}

/* The newest parts directory of `path` that is not older than `time`, or NULL. */
static const char *find_parts(inp_input_files *inputs, const char *path, struct timespec time) {
    const char *slash = strrchr(path, '/');
    char *parent = strndup(path, slash ? (size_t)(slash - path) + 1 : 0);
    if (!parent) {
        inputs->profile->failed = true;
        return NULL;
    }
    if (!inputs->listed || strcmp(inputs->listed, parent) != 0) {
        inp_path_list_free(&inputs->parts);
        if (!inp_path_list_add(parent, is_parts_name, &inputs->parts) && errno == ENOMEM)
            inputs->profile->failed = true;
    }
    free(inputs->listed);
    inputs->listed = parent;

    const char *newest = NULL;
    for (size_t i = 0; i < INP_COUNT(inputs->parts, char *); i++) {
        const char *parts = INP_ITEMS(inputs->parts, char *)[i];
        struct stat status;
        if (!is_parts_of(parts, path, &status) || is_older(status.st_mtim, time)) continue;
        newest = parts;
        time = status.st_mtim;
    }
    return newest;
}

static bool add_path(inp_input_files *inputs, const char *path, inprof_error *error) {
    struct stat status;
    int failure = stat(path, &status) == 0 ? 0 : errno;
    if (!failure && S_ISDIR(status.st_mode)) return add_directory(inputs, path, error);
    const char *parts = find_parts(inputs, path, failure ? (struct timespec){0} : status.st_mtim);
    warn_of_other_parts(inputs, path, parts);
    if (parts && add_parts(inputs, parts)) return true;
    errno = failure;
    if (failure) return inp_fail_errno(error, "cannot read %s", path);
    add_file(inputs, path, &status, true);
    return true;
}

bool inp_input_files_add(inp_input_files *inputs, const char *path, inprof_error *error) {
    bool good = add_path(inputs, path, error);
    inputs->argument++;
    return inputs->profile->failed ? inp_fail_memory(error) : good;
}

static int compare_inputs(const void *left, const void *right) {
    const inp_input_file *a = left, *b = right;
    if (a->live != b->live) return a->live < b->live ? -1 : 1;
    if (a->live != INP_NO_INDEX && a->segment != b->segment)
        return a->segment < b->segment ? -1 : 1;
    if (a->argument != b->argument) return a->argument < b->argument ? -1 : 1;
    return inp_compare_names(a->path, b->path);
}

void inp_input_files_sort(inp_input_files *inputs) {
    if (inputs->list.size)
        qsort(inputs->list.data, INP_COUNT(inputs->list, inp_input_file), sizeof(inp_input_file),
              compare_inputs);
}

static bool is_tree_name(const char *name) {
    return inp_file_is_of_tree(inp_file_name_parse(name).kind);
}

bool inp_input_files_visit_tree(inp_input_files *inputs, inp_path_visitor *visit, void *context) {
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < INP_COUNT(inputs->list, inp_input_file); i++) {
        const inp_input_file *input = INP_ITEMS(inputs->list, inp_input_file) + i;
        if (input->named && inp_file_is_of_tree(input->name.kind))
            goes_on = visit(context, input->path, true);
    }
    inp_buffer paths = {0};
    for (size_t i = 0; i < INP_COUNT(inputs->directories, char *); i++)
        if (!inp_path_list_add(INP_ITEMS(inputs->directories, char *)[i], is_tree_name, &paths) &&
            errno == ENOMEM)
            inputs->profile->failed = true;
    for (size_t i = 0; goes_on && i < INP_COUNT(paths, char *); i++) {
        const char *path = INP_ITEMS(paths, char *)[i];
        if (!inp_saved_trees_have_file(&inputs->saved_trees, inputs->profile, path))
            goes_on = visit(context, path, false);
    }
    inp_path_list_free(&paths);
    return goes_on;
}

void inp_input_files_free(inp_input_files *inputs) {
    for (size_t i = 0; i < INP_COUNT(inputs->list, inp_input_file); i++)
        free(INP_ITEMS(inputs->list, inp_input_file)[i].path);
    inp_buffer_free(&inputs->list);
    inp_buffer_free(&inputs->saved_trees);
    inp_table_free(&inputs->files);
    inp_table_free(&inputs->live_files);
    inp_table_free(&inputs->process_ids);
    free(inputs->listed);
    inp_path_list_free(&inputs->parts);
    inp_path_list_free(&inputs->directories);
}
