/* The names of a recording's files, as docs/format.md gives them.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_FILE_NAMES_H
#define INP_RECORDING_FILE_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define INP_RECORDING_SUFFIX ".inprof"
#define INP_LIVE_SUFFIX ".live"
#define INP_FOLDED_SUFFIX ".folded"
#define INP_GZIP_SUFFIX ".gz"

/* Takes the stem, which ends in the process's id, and the segment's number. */
#define INP_SEGMENT_NAME "%s.%u" INP_RECORDING_SUFFIX

/* A sealed segment is one that is becoming the output file, so that other segments are appended to
 * it. Its name takes the length of the stem, the stem, the number, and the segment's own size. */
#define INP_SEALED_SEGMENT_NAME "%.*s.%" PRIu64 "-%" PRIu64 INP_RECORDING_SUFFIX

typedef struct inp_segment_path {
    char text[PATH_MAX + 32];
} inp_segment_path;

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

/* This file counts what `max_size` has removed of ended processes. It takes the same two ids. */
#define INP_EXPIRED_NAME "expired-%016" PRIx64 "-%u" INP_RECORDING_SUFFIX

/* The kinds of file that hold a tree's samples. */
typedef enum inp_file_kind {
    INP_FILE_OTHER,
    INP_FILE_SEGMENT,
    INP_FILE_LIVE,
    INP_FILE_UNFINISHED_LIVE,
    INP_FILE_ARCHIVE,
    INP_FILE_EXPIRED
} inp_file_kind;

/* Whether files of that kind belong to a whole tree, and not to one process. */
static inline bool inp_file_is_of_tree(inp_file_kind kind) {
    return kind == INP_FILE_ARCHIVE || kind == INP_FILE_EXPIRED;
}

/* No name of those kinds needs more room. */
enum { INP_LONGEST_FILE_NAME = 80 };

/* What a file's name tells. */
typedef struct inp_file_name {
    inp_file_kind kind;
    uint64_t id;     /* It is the process's, or for the last two kinds the tree's. */
    uint64_t number; /* Segments and archives have one. */
    uint64_t size;   /* A sealed segment ends after so many bytes. Other files have 0. */
    pid_t pid;       /* A process's own files have this and the next. */
    int stem_size;
    uid_t owner; /* The last two kinds have one. */
} inp_file_name;

/* Takes apart the last part of a path. */
inp_file_name inp_file_name_parse(const char *path);

/* An output file's name, this, and some random letters name the directory of its parts. */
#define INP_PARTS_INFIX ".parts-"

/* This and a user's id name the directory, inside the output's, for those who cannot write there.
 */
#define INP_USER_PREFIX "uid-"

/* Takes the id of a tree. */
#define INP_TREE_NAME ".%016" PRIx64 ".tree"

/* These take the id of a tree that pushes. */
#define INP_FIFO_NAME ".%016" PRIx64 ".uploader"
#define INP_TALLY_NAME ".%016" PRIx64 ".tally"

/* Takes the fingerprint of a destination. */
#define INP_LEDGER_NAME ".%016" PRIx64 ".pushed"

/* The first takes that fingerprint too. Random digits lie between the two. */
#define INP_BACKLOG_PREFIX ".%016" PRIx64 "."
#define INP_BACKLOG_SUFFIX ".unsent"

#endif
