/* Samples that a thread takes by a plain call, such as of an allocation or of a suspended task.
 * Context: any thread that has borrowed the sampler, in an allocator's hook too. */
#ifndef INP_COLLECTORS_SYNCHRONOUS_H
#define INP_COLLECTORS_SYNCHRONOUS_H

#include "capture/handler.h"

/* Records one sample of the calling thread, with the amounts of `extra` and the frames and tags
 * that `capture_stack` hands over. If it cannot be recorded, it is counted as lost. */
void inp_sample_synchronously(inp_sampler *sampler, int64_t time, const inp_extra_amounts *extra,
                              bool (*capture_stack)(inprof_capture *capture));

#endif
