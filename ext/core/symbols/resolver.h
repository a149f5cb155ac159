/* Finds what lies at an address of a module, from the files on this machine. symbols/elf implements
 * this with libdw, and symbols/no_elf for a build without the sampler.
 * Context: anywhere but a signal handler; one thread at a time for each resolver. */
#ifndef INP_SYMBOLS_RESOLVER_H
#define INP_SYMBOLS_RESOLVER_H

#include "files/file_access.h"
#include "symbols/module_info.h"

/* This is a function as the debug information describes it. */
typedef struct inp_source_frame {
    const char *symbol;    /* This is the mangled name, or NULL. */
    const char *name;      /* This is the name in the source code, or NULL. */
    const char *directory; /* The file is relative to this directory, which may be NULL. */
    const char *file;      /* The file is NULL if it is not known. */
    uint32_t line;         /* This is the line that was running, or 0. */
    uint32_t first_line;   /* This is the line on which the function begins, or 0. */
} inp_source_frame;

/* One address gives no more frames than this. */
enum { INP_MOST_INLINED = 64 };

/* This is what lies at an address. */
typedef struct inp_answer {
    const char *problem; /* This follows the module's name in a warning. It may be NULL. */
    const char *symbol;  /* This is the symbol that covers the address, or NULL. */
    bool is_stub;        /* A stub only jumps to another module. */
    uint32_t count;      /* This is the number of frames. */
    inp_source_frame frames[INP_MOST_INLINED]; /* A function precedes those inlined into it. */
} inp_answer;

/* A resolver keeps the modules that it has been asked about open. */
typedef struct inp_resolver inp_resolver;

/* Returns NULL if addresses can be resolved here, and otherwise a warning that says why not. */
const char *inp_resolver_obstacle(void);

/* Returns a new resolver, or NULL if memory ran out. It needs inp_resolver_obstacle to be NULL. */
inp_resolver *inp_resolver_new(void);

/* Looks up an address. The module's `key` is its number, from 1, and every one of `users` must be
 * able to read its files. The answer holds until the next call. Returns false if memory ran out. */
bool inp_resolver_ask(inp_resolver *self, inp_users users, const inp_module_info *module,
                      uint64_t address, inp_answer *answer);

/* Frees a resolver, which may be NULL. */
void inp_resolver_free(inp_resolver *self);

/* Returns the full name of a C++ symbol, for the caller to free(), or NULL if it is not known. */
char *inp_resolver_demangle_cpp(const char *symbol);

#endif
