/* What a recording keeps of native code, so that its frames can be named when it is read.
 * Context: any. */
#ifndef INP_SYMBOLS_MODULE_INFO_H
#define INP_SYMBOLS_MODULE_INFO_H

#include "inprof/common.h"

/* This describes a module: a file of machine code, or an object that a JIT compiler made. */
typedef struct inp_module_info {
    inprof_text path;     /* The path is empty for a JIT's object. */
    inprof_text build_id; /* The id is in hex, and is empty if the file has none. */
    int64_t modified;     /* A file with no id is known by this time, in microseconds. */
    inprof_text image;    /* These are the bytes of a JIT's object. */
    uint64_t key;         /* A chunk writer tells modules apart by this number. */
} inp_module_info;

/* This is a native frame as it was recorded. Addresses are those of the module's own headers. */
typedef struct inp_native_function {
    inprof_text name;    /* This name is shown if no symbol is found. */
    inprof_text file;    /* This file is shown if no debug information is found. */
    uint32_t first_line; /* This is the line in `file` on which the function begins. */
    uint32_t module;     /* This is the module's number, from 1. */
    uint64_t start;      /* This is the function's address. */
    uint64_t address;    /* This is the instruction's address, or 0 if `name` is final. */
} inp_native_function;

#endif
