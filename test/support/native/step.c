/* Takes a sample after every instruction, by the x86 trap flag, so that a window of one instruction
 * is hit every time and not once in a million samples. */
#include <ucontext.h>

#include "forced_sample.h"

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, STEPS_PER_WAIT = 256 };

static volatile sig_atomic_t is_stepping;
static unsigned steps;

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    force_sample(context);
    if (++steps % STEPS_PER_WAIT == 0) wait_for_drain();
}

void begin_stepping(void) {
    handle_like_sampler(SIGTRAP, on_trap);
    is_stepping = 1;
    raise(SIGTRAP);
}

void end_stepping(void) {
    is_stepping = 0;
}
#endif
