/* What a runtime does outside the signal handler on behalf of samples: it completes deferred ones,
 * settles provisional names, and installs the fault guard. */
#include "capture/fault_guard.h"
#include "capture/handler.h"
#include "capture/stack_probe.h"
#include "os/signal.h"

static void complete_with(void (*complete)(inprof_capture *capture)) {
    inp_sampler *sampler = inp_sampler_borrow();
    inp_thread *thread = sampler ? inp_thread_table_find(sampler->threads, inp_thread_id()) : NULL;
    if (thread && thread->has_deferred) {
        sigset_t mask;
        inp_signal_block(sampler->plan.signal, &mask);
        inprof_capture capture;
        inp_capture_begin(&capture, sampler, thread);
        inp_stopwatch start = inp_throttle_begin(&thread->throttle);
        complete(&capture);
        inp_sampler_note_cost(sampler, thread, NULL, start);
        inp_signal_restore(&mask);
    }
    inp_sampler_return();
}

static void resolve_as_lost(inprof_capture *capture) {
    for (unsigned queue = 0; queue < INPROF_DEFERRED_QUEUES; queue++)
        if (inprof_capture_has_deferred(capture, queue))
            inprof_capture_resolve(capture, queue, false);
}

static void complete_as_lost(void *unused) {
    (void)unused;
    complete_with(resolve_as_lost);
}

/* Without room for the runtime the samples are lost, since their tags may be about to change. */
void inprof_deferred_samples_complete(void (*complete)(inprof_capture *capture)) {
    if (inp_threads_deferring == 0) return;
    if (inp_stack_has_room())
        complete_with(complete);
    else
        inp_call_on_spare_stack(complete_as_lost, NULL);
}

/* These are the arguments of inprof_name_settle. */
typedef struct settled_name {
    inprof_name provisional;
    inprof_text name, file;
    uint32_t first_line;
} settled_name;

static void settle(void *argument) {
    const settled_name *settled = argument;
    inp_sampler *sampler = inp_sampler_borrow();
    if (sampler &&
        inp_name_log_settle(&sampler->names, settled->provisional, settled->name, settled->file,
                            settled->first_line) &&
        sampler->awaits_names)
        inp_sampler_request(sampler, INP_REQUEST_PASS);
    inp_sampler_return();
}

void inprof_name_settle(inprof_name provisional, inprof_text name, inprof_text file,
                        uint32_t first_line) {
    inp_call_with_stack_room(settle, &(settled_name){provisional, name, file, first_line});
}

void inprof_fault_guard_install(void) {
    static bool is_installed;
    if (is_installed) return;
    is_installed = true;
    const int signals[] = {SIGSEGV, SIGBUS};
    for (size_t i = 0; i < 2; i++) {
        sigaction(signals[i], NULL, &inp_next_fault_actions[i]);
        struct sigaction action = inp_next_fault_actions[i];
        action.sa_sigaction = inp_handle_fault;
        action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
        action.sa_flags &= (int)~SA_RESETHAND;
        sigaction(signals[i], &action, NULL);
    }
    inp_stack_probe_enable();
}
