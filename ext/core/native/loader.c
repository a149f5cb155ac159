#include "native/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "capture/stack_copy.h"

/* glibc counts its loads in a private structure, at an offset that differs between versions. Each
 * word of that which has always equalled the published count is a candidate. */
enum { MOST_CANDIDATES = 1024, WORDS_BEFORE_CANDIDATES = 2 /* the number of files loaded now */ };
static const volatile uint64_t *candidates;
static size_t candidate_count;
static bool is_ruled_out[MOST_CANDIDATES];

void inp_loader_find_counter(void) {
#ifdef __GLIBC__
    const uint64_t *state = candidates ? NULL : dlsym(RTLD_DEFAULT, "_rtld_global");
    const ElfW(Sym) *symbol = NULL;
    Dl_info unused;
    if (!state || !dladdr1(state, &unused, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return;
    size_t words = symbol->st_size / sizeof *state;
    if (words <= WORDS_BEFORE_CANDIDATES || words > MOST_CANDIDATES) return;
    candidates = state + WORDS_BEFORE_CANDIDATES;
    candidate_count = words - WORDS_BEFORE_CANDIDATES;
#endif
}

/* This runs under the loader's lock, so the count stands still. */
static void narrow_candidates(uint64_t loads) {
    size_t left = 0, last = 0;
    for (size_t i = 0; i < candidate_count; i++) {
        is_ruled_out[i] = is_ruled_out[i] || candidates[i] != loads;
        if (is_ruled_out[i]) continue;
        left++;
        last = i;
    }
    inp_load_counter = left == 1 ? candidates + last : NULL;
}

static void set_signature(inp_module *module, const char *bytes, size_t size) {
    module->signature_address = (uintptr_t)bytes;
    module->signature_size = size < sizeof module->signature ? size : sizeof module->signature;
    memcpy(module->signature, bytes, module->signature_size);
}

static void find_build_id(inp_module *module, const ElfW(Phdr) * segment) {
    const char *at = (const char *)(module->bias + segment->p_vaddr);
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t left = segment->p_filesz; left >= sizeof(ElfW(Nhdr));) {
        const ElfW(Nhdr) *note = (const void *)at;
        size_t to_content = (sizeof *note + note->n_namesz + mask) & ~mask;
        size_t size = (to_content + note->n_descsz + mask) & ~mask;
        if (size > left) return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
            note->n_descsz <= sizeof module->build_id) {
            memcpy(module->build_id, at + to_content, module->build_id_size = note->n_descsz);
            set_signature(module, at + to_content, note->n_descsz);
        }
        at += size;
        left -= size;
    }
}

static inprof_range range_of(const inp_module *module, const ElfW(Phdr) * segment) {
    uintptr_t start = module->bias + segment->p_vaddr;
    return (inprof_range){start, start + segment->p_memsz};
}

/* patchelf leaves notes that no segment loads. */
static inprof_range readable_segment(const struct dl_phdr_info *file, const inp_module *module,
                                     inprof_range part) {
    for (const ElfW(Phdr) *each = file->dlpi_phdr; each < file->dlpi_phdr + file->dlpi_phnum;
         each++) {
        inprof_range range = range_of(module, each);
        if (each->p_type == PT_LOAD && (each->p_flags & PF_R) &&
            inp_range_holds(range, part.start) && part.end <= range.end)
            return range;
    }
    return (inprof_range){0};
}

static void take_segment(const struct dl_phdr_info *file, const ElfW(Phdr) * segment,
                         inp_module *module) {
    inprof_range range = range_of(module, segment);
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
        if (!module->code.end || range.start < module->code.start) module->code.start = range.start;
        if (range.end > module->code.end) module->code.end = range.end;
    }
    if (segment->p_type != PT_NOTE && segment->p_type != PT_GNU_EH_FRAME) return;
    inprof_range home = readable_segment(file, module, range);
    if (!home.end) return;
    if (segment->p_type == PT_NOTE) {
        find_build_id(module, segment);
        return;
    }
    module->frame_index = range.start;
    module->tables = home;
    if (!module->build_id_size) set_signature(module, (const char *)range.start, segment->p_memsz);
}

static int list_file(struct dl_phdr_info *file, size_t size, void *context) {
    (void)size;
    inp_file_list *list = context;
    if (list->files.size == 0) {
        narrow_candidates(file->dlpi_adds);
        if (file->dlpi_adds == list->loads) return 1;
        list->loads = file->dlpi_adds;
        list->unloads = file->dlpi_subs;
    }
    inp_module module = {.path = strdup(file->dlpi_name ? file->dlpi_name : ""),
                         .bias = file->dlpi_addr};
    for (size_t i = 0; i < file->dlpi_phnum; i++)
        take_segment(file, &file->dlpi_phdr[i], &module);
    if (module.path && inp_buffer_append(&list->files, &module, sizeof module)) return 0;
    free(module.path);
    return 1;
}

bool inp_loader_list(uint64_t known_loads, inp_file_list *list) {
    *list = (inp_file_list){.loads = known_loads};
    return dl_iterate_phdr(list_file, list) == 0;
}

void inp_file_list_free(inp_file_list *list) {
    for (size_t i = 0; i < INP_COUNT(list->files, inp_module); i++)
        free(INP_ITEMS(list->files, inp_module)[i].path);
    inp_buffer_free(&list->files);
}

static inp_module_role role_of(const inp_module *module, bool is_program,
                               const uintptr_t runtime_addresses[2]) {
    static const char *const system[] = {"libc.so", "libpthread.so", "ld-linux", "ld-musl"};
    const char *slash = strrchr(module->path, '/');
    inprof_text name = inp_text_of(slash ? slash + 1 : module->path);
    if (inp_range_holds(module->code, runtime_addresses[0]) ||
        inp_range_holds(module->code, runtime_addresses[1]))
        return INP_MODULE_RUNTIME;
    if (is_program && runtime_addresses[0] &&
        (inp_text_starts_with(name, "python") || inp_text_starts_with(name, "ruby")))
        return INP_MODULE_RUNTIME;
    for (size_t i = 0; i < INP_LENGTH(system); i++)
        if (inp_text_starts_with(name, system[i])) return INP_MODULE_SYSTEM;
    return INP_MODULE_FOREIGN;
}

inp_module *inp_loader_complete(const inp_module *listed, const uintptr_t runtime_addresses[2]) {
    inp_module *module = malloc(sizeof *module);
    if (!module) return NULL;
    *module = *listed;
    bool is_program = !*listed->path;
    module->path =
        *listed->path == '/' ? NULL : realpath(is_program ? "/proc/self/exe" : listed->path, NULL);
    if (!module->path) module->path = strdup(listed->path);
    if (!module->path) {
        free(module);
        return NULL;
    }
    struct stat file;
    if (!module->build_id_size && stat(module->path, &file) == 0)
        module->modified = file.st_mtim.tv_sec * INT64_C(1000000) + file.st_mtim.tv_nsec / 1000;
    module->role = role_of(module, is_program, runtime_addresses);
    return module;
}
