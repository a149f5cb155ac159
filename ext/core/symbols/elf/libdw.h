/* elfutils, which is loaded when a profile first has native frames.
 * Context: anywhere but a signal handler. */
#ifndef INP_SYMBOLS_ELF_LIBDW_H
#define INP_SYMBOLS_ELF_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#include "inprof/common.h"

/* This applies `F` to the name of each function that inprof calls. */
// clang-format off
#define INP_LIBDW_FUNCTIONS(F) \
    F(elf_begin) F(elf_end) F(elf_memory) F(elf_nextscn) F(elf_getshdrstrndx) F(elf_strptr) \
    F(gelf_getehdr) F(gelf_getshdr) F(dwelf_elf_gnu_build_id) \
    F(dwfl_begin) F(dwfl_end) F(dwfl_report_module) F(dwfl_report_end) F(dwfl_module_info) \
    F(dwfl_module_getelf) F(dwfl_module_getdwarf) F(dwfl_module_getsymtab) F(dwfl_module_getsym_info) \
    F(dwarf_get_units) F(dwarf_ranges) F(dwarf_child) F(dwarf_siblingof) F(dwarf_tag) F(dwarf_haspc) \
    F(dwarf_attr_integrate) F(dwarf_formstring) F(dwarf_formudata) F(dwarf_decl_file) \
    F(dwarf_getsrclines) F(dwarf_getsrc_die) F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_getsrcfiles) \
    F(dwarf_filesrc)
// clang-format on

/* This declares a pointer that has the name and the type of a function. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a field's name */
#define INP_LIBDW_FIELD(name) __typeof__(name) *name;

/* This holds those functions, once inp_libdw_load has succeeded. */
extern struct inp_libdw { INP_LIBDW_FUNCTIONS(INP_LIBDW_FIELD) } inp_dw;

/* Loads the library once. Returns NULL if that has worked, and otherwise the reason. */
const char *inp_libdw_load(void);

#endif
