/* Finds a way for the handler to get its thread's PyThreadState.
 *
 * Up to 3.14, PyGILState_GetThisThreadState is a pthread_getspecific. From 3.15 it reads a C
 * thread-local, which in a shared libpython goes through the loader and may allocate. So the
 * handler reads that variable by its address. */
#include "binding.h"

#include <link.h>

#include "capture/interpreter.h"

static void *get_state(void) {
    return PyGILState_GetThisThreadState();
}

/* The argument and the function by which compiled code finds a thread-local. */
typedef struct tls_index {
    unsigned long module;
    unsigned long offset;
} tls_index;
extern void *__tls_get_addr(tls_index *index); // NOLINT(*-reserved-identifier,cert-dcl*)

static tls_index state_variable;

static bool holds_interpreter(const struct dl_phdr_info *module, size_t *tls_size) {
    bool holds = false;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        /* A string of its own, since a function or a type may be seen through the executable. */
        holds |= part->p_type == PT_LOAD && (uintptr_t)PyCode_Type.tp_name - start < part->p_memsz;
        if (part->p_type == PT_TLS) *tls_size = part->p_memsz;
    }
    return holds;
}

/* With the thread state detached, the one thread-local that still points to it is the right one. */
static int find_variable(struct dl_phdr_info *module, size_t size, void *state) {
    (void)size;
    size_t tls_size = 0;
    if (!holds_interpreter(module, &tls_size) || tls_size == 0) return 0;
    uintptr_t block = (uintptr_t)__tls_get_addr(&(tls_index){module->dlpi_tls_modid, 0});
    int found = 0;
    for (size_t at = 0; at + sizeof(void *) <= tls_size; at += sizeof(void *)) {
        if (inp_word_at(block, at) != (uintptr_t)state) continue;
        state_variable = (tls_index){module->dlpi_tls_modid, at};
        found++;
    }
    return found ? found : -1;
}

static void *offset_from_handle(void *unused) {
    (void)unused;
    return (void *)((uintptr_t)__tls_get_addr(&state_variable) - (uintptr_t)pthread_self());
}

/* The offset is the same on every thread, unless libpython was loaded by dlopen. */
static intptr_t constant_offset(void) {
    pthread_t thread;
    void *other = NULL;
    if (pthread_create(&thread, NULL, offset_from_handle, NULL) == 0) pthread_join(thread, &other);
    return other == offset_from_handle(NULL) ? (intptr_t)other : 0;
}

bool inp_thread_state_locate(void) {
    if (Py_Version < 0x030f0000) {
        inp_python.get_state = get_state;
        return true;
    }
    PyThreadState *state = PyEval_SaveThread();
    bool found = dl_iterate_phdr(find_variable, state) == 1;
    inp_python.state_offset = found ? constant_offset() : 0;
    PyEval_RestoreThread(state);
    if (!found ||
        (!inp_python.state_offset && pthread_key_create(&inp_python.state_key, NULL) != 0))
        return inp_raise_unsupported("its threads' states cannot be found");
    return true;
}

void inp_thread_state_note(void) {
    if (!inp_python.get_state && !inp_python.state_offset &&
        !pthread_getspecific(inp_python.state_key))
        pthread_setspecific(inp_python.state_key, __tls_get_addr(&state_variable));
}
