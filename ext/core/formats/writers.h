/* One function for each format in which a profile can be saved.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_WRITERS_H
#define INP_FORMATS_WRITERS_H

#include "io/atomic_file.h"
#include "profile/model.h"

/* A function of this type writes a profile, and returns false if memory ran out. A failed write is
 * for the file to report. */
typedef bool inp_profile_writer(const inprof_profile *profile, inp_atomic_file *file);

/* Writes a recording. The profile must have its single samples. */
inp_profile_writer inp_write_recording;

/* Writes pprof's format. */
inp_profile_writer inp_write_pprof;

/* Writes speedscope's JSON. */
inp_profile_writer inp_write_speedscope;

/* Writes folded text. */
inp_profile_writer inp_write_folded;

#endif
