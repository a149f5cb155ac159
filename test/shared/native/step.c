/* Takes a sample after every instruction, by the x86 trap flag, so that a window of one instruction
 * is hit every time and not once in a million samples. */
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, TIMER_SIGNAL_VALUE = 0x696e7072 };

static struct sigaction sampler;
static volatile sig_atomic_t is_stepping;

static void on_trap(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    siginfo_t tick = {.si_signo = SIGPROF, .si_code = SI_TIMER};
    tick.si_value.sival_int = TIMER_SIGNAL_VALUE;
    sampler.sa_sigaction(SIGPROF, &tick, context);
}

/* Needs timer=thread, under which every signal becomes a sample. */
void begin_stepping(void) {
    struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&trap.sa_mask);
    sigdelset(&trap.sa_mask, SIGSEGV);
    if (sigaction(SIGPROF, NULL, &sampler) != 0 || sigaction(SIGTRAP, &trap, NULL) != 0) abort();
    is_stepping = 1;
    raise(SIGTRAP);
}

void end_stepping(void) {
    is_stepping = 0;
}
#endif
