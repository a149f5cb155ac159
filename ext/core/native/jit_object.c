#include "native/jit_object.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "os/capture/system.h"

enum { MOST_IMAGE_BYTES = 32 << 20, MOST_SECTIONS = 16384, OFFSET_OF_FUNCTION_IN_FDE = 8 };

typedef struct object {
    inp_module *module;
    inp_buffer sections; /* Elf64_Shdr */
    size_t names;        /* the section that has the sections' names */
} object;

static bool read_image(const inp_module *module, uint64_t offset, void *to, size_t size) {
    size_t whole = module->published.end - module->published.start;
    if (offset > whole || size > whole - offset) return false;
    if (!module->image.size) return inp_read_own_memory(to, module->published.start + offset, size);
    memcpy(to, module->image.data + offset, size);
    return true;
}

static bool read_sections(object *self) {
    Elf64_Ehdr head;
    if (!read_image(self->module, 0, &head, sizeof head) ||
        memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 || head.e_ident[EI_CLASS] != ELFCLASS64 ||
        head.e_type != ET_REL || head.e_shnum > MOST_SECTIONS)
        return false;
    self->names = head.e_shstrndx;
    void *bytes = inp_buffer_extend(&self->sections, head.e_shnum * sizeof(Elf64_Shdr));
    return bytes && read_image(self->module, head.e_shoff, bytes, self->sections.size);
}

static Elf64_Shdr section_at(const object *self, size_t index) {
    return index < INP_COUNT(self->sections, Elf64_Shdr)
               ? INP_ITEMS(self->sections, Elf64_Shdr)[index]
               : (Elf64_Shdr){0};
}

static bool is_code(Elf64_Shdr section) {
    return (section.sh_flags & SHF_EXECINSTR) && section.sh_addr && section.sh_size;
}

static bool is_frame_table(const object *self, Elf64_Shdr section) {
    char name[sizeof ".eh_frame"];
    return section.sh_addr &&
           read_image(self->module, section_at(self, self->names).sh_offset + section.sh_name, name,
                      sizeof name) &&
           memcmp(name, ".eh_frame", sizeof name) == 0;
}

bool inp_jit_object_locate(inp_module *module, inp_buffer *spans) {
    object self = {.module = module};
    bool good =
        module->published.end - module->published.start <= MOST_IMAGE_BYTES && read_sections(&self);
    for (size_t i = 0; good && i < INP_COUNT(self.sections, Elf64_Shdr); i++) {
        Elf64_Shdr section = section_at(&self, i);
        inprof_range range = {section.sh_addr, section.sh_addr + section.sh_size};
        if (is_code(section))
            good = inp_buffer_append(spans, &range, sizeof range);
        else if (section.sh_size <= MOST_IMAGE_BYTES && is_frame_table(&self, section))
            module->tables = range;
    }
    inp_buffer_free(&self.sections);
    return good;
}

static bool read_symbol(const object *self, Elf64_Shdr table, uint64_t index, Elf64_Sym *symbol) {
    return index < table.sh_size / sizeof *symbol &&
           read_image(self->module, table.sh_offset + index * sizeof *symbol, symbol,
                      sizeof *symbol);
}

static void add_functions(const object *self, Elf64_Shdr table) {
    const inp_buffer *image = &self->module->image;
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(self, table, i, &symbol); i++) {
        Elf64_Shdr home = section_at(self, symbol.st_shndx);
        uint64_t name = section_at(self, table.sh_link).sh_offset + symbol.st_name;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !is_code(home) || name >= image->size ||
            !memchr(image->data + name, '\0', image->size - name))
            continue;
        uintptr_t start = home.sh_addr + symbol.st_value;
        const inp_code code = {start, start + symbol.st_size, .symbol = image->data + name};
        inp_buffer_append(&self->module->functions, &code, sizeof code);
    }
}

static inp_code *last_code_from(const inp_module *module, uintptr_t pc) {
    return inp_buffer_last_up_to(&module->functions, sizeof(inp_code), pc);
}

/* Each FDE has a relocation that points to its function, which saves parsing the table. */
static void add_frame_entries(const object *self, Elf64_Shdr relocations) {
    Elf64_Rela each;
    Elf64_Sym symbol;
    for (uint64_t at = 0; at + sizeof each <= relocations.sh_size &&
                          read_image(self->module, relocations.sh_offset + at, &each, sizeof each);
         at += sizeof each) {
        if (!read_symbol(self, section_at(self, relocations.sh_link), ELF64_R_SYM(each.r_info),
                         &symbol))
            continue;
        uintptr_t target =
            section_at(self, symbol.st_shndx).sh_addr + symbol.st_value + (uintptr_t)each.r_addend;
        inp_code *code = last_code_from(self->module, target);
        if (code && code->start == target)
            code->frame_entry =
                self->module->tables.start + each.r_offset - OFFSET_OF_FUNCTION_IN_FDE;
    }
}

static int compare_codes(const void *left, const void *right) {
    uintptr_t a = ((const inp_code *)left)->start, b = ((const inp_code *)right)->start;
    return (a > b) - (a < b);
}

static void copy_and_index(inp_module *module) {
    size_t size = module->published.end - module->published.start;
    char *bytes = inp_buffer_extend(&module->image, size);
    if (!bytes || !inp_read_own_memory(bytes, module->published.start, size)) {
        inp_buffer_free(&module->image);
        return;
    }
    object self = {.module = module};
    size_t count = read_sections(&self) ? INP_COUNT(self.sections, Elf64_Shdr) : 0;
    for (size_t i = 0; i < count; i++)
        if (section_at(&self, i).sh_type == SHT_SYMTAB) add_functions(&self, section_at(&self, i));
    if (module->functions.size)
        qsort(module->functions.data, INP_COUNT(module->functions, inp_code), sizeof(inp_code),
              compare_codes);
    for (size_t i = 0; i < count; i++) {
        Elf64_Shdr section = section_at(&self, i);
        if (section.sh_type == SHT_RELA &&
            is_frame_table(&self, section_at(&self, section.sh_info)))
            add_frame_entries(&self, section);
    }
    inp_buffer_free(&self.sections);
}

inp_code inp_jit_object_code_at(inp_module *module, uintptr_t pc) {
    if (!module->image.size) copy_and_index(module);
    const inp_code *code = last_code_from(module, pc);
    return code ? *code : (inp_code){0};
}
