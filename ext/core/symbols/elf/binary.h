/* One module's ELF file or image, with its symbols and its debug information. Nothing is fetched
 * from a server. Addresses are those of the module's own headers.
 * Context: anywhere but a signal handler; one thread at a time for each binary. */
#ifndef INP_SYMBOLS_ELF_BINARY_H
#define INP_SYMBOLS_ELF_BINARY_H

#include "base/buffer.h"
#include "inprof/runtime.h"
#include "symbols/elf/libdw.h"
#include "symbols/resolver.h"

/* This is an open module. A zeroed one knows no address. */
typedef struct inp_binary {
    const char *problem; /* This follows the module's name in a warning. It may be NULL. */

    Dwfl *session;
    Dwfl_Module *module;
    char *path, *build_id;
    inp_users users; /* Each of these must be able to read its files. */
    int fd;
    Elf *elf;               /* This is NULL once the session has taken it over. */
    inp_buffer image;       /* This is the copy of a module that is in no file. */
    inp_buffer symbols;     /* This holds the functions' symbols, in order of address. */
    Dwarf_Addr symbol_bias; /* libdw adds this to the addresses of symbols. */
    Dwarf_Addr dwarf_bias;  /* libdw adds this to the addresses of the debug information. */
    inp_buffer units;       /* This holds the compilation units' ranges, in order of address. */
    bool has_debug_file;
    inprof_range stubs; /* The module calls other modules through this code. */
} inp_binary;

/* Opens a module. If it cannot be read, or is not the one that ran, `problem` says so. */
void inp_binary_open(inp_binary *binary, const inp_module_info *info, inp_users users);

/* Closes a module's files, and frees what it holds. */
void inp_binary_close(inp_binary *binary);

/* Returns the symbol that covers the address, or NULL. */
const char *inp_binary_symbol_at(const inp_binary *binary, uint64_t address);

/* Opens the separate debug file, by the build id or else by `link`, which may be NULL. Returns a
 * descriptor, or -1. */
int inp_debug_file_open(const inp_binary *binary, const char *link, uint32_t checksum);

/* Fills `units` from the debug information. */
void inp_binary_index_units(inp_binary *binary, Dwarf *dwarf);

/* Gives the function at the address, and then those inlined into it. Returns how many. */
size_t inp_binary_frames_at(inp_binary *binary, uint64_t address,
                            inp_source_frame frames[INP_MOST_INLINED]);

#endif
