/* One function for each format in which a profile can be saved.
 * Context: anywhere but a signal handler. */
#ifndef INP_FORMATS_WRITERS_H
#define INP_FORMATS_WRITERS_H

#include "io/atomic_file.h"
#include "profile/model.h"

/* False if memory ran out. A failed write is for the file to report. */
typedef bool inp_profile_writer(const inprof_profile *profile, inp_atomic_file *file);

inp_profile_writer inp_write_recording; /* needs single samples */
inp_profile_writer inp_write_pprof;
inp_profile_writer inp_write_speedscope;
inp_profile_writer inp_write_folded;

#endif
