/* Built under several names, so that libraries differ in nothing else. */
#include <stdlib.h>
#include <ucontext.h>

#include "grind.h"

#ifndef NAME
#define NAME plugin
#endif

static APART void NAME(long turns) {
    grind(turns);
    sink++;
}

void enter(long turns);
void enter(long turns) {
    NAME(turns);
    sink++;
}

/* As a coroutine. Its stack is small enough for malloc to take from the heap, which has grown. */
void enter_on_the_heap(int turns);
void enter_on_the_heap(int turns) {
    enum { STACK_SIZE = 64 << 10, BLOCKS = 32 };
    void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(STACK_SIZE);
    ucontext_t home, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = blocks[BLOCKS - 1], .ss_size = STACK_SIZE};
    coroutine.uc_link = &home;
    makecontext(&coroutine, (void (*)(void))enter, 1, (long)turns);
    swapcontext(&home, &coroutine);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}
