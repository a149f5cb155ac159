/* States of a C program in which other profilers have done it harm. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

void burn_in_user_code(long microseconds);

static long milliseconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int count_changes_of_errno(long milliseconds) {
    volatile int *own = &errno;
    int changes = 0;
    for (long end = milliseconds_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         milliseconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
        *own = EDOM;
        for (int i = 0; i < 100000; i++)
            changes += *own != EDOM;
    }
    return changes;
}

/* It begins again with the whole timeout, so signals would keep it from ever ending. */
int count_tries_of_a_timeout(int milliseconds) {
    int tries = 1;
    while (poll(NULL, 0, milliseconds) < 0 && tries < 100)
        tries++;
    return tries;
}

static pthread_t burner;
static atomic_bool is_burning;

static void *burn_until_told(void *unused) {
    while (is_burning)
        continue;
    return unused;
}

void begin_burning_on_smallest_stack(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    is_burning = true;
    if (pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) != 0 ||
        pthread_create(&burner, &attributes, burn_until_told, NULL) != 0)
        abort();
}

void end_burning_on_smallest_stack(void) {
    is_burning = false;
    pthread_join(burner, NULL);
}

/* As small as docs/limits.md allows, with guard bytes below. Returns how many of those changed. */
int burn_on_smallest_alternate_stack(long microseconds) {
    enum { GUARD = 8192, LEAST_FOR_THE_KERNEL = 51 };
    size_t size = (getauxval(LEAST_FOR_THE_KERNEL) ?: 4096) + 2560;
    unsigned char *memory = calloc(1, GUARD + size);
    stack_t before;
    if (!memory || sigaltstack(&(stack_t){memory + GUARD, .ss_size = size}, &before) != 0) abort();
    burn_in_user_code(microseconds);
    sigaltstack(&before, NULL);
    int changed = 0;
    for (size_t i = 0; i < GUARD; i++)
        changed += memory[i] != 0;
    free(memory);
    return changed;
}

static void read_the_clock(int signal) {
    (void)signal;
    for (int i = 0; i < 20000; i++)
        milliseconds_on(CLOCK_MONOTONIC);
}

/* In the kernel's own page of code, above a signal's frame. */
void burn_in_a_handler(long milliseconds) {
    struct sigaction before;
    sigaction(SIGWINCH, &(struct sigaction){.sa_handler = read_the_clock}, &before);
    for (long end = milliseconds_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         milliseconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        raise(SIGWINCH);
    sigaction(SIGWINCH, &before, NULL);
}

#ifdef __x86_64__
/* Two loops as written by hand. Both use the frame pointer for data. The first has no unwind entry,
 * and the second one that leads through that register to an address that is not mapped. */
void spin_without_entry(long turns), spin_with_false_entry(long turns);
#define SPIN(name, begin, lie, end)                                                                \
    __asm__(".text; .globl " name "; .type " name ", @function; " name ":" begin "push %rbp;" lie  \
            "0: mov %rdi, %rbp; dec %rdi; jnz 0b; pop %rbp; ret;" end ".size " name ", .-" name)
SPIN("spin_without_entry", "", "", "");
SPIN("spin_with_false_entry", ".cfi_startproc;", ".cfi_def_cfa %rbp, 16;", ".cfi_endproc;");
#endif

void burn_in_assembly(long milliseconds) {
    for (long end = milliseconds_on(CLOCK_THREAD_CPUTIME_ID) + milliseconds;
         milliseconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
#ifdef __x86_64__
        spin_without_entry(1000000);
        spin_with_false_entry(1000000);
#endif
    }
}

/* Meanwhile `pointer` points `bytes_below` a copy of the words on this stack. */
void burn_with_record_replaced(volatile uintptr_t *pointer, const uintptr_t words[3],
                               size_t bytes_below, long microseconds) {
    volatile uintptr_t record[] = {words[0], words[1], words[2]};
    uintptr_t own = *pointer;
    *pointer = (uintptr_t)record - bytes_below;
    burn_in_user_code(microseconds);
    *pointer = own;
}

void burn_with_pointer_cleared(volatile uintptr_t *pointer, long microseconds) {
    uintptr_t own = *pointer;
    *pointer = 0;
    burn_in_user_code(microseconds);
    *pointer = own;
}
