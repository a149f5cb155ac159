/* The calling task's tags, for the files that change them. A function that returns false or NULL
 * has set an exception, unless it says otherwise. Context: with an attached thread state. */
#ifndef INP_PYTHON_TAGS_H
#define INP_PYTHON_TAGS_H

#include "binding.h"

/* Returns the task's tags, or NULL if it has none. They last until the task changes them. */
inprof_tags *inp_task_tags(void);

/* Makes `tags`, which may be NULL, the task's. It takes over the reference, even if it fails. */
bool inp_task_set_tags(inprof_tags *tags);

/* Gives the block's tags to the process's other threads. It fails only for want of memory. */
bool inp_process_block_begin(inprof_tags *block);

/* Returns a new block with the tags of an inprof.tag or inprof.tag_process, and says which it is.
 */
inprof_tags *inp_tag_copy_block(PyObject *tag, bool *is_process_tag);

#endif
