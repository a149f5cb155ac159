/* Reads files, lines and inlined calls from DWARF. */
#include <stdlib.h>
#include <string.h>

#include "symbols/elf/binary.h"

enum { MOST_NESTING = 128 };

static const char damaged[] = "has damaged debug information: some of its frames have no lines";

/* Clang and rustc write no index of addresses, so each unit is asked for its own. */
typedef struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
} unit_range;

static int compare_ranges(const void *left, const void *right) {
    Dwarf_Addr a = ((const unit_range *)left)->start, b = ((const unit_range *)right)->start;
    return (a > b) - (a < b);
}

void inp_binary_index_units(inp_binary *binary, Dwarf *dwarf) {
    unit_range range;
    int status;
    for (Dwarf_CU *unit = NULL; (status = inp_dw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL,
                                                                 &range.unit, NULL)) == 0;) {
        Dwarf_Addr base;
        ptrdiff_t at = range.unit.addr ? 0 : -1;
        while (at >= 0 &&
               (at = inp_dw.dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0)
            if (range.start) inp_buffer_append(&binary->units, &range, sizeof range);
        if (at < 0) binary->problem = damaged;
    }
    if (status < 0) binary->problem = damaged;
    if (binary->units.size)
        qsort(binary->units.data, INP_COUNT(binary->units, unit_range), sizeof range,
              compare_ranges);
}

static int compare_with_range(const void *address, const void *item) {
    const unit_range *range = item;
    return (*(const Dwarf_Addr *)address >= range->end) -
           (*(const Dwarf_Addr *)address < range->start);
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return inp_dw.dwarf_formstring(inp_dw.dwarf_attr_integrate(entry, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    inp_dw.dwarf_formudata(inp_dw.dwarf_attr_integrate(entry, name, &attribute), &number);
    return (uint32_t)number;
}

static bool is_scope(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block;
}

static bool is_container(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type;
}

/* Replaces `*scope` by the one within it that has the address. A function may lie within another's
 * entry and not within its code, as a lambda does. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address, bool looks_inside_others) {
    Dwarf_Die path[MOST_NESTING];
    size_t depth = inp_dw.dwarf_child(scope, &path[0]) == 0;
    while (depth > 0) {
        Dwarf_Die *entry = &path[depth - 1];
        int tag = inp_dw.dwarf_tag(entry);
        if (is_scope(tag) && inp_dw.dwarf_haspc(entry, address) > 0) {
            *scope = *entry;
            return true;
        }
        if (looks_inside_others && (is_container(tag) || tag == DW_TAG_subprogram) &&
            depth < MOST_NESTING && inp_dw.dwarf_child(entry, &path[depth]) == 0) {
            depth++;
            continue;
        }
        while (depth > 0 && inp_dw.dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
            depth--;
    }
    return false;
}

static void set_place(inp_source_frame *frame, const char *file, uint32_t line) {
    /* What a macro or an included file has put here is no line of this function's. */
    if (frame->file && (!file || strcmp(frame->file, file) != 0)) return;
    frame->file = file;
    frame->line = line;
}

static size_t find_frames(Dwarf_Die unit, Dwarf_Addr address, inp_source_frame *frames) {
    Dwarf_Files *files = NULL;
    size_t count = 0;
    inp_dw.dwarf_getsrcfiles(&unit, &files, NULL);
    for (Dwarf_Die scope = unit;
         count < INP_MOST_INLINED && enter_scope(&scope, address, count == 0);) {
        if (inp_dw.dwarf_tag(&scope) == DW_TAG_lexical_block) continue;
        if (count > 0)
            set_place(&frames[count - 1],
                      inp_dw.dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL),
                      number_of(&scope, DW_AT_call_line));
        const char *symbol = text_of(&scope, DW_AT_linkage_name);
        frames[count++] =
            (inp_source_frame){.symbol = symbol ? symbol : text_of(&scope, DW_AT_MIPS_linkage_name),
                               .name = text_of(&scope, DW_AT_name),
                               .file = inp_dw.dwarf_decl_file(&scope),
                               .first_line = number_of(&scope, DW_AT_decl_line)};
    }
    return count;
}

size_t inp_binary_frames_at(inp_binary *binary, uint64_t file_address,
                            inp_source_frame frames[INP_MOST_INLINED]) {
    Dwarf_Addr address = file_address + binary->symbol_bias - binary->dwarf_bias;
    size_t count = INP_COUNT(binary->units, unit_range);
    unit_range *range =
        count ? bsearch(&address, binary->units.data, count, sizeof *range, compare_with_range)
              : NULL;
    if (!range) return 0;
    Dwarf_Lines *all;
    if (inp_dw.dwarf_getsrclines(&range->unit, &all, &count) != 0) binary->problem = damaged;
    count = find_frames(range->unit, address, frames);
    if (count == 0) frames[count++] = (inp_source_frame){0};
    Dwarf_Line *row = inp_dw.dwarf_getsrc_die(&range->unit, address);
    int line = 0;
    if (row && inp_dw.dwarf_lineno(row, &line) == 0)
        set_place(&frames[count - 1], inp_dw.dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
    for (size_t i = 0; i < count; i++)
        frames[i].directory = text_of(&range->unit, DW_AT_comp_dir);
    return count;
}
