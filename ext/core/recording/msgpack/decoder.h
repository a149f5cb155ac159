/* msgpack-c's decoder, compiled from its headers. So nothing of msgpack-c is linked or needed at
 * run time, which an archive could not promise: some systems have none, and upstream's is not
 * position-independent. Context: anywhere but a signal handler. */
#ifndef INP_RECORDING_MSGPACK_DECODER_H
#define INP_RECORDING_MSGPACK_DECODER_H

#include <msgpack.h>

#include "inprof/common.h"

/* This decodes one value, whose shape has been checked, into `root`. The items of its arrays and
 * the keys and values of its maps go into `items`, which must have an item for each. */
bool inp_unpack_objects(inprof_text bytes, msgpack_object *root, msgpack_object *items);

#endif
