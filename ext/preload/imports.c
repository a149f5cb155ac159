/* Has an interpreter that was started without the library call its hooks all the same, by changing
 * the interpreter's table of imported functions. Context: anywhere but a signal handler. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/self.h"
#include "tree/preload_protocol.h"

#ifdef __aarch64__
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#endif

static const char *const hooked[] = {"execve", "execv",       "execvp",       "execl", "execle",
                                     "popen",  "posix_spawn", "posix_spawnp", "system"};

/* These are the parts of a loaded module that say where it keeps the addresses of its imports. */
typedef struct module {
    ElfW(Addr) base;
    ElfW(Addr) sealed, sealed_end; /* the pages that the loader has made read-only */
    ElfW(Addr) tags[DT_JMPREL + 1];
} module;

/* glibc adds the base to the addresses in a dynamic section, and musl does not. */
static const void *table_of(const module *self, int tag) {
    return (void *)(self->tags[tag] + (self->tags[tag] < self->base ? self->base : 0));
}

/* A function that another library stands in for, as fakeroot's does, is left to that one. */
static void *hook_for(const char *name, void *library) {
    for (size_t i = 0; i < sizeof hooked / sizeof *hooked; i++)
        if (strcmp(name, hooked[i]) == 0 && dlsym(RTLD_DEFAULT, name) == inp_next_function(name))
            return dlsym(library, name);
    return NULL;
}

static void write_slot(const module *self, ElfW(Addr) slot, void *hook) {
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)(slot & -page_size);
    bool is_sealed = slot >= self->sealed && slot < self->sealed_end;
    if (is_sealed && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n((void **)slot, hook, __ATOMIC_RELEASE);
    if (is_sealed) mprotect(page, page_size, PROT_READ);
}

static void redirect_table(const module *self, int table_tag, int size_tag, void *library) {
    const ElfW(Rela) *entries = table_of(self, table_tag);
    const ElfW(Sym) *symbols = table_of(self, DT_SYMTAB);
    const char *names = table_of(self, DT_STRTAB);
    for (size_t i = 0; i < self->tags[size_tag] / sizeof *entries; i++) {
        size_t type = ELF64_R_TYPE(entries[i].r_info);
        if (type != CALL_SLOT && type != ADDRESS_SLOT) continue;
        void *hook = hook_for(names + symbols[ELF64_R_SYM(entries[i].r_info)].st_name, library);
        if (hook) write_slot(self, self->base + entries[i].r_offset, hook);
    }
}

static void redirect_module(const struct dl_phdr_info *loaded, void *library) {
    module self = {.base = loaded->dlpi_addr};
    size_t page_mask = -(size_t)getpagesize();
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &loaded->dlpi_phdr[i];
        ElfW(Addr) start = self.base + part->p_vaddr;
        if (part->p_type == PT_GNU_RELRO) {
            self.sealed = start & page_mask;
            self.sealed_end = (start + part->p_memsz) & page_mask;
        }
        if (part->p_type != PT_DYNAMIC) continue;
        for (const ElfW(Dyn) *entry = (void *)start; entry->d_tag; entry++)
            if ((size_t)entry->d_tag <= DT_JMPREL) self.tags[entry->d_tag] = entry->d_un.d_ptr;
    }
    redirect_table(&self, DT_JMPREL, DT_PLTRELSZ, library);
    redirect_table(&self, DT_RELA, DT_RELASZ, library);
}

/* These are the modules from which an interpreter starts programs. The first is the program. */
typedef struct interpreter {
    struct dl_phdr_info modules[4];
    size_t count;
} interpreter;

static int collect(struct dl_phdr_info *loaded, size_t size, void *context) {
    (void)size;
    interpreter *self = context;
    const char *name = strrchr(loaded->dlpi_name, '/');
    if (self->count == 0 || (name && (strstr(name, "/libpython") || strstr(name, "/libruby") ||
                                      strstr(name, "/_posixsubprocess."))))
        self->modules[self->count++] = (struct dl_phdr_info){.dlpi_addr = loaded->dlpi_addr,
                                                             .dlpi_phdr = loaded->dlpi_phdr,
                                                             .dlpi_phnum = loaded->dlpi_phnum};
    return self->count == sizeof self->modules / sizeof *self->modules;
}

/* The modules are listed first, since dlsym under dl_iterate_phdr can deadlock with a dlopen. */
INP_EXPORTED void INP_REDIRECT_IMPORTS(void *library) {
    interpreter found = {0};
    dl_iterate_phdr(collect, &found);
    for (size_t i = 0; i < found.count; i++)
        redirect_module(&found.modules[i], library);
}
