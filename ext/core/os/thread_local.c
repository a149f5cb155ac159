/* Finds a thread-local of the interpreter's by its value. */
#include <link.h>
#include <string.h>

#include "inprof/runtime.h"

/* This is the function by which compiled code finds a thread-local. */
extern void *__tls_get_addr(inprof_thread_local *index); // NOLINT(*-reserved-identifier,cert-dcl*)

typedef struct search {
    uintptr_t address;
    size_t module, size;
} search;

static int find_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    search *self = context;
    bool holds = false;
    self->module = module->dlpi_tls_modid;
    self->size = 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        holds |= part->p_type == PT_LOAD &&
                 self->address - (module->dlpi_addr + part->p_vaddr) < part->p_memsz;
        if (part->p_type == PT_TLS) self->size = part->p_memsz;
    }
    return holds;
}

bool inprof_thread_local_find(uintptr_t address, bool (*fits)(uintptr_t word, void *context),
                              void *context, inprof_thread_local *found) {
    search self = {.address = address};
    if (!dl_iterate_phdr(find_module, &self) || self.size == 0) return false;
    const char *block = inprof_thread_local_address((inprof_thread_local){self.module, 0});
    int count = 0;
    for (size_t at = 0; at + sizeof(uintptr_t) <= self.size; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, block + at, sizeof word);
        if (!fits(word, context)) continue;
        *found = (inprof_thread_local){self.module, at};
        count++;
    }
    return count == 1;
}

void *inprof_thread_local_address(inprof_thread_local variable) {
    return __tls_get_addr(&variable);
}
