#include "load/input_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "live/reader.h"
#include "profile/users.h"
#include "recording/archive.h"
#include "recording/provenance.h"

typedef struct loader {
    inp_reading reading;
    inp_input_files *inputs;
    const inp_load_options *options;
    inprof_error *error;
    uint64_t bytes_done;
    size_t read, skipped; /* files */
    inprof_error first_skipped;
    inp_table met; /* inp_segment_key: the segments that no archive is to add */
} loader;

/* What is merely found may have become a FIFO since, and must not hang the reader. */
static int open_file(const loader *load, const char *path, bool named) {
    int fd;
    do
        fd = inp_profile_open_input(load->reading.profile, path,
                                    O_RDONLY | O_CLOEXEC | O_NOCTTY | (named ? 0 : O_NONBLOCK));
    while (fd < 0 && errno == EINTR);
    if (fd >= 0 && !inp_access_is_entitled(load->options->entitled, fd, path)) {
        close(fd);
        errno = EACCES;
        return -1;
    }
    struct stat status;
    if (fd < 0 || named || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))) return fd;
    close(fd);
    errno = EINVAL;
    return -1;
}

/* One bad file in a directory does not cost the others. But of files that cannot be merged, none is
 * the bad one. Returns whether to go on. */
static bool meet_failure(loader *load, bool named, const inprof_error *failure) {
    if (named || failure->kind == INPROF_NO_MEMORY || failure->kind == INPROF_BAD_ARGUMENT)
        return inp_fail(load->error, failure->kind, "%s", failure->message);
    if (load->skipped++ == 0) load->first_skipped = *failure;
    inp_profile_warn(load->reading.profile, "%s", failure->message);
    return true;
}

static void count_bytes(size_t size, void *context) {
    loader *load = context;
    const inp_load_options *options = load->options;
    uint64_t total = load->inputs->has_pipe ? 0 : load->inputs->bytes;
    load->bytes_done += size;
    /* A recording may have grown since it was listed. */
    if (total && total < load->bytes_done) total = load->bytes_done;
    if (options->progress) options->progress(load->bytes_done, total, options->progress_context);
}

/* Returns whether the segment had not been met before. */
static bool meet(loader *load, uint64_t id, uint64_t number) {
    bool is_new = false;
    if (inp_table_intern(&load->met, &(inp_segment_key){id, number}, sizeof(inp_segment_key),
                         &is_new) == INP_NO_INDEX)
        load->reading.profile->failed = true;
    return is_new;
}

/* Returns whether to go on. */
static bool meet_open_failure(loader *load, const char *path, bool named) {
    if (errno == ENOENT && !named) return true; /* retention or `stop` has removed it */
    inprof_error failure;
    inp_fail_errno(&failure, "cannot read %s", path);
    return meet_failure(load, named, &failure);
}

/* Returns whether to go on. */
static bool read_part(loader *load, const inp_input_part *part, bool named) {
    const inp_load_options *options = load->options;
    if (options->visit_part) return options->visit_part(part, options->part_context);
    inprof_error failure;
    bool good = inp_input_part_read(part, &load->reading, count_bytes, load, &failure);
    load->read += good;
    return good || meet_failure(load, named, &failure);
}

static bool read_file(loader *load, const char *path, bool named, uint64_t limit) {
    inp_file_name name = inp_file_name_parse(path);
    inp_input_part part = {path, open_file(load, path, named), .size = limit};
    if (part.fd < 0) return meet_open_failure(load, path, named);
    if (name.kind == INP_FILE_SEGMENT) {
        meet(load, name.id, name.number);
        part.process = name.id;
        if (name.size) part.size = name.size;
    }
    bool good = read_part(load, &part, named);
    close(part.fd);
    return good;
}

