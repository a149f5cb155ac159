/* Reads files that their processes may still be writing, and that retention may be moving into
 * archives, so that each sample is read once. Context: anywhere but a signal handler. */
#ifndef INP_LOAD_INPUT_READER_H
#define INP_LOAD_INPUT_READER_H

#include "formats/recording_reader.h"
#include "load/input_files.h"
#include "load/load_options.h"

/* Reads the inputs, which have been sorted, or hands their parts to `visit_part` of the options. */
bool inp_read_inputs(const inp_reading *reading, inp_input_files *inputs,
                     const inp_load_options *options, inprof_error *error);

#endif
