#include "symbols/elf/binary.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

typedef struct symbol {
    uint64_t start, end;
    const char *name;
    unsigned rank; /* Among aliases, the one of the lowest rank is used. */
} symbol;

static int give_elf(Dwfl_Module *module, void **binary, const char *name, Dwarf_Addr base,
                    char **file_name, Elf **elf) {
    (void)module, (void)name, (void)base, (void)file_name;
    *elf = ((inp_binary *)*binary)->elf;
    ((inp_binary *)*binary)->elf = NULL;
    return -1;
}

/* Finds the debug file for libdw, whose own search would ask a debuginfod server. */
static int give_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *file_name, const char *link, GElf_Word checksum,
                           char **found) {
    (void)module, (void)name, (void)base, (void)file_name, (void)found;
    inp_binary *binary = *context;
    bool is_for_shared_part = link && checksum == 0; /* libdw finds that by itself. */
    if (is_for_shared_part || binary->has_debug_file) return -1;
    int fd = inp_debug_file_open(binary, link, checksum);
    binary->has_debug_file = fd >= 0;
    return fd;
}

static int place_section(Dwfl_Module *module, void **binary, const char *name, Dwarf_Addr base,
                         const char *section, GElf_Word index, const GElf_Shdr *header,
                         Dwarf_Addr *address) {
    (void)module, (void)binary, (void)name, (void)base, (void)section, (void)index, (void)header;
    *address = (Dwarf_Addr)-1; /* The JIT did not load this section. */
    return 0;
}

static bool has_build_id(const inp_binary *binary) {
    const void *id = NULL;
    ssize_t size = inp_dw.dwelf_elf_gnu_build_id(binary->elf, &id);
    bool same = size > 0 && (size_t)size * 2 == strlen(binary->build_id);
    for (ssize_t i = 0; same && i < size; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)id)[i]);
        same = memcmp(digits, binary->build_id + 2 * i, 2) == 0;
    }
    return same;
}

static bool is_whole(Elf *elf, uint64_t size) {
    GElf_Ehdr head;
    return inp_dw.gelf_getehdr(elf, &head) && head.e_shoff <= size &&
           (uint64_t)head.e_shnum * head.e_shentsize <= size - head.e_shoff;
}

static const char *open_image(inp_binary *binary, inprof_text image) {
    if (inp_buffer_append(&binary->image, image.data, image.size))
        binary->elf = inp_dw.elf_memory(binary->image.data, image.size);
    return binary->elf && is_whole(binary->elf, image.size)
               ? NULL
               : "is damaged: its frames have no names";
}

/* The vDSO is in no file. This process's own copy serves, if it runs on the same kernel. */
static bool open_vdso(inp_binary *binary) {
    const Elf64_Ehdr *head = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return head &&
           !open_image(binary,
                       (inprof_text){(const char *)head,
                                     head->e_shoff + (size_t)head->e_shnum * head->e_shentsize}) &&
           has_build_id(binary);
}

/* The file is read and not mapped, since reading a mapping crashes if someone shortens the file. */
static const char *open_file(inp_binary *binary, int64_t modified, int *fd) {
    struct stat file;
    *fd = inp_access_open(binary->users, binary->path, &file);
    if (*fd < 0) return "cannot be read here: its frames have no names";
    binary->elf = inp_dw.elf_begin(*fd, ELF_C_READ, NULL);
    if (!binary->elf || !is_whole(binary->elf, (uint64_t)file.st_size))
        return "is damaged or cut short: its frames have no names";
    bool is_same =
        *binary->build_id
            ? has_build_id(binary)
            : file.st_mtim.tv_sec * INT64_C(1000000) + file.st_mtim.tv_nsec / 1000 == modified;
    return is_same ? NULL : "is not the file that ran: its frames have no names";
}

static int compare_symbols(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank) return a->rank > b->rank ? -1 : 1;
    return strcmp(b->name, a->name);
}

static void index_symbols(inp_binary *binary) {
    int count = inp_dw.dwfl_module_getsymtab(binary->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            inp_dw.dwfl_module_getsym_info(binary->module, i, &entry, &start, &section, NULL, NULL);
        if (!name)
            binary->problem = "has a damaged table of symbols: some of its frames have no names";
        if (!name || !*name || section == SHN_UNDEF || entry.st_size == 0 ||
            GELF_ST_TYPE(entry.st_info) != STT_FUNC)
            continue;
        unsigned rank =
            2 * (unsigned)strspn(name, "_") + (GELF_ST_BIND(entry.st_info) == STB_LOCAL);
        inp_buffer_append(&binary->symbols, &(symbol){start, start + entry.st_size, name, rank},
                          sizeof(symbol));
    }
    if (binary->symbols.size)
        qsort(binary->symbols.data, INP_COUNT(binary->symbols, symbol), sizeof(symbol),
              compare_symbols);
}

