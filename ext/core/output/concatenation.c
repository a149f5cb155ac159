#include "output/concatenation.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "files/replacement.h"
#include "load/block_outline.h"
#include "load/load.h"
#include "os/pid_space.h"
#include "output/own_files.h"
#include "platform/libc.h"
#include "profile/users.h"
#include "recording/marks.h"
#include "recording/msgpack/pack.h"
#include "recording/provenance.h"

enum { COPY_SIZE = 256 << 10 };

/* The disk is asked to write this many bytes at a time, and so works while the rest is copied. */
enum { WRITEBACK_SIZE = 4 << 20 };

/* A smaller segment is copied in a few milliseconds. */
enum { SMALLEST_TO_ADOPT = 1 << 20 };

/* This is the state of one concatenation. */
typedef struct concatenation {
    const inp_final_facts *facts;
    inp_replacement file;
    uint64_t size, written_back; /* These count the file's bytes. */
    uint64_t part_offset;        /* The part that has no mark yet begins here. */
    struct stat adopted;         /* The file began as this segment, unless the size is 0. */
    inp_buffer modes;            /* The first part was recorded in these modes. */
    inp_buffer root_map;         /* The closing chunk takes this packed `process` map. */
    inp_provenance root;         /* This is what that map says. */
    bool is_unfit;
    int failure; /* This is the errno of the first failure, or 0. */
    char bytes[COPY_SIZE];
} concatenation;

static void append(concatenation *self, inprof_text bytes) {
    if (self->failure) return;
    if (!inp_file_write_at(self->file.fd, self->size, bytes)) self->failure = errno;
    self->size += bytes.size;
    if (self->size - self->written_back < WRITEBACK_SIZE) return;
    sync_file_range(self->file.fd, (off_t)self->written_back, 0, SYNC_FILE_RANGE_WRITE);
    self->written_back = self->size;
}

/* Marks all that has been appended since the last mark as one part. */
static void end_part(concatenation *self, uint64_t process) {
    inp_buffer mark = {0};
    inp_part_mark_pack(process, self->size - self->part_offset, &mark);
    if (mark.failed) self->failure = ENOMEM;
    append(self, inp_buffer_text(&mark));
    inp_buffer_free(&mark);
    self->part_offset = self->size;
}

static void append_counters(concatenation *self, inprof_text process, int64_t start,
                            const inp_counters *counters) {
    inp_buffer chunk = {0};
    inp_empty_chunk_pack(process, start, 0, counters, &chunk);
    if (chunk.failed) self->failure = ENOMEM;
    append(self, inp_buffer_text(&chunk));
    inp_buffer_free(&chunk);
    end_part(self, 0);
}

static void copy(concatenation *self, const inp_input_part *part) {
    for (uint64_t done = 0; done < part->size && !self->failure;) {
        size_t size = part->size - done < COPY_SIZE ? (size_t)(part->size - done) : COPY_SIZE;
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(part->fd, self->bytes, size, (off_t)(part->offset + done)));
        if (got < 0) self->failure = errno;
        if (got <= 0) break;
        append(self, (inprof_text){self->bytes, (size_t)got});
        done += (uint64_t)got;
    }
    end_part(self, part->process);
}

/* A process that has exec'd has several ids, and the latest has counted last. */
static bool is_better_root(const concatenation *self, const inp_provenance *process) {
    if (self->root_map.size == 0) return true;
    return process->pid == self->facts->root_pid &&
           (self->root.pid != process->pid || process->start > self->root.start);
}

/* Returns false unless the process can share a file with those before it. */
static bool note_process(concatenation *self, inprof_text packed, inp_provenance *process) {
    inp_unpacked map = {0};
    inprof_text modes = {0};
    bool fits = inp_unpack(packed, &map) == INP_UNPACK_DONE && map.data.type == MSGPACK_OBJECT_MAP;
    const msgpack_object *value = fits ? inp_unpack_field(&map.data, "mode") : NULL;
    fits = value && inp_unpack_text(value, &modes) && modes.size;
    if (fits && self->modes.size == 0) inp_buffer_append(&self->modes, modes.data, modes.size);
    fits = fits && inp_text_equal(modes, inp_buffer_text(&self->modes));
    if (fits) *process = inp_provenance_of(&map.data);
    if (fits && is_better_root(self, process)) {
        self->root = *process;
        inp_buffer_clear(&self->root_map);
        fits = inp_buffer_append(&self->root_map, packed.data, packed.size);
    }
    inp_unpacked_free(&map);
    return fits;
}

/* The test of its first block also keeps a link to some other file from being copied. */
static bool add_part(const inp_input_part *part, void *context) {
    concatenation *self = context;
    struct stat file = {0};
    if (part->blocks) {
        append(self, inp_buffer_text(part->blocks));
        end_part(self, 0);
        return !self->failure;
    }
    if (fstat(part->fd, &file) == 0 && (file.st_size == 0 || part->size == 0)) return true;
    inp_file_window window = {part->fd, .end = (uint64_t)file.st_size};
    inp_block_outline first;
    inp_provenance process;
    self->is_unfit = inp_file_name_parse(part->path).kind == INP_FILE_OTHER ||
                     !inp_outline_read_checked(&window, part->offset, &first) ||
                     !note_process(self, first.process, &process);
    if (!self->is_unfit) {
        if (file.st_ino != self->adopted.st_ino || file.st_dev != self->adopted.st_dev)
            copy(self, part);
        if (self->facts->ending)
            append_counters(self, first.process, process.start,
                            &(inp_counters){.ending = self->facts->ending});
    }
    inp_file_window_free(&window);
    return !self->is_unfit && !self->failure;
}