/* Returns whether to go on. Without a live file, the rest is an empty one past every segment. */
static bool read_live(loader *load, const char *path, inp_live_rest *rest) {
    inprof_error cause = {.kind = INPROF_SYSTEM}, failure;
    int fd = open_file(load, path, false);
    bool vanished = fd < 0 && errno == ENOENT;
    if (fd < 0) inp_fail(&cause, INPROF_SYSTEM, "%s", strerror(errno));
    bool is_empty = fd >= 0 && lseek(fd, 0, SEEK_END) == 0;
    bool good = fd >= 0 && inp_live_read(fd, rest, &cause);
    if (fd >= 0) close(fd);
    if (good) return true;
    inp_buffer_free(&rest->blocks);
    rest->segment = UINT32_MAX;
    if (is_empty)
        inp_profile_warn(load->reading.profile, "%s is empty: something truncated it", path);
    if (vanished || is_empty) return true;
    inp_fail(&failure, cause.kind, "cannot read the latest samples in %s: %s", path, cause.message);
    return meet_failure(load, false, &failure);
}

static uint64_t limit_of(const inp_live_rest *rest, uint32_t segment) {
    return segment == rest->segment ? rest->size : INP_WHOLE_FILE;
}

/* The process may have begun further segments since its directory was listed. */
static bool read_unlisted(loader *load, const char *stem, uint32_t next,
                          const inp_live_rest *rest) {
    inp_buffer path = {0};
    bool good = true;
    for (; good && next <= rest->segment; next++) {
        inp_buffer_clear(&path);
        if (!inp_buffer_printf(&path, INP_SEGMENT_NAME, stem, next))
            good = inp_fail_memory(load->error);
        else if (access(path.data, F_OK) == 0)
            good = read_file(load, path.data, false, limit_of(rest, next));
        else
            break;
    }
    inp_buffer_free(&path);
    return good;
}

/* A live file that was moved to another file system is a copy, which its process has gone on
 * without. What it holds is then in a later segment. */
static bool is_outdated(const loader *load, const inp_input_file *input,
                        const inp_live_rest *rest) {
    const inp_input_file *list = INP_ITEMS(load->inputs->list, inp_input_file);
    for (size_t i = 0; input->name.id && i < INP_COUNT(load->inputs->list, inp_input_file); i++)
        if (list[i].name.id == input->name.id && list[i].name.kind == INP_FILE_SEGMENT &&
            list[i].name.number > rest->segment)
            return true;
    return false;
}

/* Tells whether the live file's rest is to be read, and keeps archives from adding it again. Its
 * process may have died since, and an archive may have taken the segment with the rest in it. */
static bool claim_rest(loader *load, uint64_t id, const inp_live_rest *rest,
                       const char *live_path) {
    if (!id) return true;
    inp_segment_key key = {id, rest->segment};
    if (inp_table_find(&load->met, &key, sizeof key) == INP_NO_INDEX &&
        access(live_path, F_OK) != 0)
        return false;
    meet(load, id, key.number);
    meet(load, id, key.number + 1); /* salvage puts the rest there if that segment has gone */
    return true;
}

/* The live file comes first: it tells how much of the segments belongs to the same instant. */
static bool read_segments(loader *load, const inp_input_file *inputs, size_t count,
                          const char *stem, const char *live_path) {
    inp_live_rest rest = {0};
    bool good = read_live(load, live_path, &rest), wants_rest = false, listed = false;
    if (is_outdated(load, inputs, &rest)) {
        inp_buffer_clear(&rest.blocks);
        rest.segment = UINT32_MAX;
    }
    uint32_t next = 0;
    for (const inp_input_file *input = inputs; good && input < inputs + count; input++) {
        listed |= !input->named;
        wants_rest |= input->is_live || input->segment == rest.segment;
        if (input->is_live) continue;
        next = input->segment + 1;
        if (input->segment <= rest.segment)
            good = read_file(load, input->path, input->named, limit_of(&rest, input->segment));
    }
    if (good && listed) good = read_unlisted(load, stem, next, &rest);
    if (good && wants_rest && rest.blocks.size &&
        claim_rest(load, inputs->name.id, &rest, live_path))
        good = read_part(load, &(inp_input_part){live_path, -1, .blocks = &rest.blocks}, false);
    inp_buffer_free(&rest.blocks);
    return good;
}

