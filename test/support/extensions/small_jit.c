/* Like Ruby's JITs, it calls its compiler from its own code, whose page is writable meanwhile. */
#include <string.h>
#include <sys/mman.h>

#include "grind.h"

enum { PAGE = 4096 };

static void *page;

static APART void compile(long turns) {
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
    grind(turns);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    sink++;
}

void enter_jit(long turns);
void enter_jit(long turns) {
    /* x86-64, with frame pointers. The first calls the second, and that its second argument. */
    static const char code[] = "\x55\x48\x89\xe5\xe8\x02\x00\x00\x00\x5d\xc3"
                               "\x55\x48\x89\xe5\xff\xd6\x5d\xc3";
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    void (*entry)(long, void (*)(long));
    memcpy((void *)&entry, (void *)&page, sizeof entry);
    entry(turns, compile);
    sink++;
}
