/* Asks the files of modules what lies at an address. Questions and answers are plain bytes, so that
 * they can pass between processes. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_SYMBOLS_ELF_LOOKUP_H
#define INP_SYMBOLS_ELF_LOOKUP_H

#include "symbols/elf/binary.h"

/* This holds the open modules. Set `users`, and zero the rest. */
typedef struct inp_lookup {
    inp_users users;     /* Each of these must be able to read a module's files. */
    inp_buffer binaries; /* This holds an inp_binary * for each slot. */
} inp_lookup;

/* Appends a question. Modules have slots from 0 up, and the first question about each needs its
 * `info`, which is NULL afterwards. */
void inp_question_write(uint32_t slot, const inp_module_info *info, uint64_t address,
                        inp_buffer *question);

/* Appends the answer. Returns false if memory ran out. */
bool inp_lookup_answer(inp_lookup *lookup, inprof_text question, inp_buffer *answer);

/* Parses an answer, whose strings then point into `bytes`. Returns false if the bytes are none, as
 * may happen when a hostile file has taken over the lookup process. */
bool inp_answer_read(inprof_text bytes, inp_answer *answer);

/* Closes every module, so that the slots begin at 0 again. */
void inp_lookup_close(inp_lookup *lookup);

#endif