static bool read_unfinished(loader *load, const inp_input_file *inputs, size_t count) {
    inp_buffer stem = {0}, live_path = {0};
    bool good = inp_buffer_printf(&stem, "%.*s", (int)inputs->stem_size, inputs->path) &&
                        inp_buffer_printf(&live_path, "%s" INP_LIVE_SUFFIX, stem.data)
                    ? read_segments(load, inputs, count, stem.data, live_path.data)
                    : inp_fail_memory(load->error);
    inp_buffer_free(&stem);
    inp_buffer_free(&live_path);
    return good;
}

static void add_lineage(inprof_profile *profile, const inp_archive_entry *entry) {
    inp_process process = {
        .id = inp_profile_string(profile, inp_text_of(inp_id_text_of(entry->id).text)),
        .parent_id = inp_profile_string(profile, inp_text_of(inp_id_text_of(entry->parent).text))};
    inp_profile_add_process(profile, &process);
}

/* A step of the clock outdates the times in archives' entries and names. */
static bool is_before_period(const loader *load, uint64_t time) {
    const inp_clock_steps *steps = load->reading.clock_steps;
    return time < (uint64_t)load->options->since && !(steps && steps->has_any);
}

/* An archive's number is the time of its making, and from then on its predecessor gets no more. */
static bool was_closed_before_period(const loader *load, const char *path) {
    uint64_t number = inp_file_name_parse(path).number;
    size_t stem_size = strlen(path) - strlen(INP_RECORDING_SUFFIX);
    while (path[stem_size] != '-')
        stem_size--;
    for (size_t i = 0; i < INP_COUNT(load->inputs->list, inp_input_file); i++) {
        const inp_input_file *other = INP_ITEMS(load->inputs->list, inp_input_file) + i;
        if (other->name.kind == INP_FILE_ARCHIVE && other->name.number > number &&
            other->name.owner == inp_file_name_parse(path).owner &&
            strncmp(other->path, path, stem_size) == 0 &&
            is_before_period(load, other->name.number))
            return true;
    }
    return false;
}

/* An archive's name has its tree's id, or 0 if several trees share it. */
static bool may_hold_members(const inp_table *members, uint64_t tree) {
    for (uint32_t i = 0; tree && i < members->count; i++)
        if (((inp_id_parse(inp_table_key(members, i)) ^ tree) & INP_TREE_BITS) == 0) return true;
    return tree == 0;
}

static bool read_entries(loader *load, inp_archive_scan *scan, const char *path, bool named) {
    const inp_reading *reading = &load->reading;
    bool good = true, is_of_tree = false;
    size_t most = reading->since && was_closed_before_period(load, path) ? 1 : SIZE_MAX;
    uint64_t tree = 0;
    inp_archive_entry entry;
    for (size_t index = 0; good && index < most && inp_archive_next(scan, &entry); index++) {
        if (entry.tree != tree)
            is_of_tree = !reading->tree || inp_id_is_in(reading->tree, entry.tree);
        tree = entry.tree;
        if (reading->processes_only) {
            if (!is_of_tree) add_lineage(reading->profile, &entry);
            continue;
        }
        /* The first entry tells when the recording began. */
        bool is_wanted = (index == 0 || !is_before_period(load, entry.end)) &&
                         (is_of_tree || !reading->tree || inp_id_is_in(reading->tree, entry.id));
        inp_input_part part = {path, scan->fd, entry.offset, entry.size, .process = entry.id};
        if (is_wanted && meet(load, entry.id, entry.number)) good = read_part(load, &part, named);
    }
    return good;
}

