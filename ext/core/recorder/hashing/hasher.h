/* Has each sampled source file hashed, and puts the answers into the recording. A disk may take any
 * time, so a thread of its own reads the files. It lives only while there are some to read.
 * Context: the drain thread, or whichever does its passes. */
#ifndef INP_RECORDER_HASHING_HASHER_H
#define INP_RECORDER_HASHING_HASHER_H

#include "base/table.h"
#include "live/encoder.h"

/* This is the hashing of one session's source files. */
typedef struct inp_source_hasher {
    inp_chunk_writer *writer;
    int shared_signal; /* It is the signal of a timer of the whole process, or else 0. */

    inp_table keys;    /* Each is a load's stamp and then the file's name. */
    inp_buffer files;  /* Each inp_inspection here has the number of its key. */
    uint32_t answered; /* The files before this one have their answers. */
    inp_buffer scratch;

    struct inp_hashing *hashing; /* It is the thread's work, or NULL if there is no thread. */
} inp_source_hasher;

/* Sets the hasher up, so that the encoder's chunks tell of each file that they have a function
 * of. */
void inp_source_hasher_open(inp_source_hasher *self, inp_encoder *encoder, int shared_signal);

/* Writes the answers that have come, and asks for the others. With `waits` it waits for those too,
 * unless the disk holds them up. */
void inp_source_hasher_pass(inp_source_hasher *self, bool waits);

/* Gives the nanoseconds that hashing has taken since the last open. Any thread may ask. */
uint64_t inp_source_hasher_cpu(void);

/* Ends the thread after the file in hand, unless the disk holds it up. The next pass goes on. */
void inp_source_hasher_pause(inp_source_hasher *self);

/* Frees the hasher. A thread that the disk holds up is left to end by itself. */
void inp_source_hasher_close(inp_source_hasher *self);

#endif
