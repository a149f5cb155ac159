/* The names of a recording's files, as docs/format.md gives them. */
#ifndef INP_FORMAT_FILE_NAMES_H
#define INP_FORMAT_FILE_NAMES_H

#define INP_RECORDING_SUFFIX ".inprof"
#define INP_LIVE_SUFFIX ".live"
#define INP_FOLDED_SUFFIX ".folded"
#define INP_GZIP_SUFFIX ".gz"

/* Takes the stem, which ends in the process's id, and the segment's number. */
#define INP_SEGMENT_NAME "%s.%u" INP_RECORDING_SUFFIX

/* An output file's name, this, and some random letters name the directory of its parts. */
#define INP_PARTS_INFIX ".parts-"

/* This and a user's id name the directory, inside the output's, for those who cannot write there.
 */
#define INP_USER_PREFIX "uid-"

/* Takes the id of a family. */
#define INP_TREE_NAME ".%016" PRIx64 ".tree"

#endif
