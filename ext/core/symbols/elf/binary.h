/* One module's file or image, with its symbols and its debug information. Nothing is fetched.
 * Context: anywhere but a signal handler; one thread at a time for each. */
#ifndef INP_SYMBOLS_ELF_BINARY_H
#define INP_SYMBOLS_ELF_BINARY_H

#include "base/buffer.h"
#include "files/file_access.h"
#include "inprof/runtime.h"
#include "symbols/elf/libdw.h"
#include "symbols/module_info.h"

/* A zeroed one knows nothing. */
typedef struct inp_binary {
    const char *problem; /* to follow the module's name in a warning; or NULL */

    Dwfl *session;
    Dwfl_Module *module;
    char *path, *build_id;
    inp_users users; /* who must be able to read its files */
    int fd;
    Elf *elf; /* until the session takes it over */
    inp_buffer image;
    inp_buffer symbols; /* in order of address */
    Dwarf_Addr symbol_bias, dwarf_bias;
    inp_buffer units; /* in order of address */
    bool has_debug_file;
    inprof_range stubs; /* through which it calls other modules */
} inp_binary;

void inp_binary_open(inp_binary *binary, const inp_module_info *info, inp_users users);
void inp_binary_close(inp_binary *binary);

/* Addresses are those of the file's own headers. NULL if no symbol covers it. */
const char *inp_binary_symbol_at(const inp_binary *binary, uint64_t address);

/* debug_file.c: a descriptor of the separate debug file, or -1. `link` may be NULL. */
int inp_debug_file_open(const inp_binary *binary, const char *link, uint32_t checksum);

/* lines.c */
typedef struct inp_source_frame {
    const char *symbol; /* NULL if the debug information has no name, or no mangled one */
    const char *name;
    const char *directory; /* that `file` is relative to, or NULL */
    const char *file;      /* NULL if it is not known */
    uint32_t line, first_line;
} inp_source_frame;

enum { INP_MOST_INLINED = 64 };

void inp_binary_index_units(inp_binary *binary, Dwarf *dwarf);

/* The function at the address, and then those inlined into it. Returns how many. */
size_t inp_binary_frames_at(inp_binary *binary, uint64_t address,
                            inp_source_frame frames[INP_MOST_INLINED]);

#endif
