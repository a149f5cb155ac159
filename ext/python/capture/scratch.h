/* How the walker divides a capture's scratch space. What is large lies here, since the handler's
 * stack may be small. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_SCRATCH_H
#define INP_PYTHON_CAPTURE_SCRATCH_H

#include "capture/code.h"
#include "capture/globals.h"
#include "capture/phrase.h"

/* This keeps a function from being inlined, which would hold its share of the stack throughout its
 * caller. */
#define INP_OFF_THE_CALLERS_STACK __attribute__((noinline))

/* This is a function's description in the making. */
typedef struct inp_draft {
    inp_phrase name;
    inp_phrase file;
    uint32_t first_line;
    inp_code_kind kind;
} inp_draft;

/* This is the layout of the scratch space. */
typedef struct inp_scratch {
    char name[INPROF_MAX_NAME_SIZE];
    char file[INPROF_MAX_FILE_SIZE - 512]; /* it is room for copies until the file is written */
    inp_draft draft;
    inp_globals globals;
    uintptr_t walk[44]; /* walk.c's own */
} inp_scratch;

_Static_assert(sizeof(inp_scratch) <= INPROF_MAX_NAME_SIZE + INPROF_MAX_FILE_SIZE, "it must fit");

/* Returns a capture's scratch space. */
static inline inp_scratch *inp_scratch_of(inprof_capture *capture) {
    return (inp_scratch *)(void *)inprof_capture_scratch(capture);
}

#endif
