/* The names of a recording's files, as docs/format.md gives them.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_FILE_NAMES_H
#define INP_RECORDING_FILE_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* The name of a recording ends in this. */
#define INP_RECORDING_SUFFIX ".inprof"

/* The name of a live file ends in this. */
#define INP_LIVE_SUFFIX ".live"

/* The name of a file of folded text ends in this. */
#define INP_FOLDED_SUFFIX ".folded"

/* Gzip adds this to a name. */
#define INP_GZIP_SUFFIX ".gz"

/* A segment's name takes the stem, which ends in the process's id, and the segment's number. */
#define INP_SEGMENT_NAME "%s.%u" INP_RECORDING_SUFFIX

/* A sealed segment is one that is becoming the output file, so that other segments are appended to
 * it. Its name takes the length of the stem, the stem, the number, and the segment's own size. */
#define INP_SEALED_SEGMENT_NAME "%.*s.%" PRIu64 "-%" PRIu64 INP_RECORDING_SUFFIX

/* This is the path of a segment. */
typedef struct inp_segment_path {
    char text[PATH_MAX + 32];
} inp_segment_path;

/* Returns the path of the segment with that stem and number. */
static inline inp_segment_path inp_segment_path_of(const char *stem, uint32_t number) {
    inp_segment_path path;
    snprintf(path.text, sizeof path.text, INP_SEGMENT_NAME, stem, number);
    return path;
}

/* A file has this after its name until it is whole. */
#define INP_UNFINISHED_SUFFIX ".new"

/* An archive holds the segments of ended processes. Its name takes the id of their tree, the id
 * of the user who owns them, and a number that is larger for a later archive. */
#define INP_ARCHIVE_NAME "ended-%016" PRIx64 "-%u.%" PRIu64 INP_RECORDING_SUFFIX

/* This file counts what `max_size` has removed of ended processes. Its name takes the id of their
 * tree and that of their user. */
#define INP_EXPIRED_NAME "expired-%016" PRIx64 "-%u" INP_RECORDING_SUFFIX

/* These are the kinds of file that hold a tree's samples. */
typedef enum inp_file_kind {
    INP_FILE_OTHER,
    INP_FILE_SEGMENT,
    INP_FILE_LIVE,
    INP_FILE_UNFINISHED_LIVE,
    INP_FILE_ARCHIVE,
    INP_FILE_EXPIRED
} inp_file_kind;

/* Returns whether files of that kind belong to a whole tree, and not to one process. */
static inline bool inp_file_is_of_tree(inp_file_kind kind) {
    return kind == INP_FILE_ARCHIVE || kind == INP_FILE_EXPIRED;
}

/* The name of a file of any of those kinds fits in this many bytes. */
enum { INP_LONGEST_FILE_NAME = 80 };

/* This is what a file's name tells. */
typedef struct inp_file_name {
    inp_file_kind kind;
    uint64_t id;     /* The id is a process's, or a tree's in a file of the whole tree. */
    uint64_t number; /* Segments and archives have one. */
    uint64_t size;   /* A sealed segment ends after this many bytes. Other files have 0. */
    pid_t pid;       /* Only a process's own files have a pid. */
    int stem_size;   /* Their names begin with a stem of this many bytes: PID-ID. */
    uid_t owner;     /* Only the files of a whole tree have an owner. */
} inp_file_name;

/* Takes apart the last part of a path. */
inp_file_name inp_file_name_parse(const char *path);

/* An output file's name, this, and some random letters name the directory of its parts. */
#define INP_PARTS_INFIX ".parts-"

/* A directory of parts holds a file of this name if its output is complete already, and sampling
 * goes on there only for run blocks that are still open. */
#define INP_SAVED_MARK ".saved"

/* In the user's directory, a file of this name says the same of the tree whose id it takes. */
#define INP_SAVED_TREE_NAME ".%016" PRIx64 INP_SAVED_MARK

/* This and a user's id name the directory, inside the output's, for those who cannot write there.
 */
#define INP_USER_PREFIX "uid-"

/* The name of a tree file takes the tree's id. */
#define INP_TREE_NAME ".%016" PRIx64 ".tree"

/* The name of the FIFO that ends an uploader takes the tree's id. */
#define INP_FIFO_NAME ".%016" PRIx64 ".uploader"

/* The name of the file of an uploader's counters takes the tree's id. */
#define INP_PUSH_COUNTERS_NAME ".%016" PRIx64 ".tally"

/* The name of a push checkpoint takes the fingerprint of a destination. */
#define INP_PUSH_CHECKPOINT_NAME ".%016" PRIx64 ".pushed"

/* A backlog's name begins with this, which takes the fingerprint of a destination. */
#define INP_BACKLOG_PREFIX ".%016" PRIx64 "."

/* A backlog's name ends in this, after some random digits. */
#define INP_BACKLOG_SUFFIX ".unsent"

#endif
