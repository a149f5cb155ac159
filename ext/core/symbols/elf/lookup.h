/* Asks the files of modules what lies at an address. Questions and answers are plain bytes, so that
 * they can pass between processes. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_SYMBOLS_ELF_LOOKUP_H
#define INP_SYMBOLS_ELF_LOOKUP_H

#include "symbols/elf/binary.h"

/* Set `users`, and zero the rest. */
typedef struct inp_lookup {
    inp_users users;
    inp_buffer binaries; /* inp_binary *, in the order in which they were first asked about */
} inp_lookup;

/* Its strings point into the bytes that it was read from. */
typedef struct inp_answer {
    const char *problem; /* as a binary has it */
    const char *symbol;  /* that covers the address, or NULL */
    bool is_stub;        /* the address only jumps to another module */
    uint32_t count;      /* of frames */
    inp_source_frame frames[INP_MOST_INLINED];
} inp_answer;

/* Appends a question. Modules have slots from 0 up, and the first question about each needs its
 * `info`, which is NULL afterwards. */
void inp_question_write(uint32_t slot, const inp_module_info *info, uint64_t address,
                        inp_buffer *question);

/* Appends the answer. Returns false if memory ran out. */
bool inp_lookup_answer(inp_lookup *lookup, inprof_text question, inp_buffer *answer);

/* Returns false if the bytes are no answer, as those of a process that was led astray may be. */
bool inp_answer_read(inprof_text bytes, inp_answer *answer);

/* Closes every module, so that the slots begin at 0 again. */
void inp_lookup_close(inp_lookup *lookup);

#endif
