/* Reads one part of the input into a profile, and skips the chunks that a reading does not want.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_INPUT_PART_H
#define INP_LOAD_INPUT_PART_H

#include "formats/recording_reader.h"

/* This is the size of a part that goes on to the end of its file. */
#define INP_WHOLE_FILE UINT64_MAX

/* A part is a file, a segment inside an archive, or the samples that only a live file holds. No
 * sample of a sampler's own files is in two parts. */
typedef struct inp_input_part {
    const char *path;
    int fd;             /* The descriptor is -1 if the part is in `blocks`. */
    uint64_t offset;    /* The part begins at this offset. It is 0 for a pipe. */
    uint64_t size;      /* The part has at most this many bytes. */
    uint64_t process;   /* A segment has its process's id here. Any other part has 0. */
    inp_buffer *blocks; /* These are a live file's samples, or NULL. A reader may take them over. */
} inp_input_part;

/* Hears of a part, and returns whether to go on. */
typedef bool inp_input_part_visitor(const inp_input_part *part, void *context);

/* Reads the part. If the reading has a period or a tree, the cost follows the chunks that may hold
 * samples of those. `listener` hears of the bytes that are decoded. */
bool inp_input_part_read(const inp_input_part *part, const inp_reading *reading,
                         inp_stream_listener *listener, void *context, inprof_error *error);

#endif
