/* The names of a recording's files, as docs/format.md gives them. */
#ifndef INP_FORMAT_FILE_NAMES_H
#define INP_FORMAT_FILE_NAMES_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

#define INP_RECORDING_SUFFIX ".inprof"
#define INP_LIVE_SUFFIX ".live"
#define INP_FOLDED_SUFFIX ".folded"
#define INP_GZIP_SUFFIX ".gz"

/* Takes the stem, which ends in the process's id, and the segment's number. */
#define INP_SEGMENT_NAME "%s.%u" INP_RECORDING_SUFFIX

typedef struct inp_segment_path {
    char text[PATH_MAX + 32];
} inp_segment_path;

static inline inp_segment_path inp_segment_path_of(const char *stem, uint32_t number) {
    inp_segment_path path;
    snprintf(path.text, sizeof path.text, INP_SEGMENT_NAME, stem, number);
    return path;
}

/* An output file's name, this, and some random letters name the directory of its parts. */
#define INP_PARTS_INFIX ".parts-"

/* This and a user's id name the directory, inside the output's, for those who cannot write there.
 */
#define INP_USER_PREFIX "uid-"

/* Takes the id of a family. */
#define INP_TREE_NAME ".%016" PRIx64 ".tree"

/* These take the id of a family that pushes. */
#define INP_FIFO_NAME ".%016" PRIx64 ".uploader"
#define INP_TALLY_NAME ".%016" PRIx64 ".tally"

/* Takes the fingerprint of a destination. */
#define INP_LEDGER_NAME ".%016" PRIx64 ".pushed"

#endif
