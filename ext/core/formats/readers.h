/* One function for each format that other profilers write, and one that picks among all formats.
 * `name` is for messages. Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_READERS_H
#define INP_FORMATS_READERS_H

#include "formats/recording_reader.h"
#include "io/stream.h"

/* This many of a file's first bytes tell its format. */
enum { INP_HEAD_SIZE = 4096 };

/* Reads a file of any format, which it tells by content. For a process tree, it reads plain
 * recordings alone. */
bool inp_read_any(const inp_reading *reading, inp_stream *stream, const char *name,
                  inprof_error *error);

/* Adds the samples of folded text to the profile, or fails and adds none. */
bool inp_read_folded(inprof_profile *profile, inp_stream *stream, const char *name,
                     inprof_error *error);

/* Adds the samples of a pprof file to the profile, or fails and adds none. */
bool inp_read_pprof(inprof_profile *profile, inp_stream *stream, const char *name,
                    inprof_error *error);

#endif