/* Returns the section's header, or zeros if there is no such section. */
static GElf_Shdr section_named(Elf *elf, const char *wanted) {
    size_t names;
    GElf_Shdr header;
    if (inp_dw.elf_getshdrstrndx(elf, &names) != 0) return (GElf_Shdr){0};
    for (Elf_Scn *section = NULL; (section = inp_dw.elf_nextscn(elf, section));) {
        const char *name = inp_dw.gelf_getshdr(section, &header)
                               ? inp_dw.elf_strptr(elf, names, header.sh_name)
                               : NULL;
        if (name && header.sh_type != SHT_NOBITS && strcmp(name, wanted) == 0) return header;
    }
    return (GElf_Shdr){0};
}

/* Returns the range of the PLT's sections, which the linker puts side by side. */
static inprof_range find_stubs(Elf *elf) {
    static const char *const names[] = {".plt", ".plt.got", ".plt.sec"};
    inprof_range stubs = {0};
    for (size_t i = 0; i < INP_LENGTH(names); i++) {
        GElf_Shdr section = section_named(elf, names[i]);
        if (!stubs.end) stubs.start = section.sh_addr;
        if (section.sh_size && (!stubs.end || section.sh_addr - stubs.end < section.sh_addralign))
            stubs.end = section.sh_addr + section.sh_size;
    }
    return stubs;
}

static void index_module(inp_binary *binary) {
    static const Dwfl_Callbacks callbacks = {give_elf, give_debug_file, place_section, NULL};
    void **context = NULL;
    binary->module = inp_dw.dwfl_report_module(binary->session = inp_dw.dwfl_begin(&callbacks), "",
                                               0, INT64_MAX);
    if (!binary->module || inp_dw.dwfl_report_end(binary->session, NULL, NULL) != 0) return;
    inp_dw.dwfl_module_info(binary->module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    *context = binary;
    Elf *elf = inp_dw.dwfl_module_getelf(binary->module, &binary->symbol_bias);
    if (!elf) return;
    binary->stubs = find_stubs(elf);
    index_symbols(binary);
    if (binary->symbols.size == 0 && section_named(elf, ".symtab").sh_size)
        binary->problem = "has a damaged table of symbols: its frames have no names";
    Dwarf *dwarf = inp_dw.dwfl_module_getdwarf(binary->module, &binary->dwarf_bias);
    /* Stripping may leave other sections of DWARF behind. */
    if (!binary->has_debug_file && !section_named(elf, ".debug_info").sh_size &&
        !section_named(elf, ".zdebug_info").sh_size)
        return;
    if (dwarf)
        inp_binary_index_units(binary, dwarf);
    else
        binary->problem = "has damaged debug information: its frames have no lines";
}

static char *string_of(inprof_text text) {
    return strndup(text.size ? text.data : "", text.size);
}

void inp_binary_open(inp_binary *binary, const inp_module_info *info, inp_users users) {
    *binary = (inp_binary){.path = string_of(info->path),
                           .build_id = string_of(info->build_id),
                           .users = users,
                           .fd = -1};
    /* dwfl_begin calls elf_version, which libelf needs before any other call. */
    inp_dw.dwfl_end(inp_dw.dwfl_begin(&(const Dwfl_Callbacks){0}));
    if (!binary->path || !binary->build_id || info->path.size + info->image.size == 0) return;
    if (inp_text_starts_with(info->path, "linux-vdso.so")) {
        if (open_vdso(binary)) index_module(binary);
        return;
    }
    binary->problem = info->path.size ? open_file(binary, info->modified, &binary->fd)
                                      : open_image(binary, info->image);
    if (!binary->problem) index_module(binary);
}

void inp_binary_close(inp_binary *binary) {
    if (binary->session) inp_dw.dwfl_end(binary->session);
    if (binary->elf) inp_dw.elf_end(binary->elf);
    if (binary->path && binary->fd >= 0) close(binary->fd);
    free(binary->path);
    free(binary->build_id);
    inp_buffer_free(&binary->image);
    inp_buffer_free(&binary->symbols);
    inp_buffer_free(&binary->units);
}

const char *inp_binary_symbol_at(const inp_binary *binary, uint64_t address) {
    address += binary->symbol_bias;
    const symbol *found = inp_buffer_last_up_to(&binary->symbols, sizeof(symbol), address);
    return found && address < found->end ? found->name : NULL;
}
