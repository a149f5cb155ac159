/* Alloc mode: counts the blocks that the object and the memory allocators hand out. Those of the
 * first are objects. The raw allocator is left alone, since the others pass large blocks on to it.
 */
#include "vm/internal.h"

static inprof_countdown shared_countdown;
static _Thread_local inprof_countdown own_countdown;

static inline inprof_countdown *countdown(void) {
    return __builtin_expect(inp_is_free_threaded, 0) ? &own_countdown : &shared_countdown;
}

static PyMemAllocatorEx objects, memory; /* the ones before ours */

/* Interpreters with a GIL of their own share the countdown, which may then miscount but not fail.
 */
static inline void *counted(void *block, bool is_object, size_t size) {
    if (block) inprof_allocation(countdown(), is_object, size);
    return block;
}

/* Its old size is not known, and text that grows in place would count as a copy each time. */
static inline void *counted_if_moved(void *block, const void *old, bool is_object, size_t size) {
    return block == old ? block : counted(block, is_object, size);
}

static void *object_malloc(void *context, size_t size) {
    return counted(objects.malloc(context, size), true, size);
}

static void *object_calloc(void *context, size_t count, size_t size) {
    return counted(objects.calloc(context, count, size), true, count * size);
}

static void *object_realloc(void *context, void *block, size_t size) {
    return counted_if_moved(objects.realloc(context, block, size), block, !block, size);
}

static void *memory_malloc(void *context, size_t size) {
    return counted(memory.malloc(context, size), false, size);
}

static void *memory_calloc(void *context, size_t count, size_t size) {
    return counted(memory.calloc(context, count, size), false, count * size);
}

static void *memory_realloc(void *context, void *block, size_t size) {
    return counted_if_moved(memory.realloc(context, block, size), block, false, size);
}

/* Another hook, such as tracemalloc's, may have been laid over ours, or have taken ours out. */
static bool is_in_chain(PyMemAllocatorEx top) {
    *countdown() = (inprof_countdown){.left = INT64_MAX};
    top.free(top.ctx, top.malloc(top.ctx, 1));
    bool was_counted = countdown()->left != INT64_MAX;
    *countdown() = (inprof_countdown){0};
    return was_counted;
}

/* The context and `free` stay as they are, so any mix of old and new fields works. */
static void follow(PyMemAllocatorDomain domain, PyMemAllocatorEx *next, PyMemAllocatorEx ours,
                   bool is_wanted) {
    PyMemAllocatorEx top;
    PyMem_GetAllocator(domain, &top);
    if (!is_wanted && top.malloc == ours.malloc) PyMem_SetAllocator(domain, next);
    if (!is_wanted || is_in_chain(top)) return;
    *next = top;
    ours.ctx = top.ctx;
    ours.free = top.free;
    PyMem_SetAllocator(domain, &ours);
}

void inp_allocations_follow(bool is_wanted) {
    follow(PYMEM_DOMAIN_OBJ, &objects,
           (PyMemAllocatorEx){NULL, object_malloc, object_calloc, object_realloc, NULL}, is_wanted);
    follow(PYMEM_DOMAIN_MEM, &memory,
           (PyMemAllocatorEx){NULL, memory_malloc, memory_calloc, memory_realloc, NULL}, is_wanted);
}
