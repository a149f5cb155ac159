#include "native/jit_registry.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "native/jit_object.h"
#include "os/capture/system.h"

enum { MOST_OBJECTS = 65536, READ_SIZE = 2048 * sizeof(Elf64_Sym) };

static const char descriptor_name[] = "__jit_debug_descriptor";

typedef struct span {
    inprof_range code;
    inp_module *module;
} span;

static bool read_section(int fd, const Elf64_Ehdr *head, size_t index, Elf64_Shdr *section) {
    return pread(fd, section, sizeof *section, (off_t)(head->e_shoff + index * sizeof *section)) ==
           sizeof *section;
}

static bool has_our_name(int fd, const Elf64_Shdr *names, const Elf64_Sym *symbol) {
    char name[sizeof descriptor_name];
    return pread(fd, name, sizeof name, (off_t)(names->sh_offset + symbol->st_name)) ==
               sizeof name &&
           memcmp(name, descriptor_name, sizeof name) == 0;
}

/* The names take megabytes, so only those of objects of the right size are read. */
static uintptr_t search_table(int fd, const Elf64_Shdr *table, const Elf64_Shdr *names) {
    enum { DESCRIPTOR_SIZE = 24 };
    Elf64_Sym *symbols = malloc(READ_SIZE);
    uintptr_t found = 0;
    for (uint64_t at = 0; symbols && !found && at < table->sh_size; at += READ_SIZE) {
        size_t wanted = table->sh_size - at < READ_SIZE ? table->sh_size - at : READ_SIZE;
        if (pread(fd, symbols, wanted, (off_t)(table->sh_offset + at)) != (ssize_t)wanted) break;
        size_t count = wanted / sizeof *symbols;
        for (const Elf64_Sym *each = symbols; !found && count-- > 0; each++)
            if (ELF64_ST_TYPE(each->st_info) == STT_OBJECT && each->st_size == DESCRIPTOR_SIZE &&
                has_our_name(fd, names, each))
                found = each->st_value;
    }
    free(symbols);
    return found;
}

/* llvmlite has it as a local symbol, which dlsym cannot see. */
static uintptr_t find_descriptor(const inp_module *module) {
    int fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return 0;
    Elf64_Ehdr head = {0};
    Elf64_Shdr table, names;
    uintptr_t found = 0;
    size_t count = pread(fd, &head, sizeof head, 0) == sizeof head ? head.e_shnum : 0;
    for (size_t i = 0; !found && i < count && read_section(fd, &head, i, &table); i++)
        if ((table.sh_type == SHT_SYMTAB || table.sh_type == SHT_DYNSYM) &&
            read_section(fd, &head, table.sh_link, &names))
            found = search_table(fd, &table, &names);
    close(fd);
    return found ? module->bias + found : 0;
}

static void find_descriptors(inp_jit_registry *registry, const inp_loaded_files *files) {
    for (size_t i = 0; i < INP_COUNT(files->modules, inp_module *); i++) {
        inp_module *module = INP_ITEMS(files->modules, inp_module *)[i];
        if (module->was_searched) continue;
        module->was_searched = true;
        const char *name = strrchr(module->path, '/');
        uintptr_t descriptor = name && strcasestr(name, "llvm") ? find_descriptor(module) : 0;
        if (descriptor) inp_buffer_append(&registry->descriptors, &descriptor, sizeof descriptor);
    }
}

static void add_object(inp_jit_registry *registry, inprof_range published) {
    inp_module *module = calloc(1, sizeof *module);
    inp_buffer code = {0};
    if (module) module->published = published;
    if (module && inp_jit_object_locate(module, &code) &&
        inp_buffer_append(&registry->modules, (const void *)&module, sizeof(inp_module *))) {
        for (size_t i = 0; i < INP_COUNT(code, inprof_range); i++)
            inp_buffer_append(&registry->spans, &(span){INP_ITEMS(code, inprof_range)[i], module},
                              sizeof(span));
    } else {
        free(module);
    }
    inp_buffer_free(&code);
}

/* New entries go first. The list may change meanwhile, but no read of it can fault. */
static void add_new_objects(inp_jit_registry *registry, uintptr_t descriptor) {
    struct {
        uint32_t version, action;
        uintptr_t relevant, first;
    } head;
    struct {
        uintptr_t next, previous, image, size;
    } entry;
    if (!inp_read_own_memory(&head, descriptor, sizeof head) || head.version != 1) return;
    bool added = true;
    for (uintptr_t at = head.first; added && at && registry->entries.count < MOST_OBJECTS &&
                                    inp_read_own_memory(&entry, at, sizeof entry);
         at = entry.next) {
        const inprof_range published = {entry.image, entry.image + entry.size};
        inp_table_intern(&registry->entries, &published, sizeof published, &added);
        if (added) add_object(registry, published);
    }
}

static int compare_spans(const void *left, const void *right) {
    uintptr_t a = ((const span *)left)->code.start, b = ((const span *)right)->code.start;
    return (a > b) - (a < b);
}

void inp_jit_registry_update(inp_jit_registry *registry, const inp_loaded_files *files) {
    size_t known = registry->spans.size;
    find_descriptors(registry, files);
    for (size_t i = 0; i < INP_COUNT(registry->descriptors, uintptr_t); i++)
        add_new_objects(registry, INP_ITEMS(registry->descriptors, uintptr_t)[i]);
    if (registry->spans.size > known)
        qsort(registry->spans.data, INP_COUNT(registry->spans, span), sizeof(span), compare_spans);
}

static int compare_with_span(const void *address, const void *item) {
    const inprof_range *code = &((const span *)item)->code;
    return (*(const uintptr_t *)address >= code->end) - (*(const uintptr_t *)address < code->start);
}

inp_module *inp_jit_object_at(const inp_jit_registry *registry, uintptr_t address) {
    size_t count = INP_COUNT(registry->spans, span);
    const span *found =
        count ? bsearch(&address, registry->spans.data, count, sizeof(span), compare_with_span)
              : NULL;
    return found ? found->module : NULL;
}
