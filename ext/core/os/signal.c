#include "os/signal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/error.h"

const char inp_signal_choices[] =
    "SIGPROF, SIGVTALRM, SIGALRM, SIGUSR1, SIGUSR2, SIGURG, SIGPWR, SIGSTKFLT or SIGRTMIN+N";

static const struct {
    const char *name;
    int number;
} usable[] = {{"PROF", SIGPROF}, {"VTALRM", SIGVTALRM}, {"ALRM", SIGALRM}, {"USR1", SIGUSR1},
              {"USR2", SIGUSR2}, {"URG", SIGURG},       {"PWR", SIGPWR},   {"STKFLT", SIGSTKFLT}};

/* Returns the number, or -1 unless all of `text` is a small number. */
static int small_number(const char *text) {
    char *end;
    long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > SIGRTMAX ? -1 : (int)number;
}

int inp_signal_parse(const char *text) {
    if (strncasecmp(text, "SIG", 3) == 0) text += 3;
    int number = small_number(text);
    for (size_t i = 0; i < INP_LENGTH(usable); i++)
        if (number == usable[i].number || strcasecmp(text, usable[i].name) == 0)
            return usable[i].number;
    if (strncasecmp(text, "RTMIN", 5) == 0)
        number = SIGRTMIN + (text[5] == '\0' ? 0 : text[5] == '+' ? small_number(text + 6) : -1);
    return number >= SIGRTMIN && number <= SIGRTMAX ? number : 0;
}

inp_signal_label inp_signal_name(int signal) {
    inp_signal_label label;
    snprintf(label.text, sizeof label.text, "SIGRTMIN+%d", signal - SIGRTMIN);
    for (size_t i = 0; i < INP_LENGTH(usable); i++)
        if (signal == usable[i].number)
            snprintf(label.text, sizeof label.text, "SIG%s", usable[i].name);
    return label;
}

bool inp_signal_is_handled_by(int signal, inp_signal_handler *handler) {
    struct sigaction current;
    return sigaction(signal, NULL, &current) == 0 && current.sa_sigaction == handler;
}

static int a_free_signal(void) {
    const int harmless[] = {SIGVTALRM, SIGSTKFLT, SIGPWR, SIGURG};
    struct sigaction action;
    for (size_t i = 0; i < INP_LENGTH(harmless); i++)
        if (sigaction(harmless[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            return harmless[i];
    return SIGRTMIN + 4;
}

bool inp_signal_claim(int signal, inp_signal_handler *handler, inprof_error *error) {
    struct sigaction action;
    if (sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
        action.sa_handler != SIG_IGN && action.sa_sigaction != handler)
        return inp_fail(error, INPROF_BAD_STATE,
                        "%s already has a handler, perhaps another profiler's: remove it, or "
                        "choose another signal, such as signal=%s",
                        inp_signal_name(signal).text, inp_signal_name(a_free_signal()).text);

    /* Ruby and Go need SA_ONSTACK. The mask keeps the host's handlers, which may never return, from
     * running inside ours; a blocked fault would kill without reaching the host's. */
    action = (struct sigaction){.sa_sigaction = handler,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < INP_LENGTH(faults); i++)
        sigdelset(&action.sa_mask, faults[i]);
    return sigaction(signal, &action, NULL) == 0 ||
           inp_fail_errno(error, "cannot handle %s", inp_signal_name(signal).text);
}

void inp_signal_discard_pending(int signal) {
    struct sigaction ignore = {.sa_handler = SIG_IGN}, previous;
    if (sigaction(signal, &ignore, &previous) == 0) sigaction(signal, &previous, NULL);
}

static void change_mask(int how, int signal, sigset_t *previous) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    pthread_sigmask(how, &one, previous);
}

void inp_signal_block(int signal, sigset_t *previous) {
    change_mask(SIG_BLOCK, signal, previous);
}

void inp_signal_unblock(int signal) {
    change_mask(SIG_UNBLOCK, signal, NULL);
}

void inp_signal_restore(const sigset_t *previous) {
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

void inp_signal_exempt_from_blanket(int signal) {
    sigset_t mask;
    if (pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, signal) &&
        sigismember(&mask, SIGURG) && sigismember(&mask, SIGVTALRM) && sigismember(&mask, SIGXFSZ))
        inp_signal_unblock(signal);
}
