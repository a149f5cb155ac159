/* To be preloaded. Aborts if the allocator is entered from within itself, as by a signal handler.
 */
#include <stdbool.h>
#include <stdlib.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size), __libc_free(void *memory);

static _Thread_local volatile bool is_inside __attribute__((tls_model("initial-exec")));

/* It lingers, so that most samples fall within. */
static void enter(void) {
    if (is_inside) abort();
    is_inside = true;
    for (volatile int i = 0; i < 200; i++)
        continue;
}

static void *leave(void *result) {
    is_inside = false;
    return result;
}

void *malloc(size_t size) {
    enter();
    return leave(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    enter();
    return leave(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size) {
    enter();
    return leave(__libc_realloc(memory, size));
}

void free(void *memory) {
    enter();
    __libc_free(memory);
    leave(NULL);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
