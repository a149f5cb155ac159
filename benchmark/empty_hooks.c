/* The floor of alloc mode: hooks that do nothing. The interpreter that loads this has the symbols.
 */
#include <stddef.h>
#include <stdint.h>

typedef struct allocator {
    void *context;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} allocator;

__attribute__((weak)) void PyMem_GetAllocator(int domain, allocator *found);
__attribute__((weak)) void PyMem_SetAllocator(int domain, allocator *chosen);
__attribute__((weak)) void rb_add_event_hook(void (*hook)(void), uint32_t events, uintptr_t data);

static allocator next; /* both domains have the same one */

static void *pass_malloc(void *context, size_t size) {
    return next.malloc(context, size);
}

static void *pass_calloc(void *context, size_t count, size_t size) {
    return next.calloc(context, count, size);
}

static void *pass_realloc(void *context, void *block, size_t size) {
    return next.realloc(context, block, size);
}

static void do_nothing(void) {}

void hook(void) {
    enum { MEMORY = 1, OBJECTS = 2, NEW_OBJECT = 0x100000 };
    if (rb_add_event_hook) {
        rb_add_event_hook(do_nothing, NEW_OBJECT, 0);
        return;
    }
    PyMem_GetAllocator(OBJECTS, &next);
    allocator ours = {next.context, pass_malloc, pass_calloc, pass_realloc, next.free};
    PyMem_SetAllocator(MEMORY, &ours);
    PyMem_SetAllocator(OBJECTS, &ours);
}
