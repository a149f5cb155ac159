/* Where CPython's _Py_DebugOffsets has the offsets that PEP 768 needs, in bytes.
 * test/python/native/check_layout.c holds these against the real headers. */
#ifndef INP_ATTACH_PEP768_LAYOUT_H
#define INP_ATTACH_PEP768_LAYOUT_H

#include <stdint.h>

/* This has the positions within _Py_DebugOffsets for Python 3.`minor`. */
typedef struct inp_pep768_layout {
    uint16_t minor;
    uint16_t interpreters, next_interpreter, main_thread;
    uint16_t debugger; /* An inp_debugger_offsets begins here. */
} inp_pep768_layout;

/* This table has a row for each supported version. */
static const inp_pep768_layout inp_pep768_layouts[] = {{14, 40, 64, 80, 712},
                                                       {15, 40, 64, 80, 840}};

/* This mirrors the `debugger_support` member of _Py_DebugOffsets. */
typedef struct inp_debugger_offsets {
    uint64_t eval_breaker; /* This is an offset in a thread's state. */
    uint64_t support;      /* This is an offset in a thread's state. */
    uint64_t is_enabled;   /* This is an offset in an interpreter's state. */
    uint64_t is_pending;   /* This is an offset in `support`. */
    uint64_t script;       /* This is an offset in `support`. */
    uint64_t script_size;
} inp_debugger_offsets;

#endif