static bool read_archive(loader *load, const char *path, bool named) {
    const inp_table *members = load->reading.tree;
    uint64_t tree = inp_file_name_parse(path).id;
    if (members && !may_hold_members(members, tree)) return true;
    /* If the whole tree is wanted, it does not matter who in it descends from whom. */
    if (members && load->reading.processes_only && inp_id_is_in(members, tree)) return true;
    int fd = open_file(load, path, named);
    if (fd < 0) return meet_open_failure(load, path, named);
    off_t size = lseek(fd, 0, SEEK_END);
    inp_archive_scan scan = {fd, .size = size > 0 ? (uint64_t)size : 0};
    bool good = read_entries(load, &scan, path, named);
    const char *slash = strrchr(path, '/');
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s", slash ? (int)(slash - path) + 1 : 0, path);
    scan.is_damaged |= inp_archive_was_truncated(&scan, AT_FDCWD, directory) &&
                       meet(load, scan.cut.id, scan.cut.number);
    if (good && scan.is_damaged) {
        inp_profile_warn(load->reading.profile, "%s is damaged or cut short after byte %" PRIu64,
                         path, scan.offset);
        /* It passes over the entry's own block, whose damage could pass for a newer format. */
        uint64_t rest = scan.cut.id ? scan.cut.offset : scan.offset + (scan.offset > 0);
        good = read_part(load, &(inp_input_part){path, fd, rest, .size = scan.size - rest}, false);
    }
    close(fd);
    return good;
}

/* An export that lies beside archives must not add their processes again. */
static void note_archived_processes(loader *load, const char *path) {
    int fd = open_file(load, path, false);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    inp_archive_scan scan = {fd, .size = size > 0 ? (uint64_t)size : 0};
    for (inp_archive_entry entry; inp_archive_next(&scan, &entry);)
        inp_input_files_note_process(load->inputs, entry.id);
    if (fd >= 0) close(fd);
}

static bool read_own_files(loader *load) {
    const inp_input_file *list = INP_ITEMS(load->inputs->list, inp_input_file);
    size_t count = INP_COUNT(load->inputs->list, inp_input_file);
    for (size_t i = 0; load->inputs->has_exports && i < count; i++)
        if (list[i].name.kind == INP_FILE_ARCHIVE) note_archived_processes(load, list[i].path);
    for (size_t at = 0, end; at < count; at = end) {
        bool plain = list[at].live == INP_NO_INDEX;
        for (end = at + 1; !plain && end < count && list[end].live == list[at].live;)
            end++;
        if (inp_file_is_of_tree(list[at].name.kind)) continue;
        inp_duplicates_enter(load->reading.copies, plain && list[at].name.kind == INP_FILE_OTHER);
        load->reading.passed_over = list[at].may_be_export ? &load->inputs->process_ids : NULL;
        if (!(plain ? read_file(load, list[at].path, list[at].named, INP_WHOLE_FILE)
                    : read_unfinished(load, list + at, end - at)))
            return false;
    }
    inp_duplicates_enter(load->reading.copies, false);
    load->reading.passed_over = NULL;
    return true;
}

static bool read_tree_file(void *context, const char *path, bool named) {
    return inp_file_name_parse(path).kind == INP_FILE_ARCHIVE
               ? read_archive(context, path, named)
               : read_file(context, path, named, INP_WHOLE_FILE);
}

bool inp_read_inputs(const inp_reading *reading, inp_input_files *inputs,
                     const inp_load_options *options, inprof_error *error) {
    loader load = {.reading = *reading,
                   .inputs = inputs,
                   .options = options,
                   .error = error,
                   .met.key_size = sizeof(inp_segment_key)};
    bool good = read_own_files(&load) && inp_input_files_visit_tree(inputs, read_tree_file, &load);
    inp_table_free(&load.met);
    if (!good || load.read || !load.skipped) return good;
    return inp_fail(error, load.first_skipped.kind, "%s", load.first_skipped.message);
}