/* The file's owner no longer tells who else had a hand in it, so the closing chunk does. */
static void append_closing_chunk(concatenation *self, inp_users users) {
    if (!users.count && !self->facts->unsampled) return;
    uint32_t count;
    inprof_text fields = inp_unpack_map_fields(inp_buffer_text(&self->root_map), &count);
    inp_buffer process = {0};
    msgpack_packer packer = inp_packer_for(&process);
    msgpack_pack_map(&packer, count + 1);
    inp_pack_text(&packer, inp_text_of("users"));
    msgpack_pack_array(&packer, users.count);
    for (size_t i = 0; i < users.count; i++)
        msgpack_pack_uint32(&packer, users.list[i].id);
    if (!inp_buffer_append(&process, fields.data, fields.size)) self->failure = ENOMEM;
    append_counters(self, inp_buffer_text(&process), self->root.start,
                    &(inp_counters){.missed = self->facts->unsampled});
    inp_buffer_free(&process);
}

/* This is the largest segment so far that could become the file. */
typedef struct candidate {
    inp_own_file file;
    off_t size;
} candidate;

static void consider(void *context, int directory, const inp_own_file *file) {
    candidate *best = context;
    struct stat status;
    if (file->name.kind == INP_FILE_SEGMENT && !file->name.size &&
        fstatat(directory, file->text, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_size > best->size && status.st_uid == geteuid() &&
        !inp_own_file_has_live_file(directory, file))
        *best = (candidate){*file, status.st_size};
}

static inp_provenance writer_of(int segment, uint64_t size) {
    inp_file_window window = {segment, .end = size};
    inp_block_outline first;
    inp_unpacked map = {0};
    inp_provenance writer = {0};
    if (inp_outline_read_checked(&window, 0, &first) &&
        inp_unpack(first.process, &map) == INP_UNPACK_DONE)
        writer = inp_provenance_of(&map.data);
    inp_unpacked_free(&map);
    inp_file_window_free(&window);
    return writer;
}

/* A process that could make no live file may not have noticed yet that its tree was stopped. Its
 * next block would overwrite what has been appended to its segment. */
static bool may_still_grow(int segment, uint64_t size) {
    inp_provenance writer = writer_of(segment, size);
    if (!writer.pid_space || inp_segment_has_end_mark(segment, size)) return false;
    inp_pid_space space = inp_pid_space_of_self();
    return writer.pid_space != space.key ||
           (writer.pid != getpid() &&
            !inp_pid_space_has_lost(space, (pid_t)writer.pid, writer.birth));
}

/* The segment is sealed first, so that whenever this process dies, each sample is read once. */
static void adopt(concatenation *self, int directory, const inp_own_file *segment) {
    struct stat status;
    int fd = inp_own_file_open(directory, segment->text, O_RDWR, &status);
    if (fd < 0) return;
    char sealed[2 * INP_LONGEST_FILE_NAME];
    snprintf(sealed, sizeof sealed, INP_SEALED_SEGMENT_NAME, segment->name.stem_size, segment->text,
             segment->name.number, (uint64_t)status.st_size);
    if (may_still_grow(fd, (uint64_t)status.st_size) ||
        renameat(directory, segment->text, directory, sealed) != 0 ||
        !inp_replacement_adopt(&self->file, directory, sealed, fd)) {
        close(fd);
        return;
    }
    self->adopted = status;
    self->size = self->written_back = (uint64_t)status.st_size;
    end_part(self, segment->name.id);
}

static void adopt_largest_segment(concatenation *self, const inp_output *output) {
    int top = inp_own_files_open(output->directory);
    if (top < 0) return;
    candidate best = {.size = SMALLEST_TO_ADOPT};
    inp_own_files_list(top, consider, &best);
    int directory = best.file.name.kind ? inp_own_file_open_directory(top, &best.file) : -1;
    close(top);
    if (directory < 0) return;
    adopt(self, directory, &best.file);
    close(directory);
}

static inp_concatenation_result fill_and_commit(concatenation *self, const inp_output *output,
                                                inprof_error *error) {
    if (self->facts->is_last) adopt_largest_segment(self, output);
    inp_load_options options = {.totals_only = true, .visit_part = add_part, .part_context = self};
    inprof_profile *found = inp_load(&(const char *){output->directory}, 1, &options, NULL);
    self->is_unfit |= !self->failure && (!found || self->root_map.size == 0);
    if (found && !self->is_unfit) append_closing_chunk(self, inp_users_of(found));
    inprof_profile_free(found);
    if (self->is_unfit) return INP_CONCATENATION_UNFIT;
    /* A reader takes the parts for the file unless the file is the newer. */
    futimens(self->file.fd, NULL);
    errno = self->failure;
    bool good = self->failure ? inp_fail_errno(error, "cannot write %s", output->file)
                              : inp_replacement_commit(&self->file, error);
    return good ? INP_CONCATENATED : INP_CONCATENATION_FAILED;
}

inp_concatenation_result inp_output_concatenate(const inp_output *output,
                                                const inp_final_facts *facts, inprof_error *error) {
    concatenation *self = calloc(1, sizeof *self);
    if (!self) inp_fail_memory(error);
    inp_concatenation_result result = INP_CONCATENATION_FAILED;
    if (self && inp_replacement_begin(&self->file, output->file, false, error)) {
        self->facts = facts;
        result = fill_and_commit(self, output, error);
        if (result != INP_CONCATENATED && self->adopted.st_size &&
            ftruncate(self->file.fd, self->adopted.st_size) != 0)
            errno = 0;
        inp_replacement_end(&self->file);
        inp_buffer_free(&self->modes);
        inp_buffer_free(&self->root_map);
    }
    free(self);
    return result;
}
