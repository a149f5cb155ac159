/* Where CPython's _Py_DebugOffsets has the offsets that PEP 768 needs, in bytes.
 * test/python/native/check_layout.c holds these against the real headers. */
#ifndef INP_ATTACH_PEP768_LAYOUT_H
#define INP_ATTACH_PEP768_LAYOUT_H

#include <stdint.h>

typedef struct inp_pep768_layout {
    uint16_t minor;
    uint16_t interpreters, next_interpreter, main_thread;
    uint16_t debugger; /* the start of an inp_debugger_offsets */
} inp_pep768_layout;

static const inp_pep768_layout inp_pep768_layouts[] = {{14, 40, 64, 80, 712},
                                                       {15, 40, 64, 80, 840}};

typedef struct inp_debugger_offsets {
    uint64_t eval_breaker, support; /* in a thread's state */
    uint64_t is_enabled;            /* in an interpreter's */
    uint64_t is_pending, script;    /* in `support` */
    uint64_t script_size;
} inp_debugger_offsets;

#endif
