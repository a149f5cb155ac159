/* A host that recovers from an overflow of its stack by a long jump, as Ruby does, makes each call
 * with less and less stack left. No count may stay raised, and no lock held. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/fault_guard.h"
#include "capture/handler.h"
#include "capture/stack_probe.h"
#include "os/thread.h"
#include "support/sampling.h"
#include "threads/entries.h"

enum { STACK_SIZE = 2 << 20, GUARD_SIZE = 64 << 10, MOST_LEFT = 20 << 10, STEP = 48 };

static char *stack_bottom;
static sigjmp_buf recovery;
static void (*call_under_test)(void);
static size_t overflows, leaks;

static void recover(int signal) {
    siglongjmp(recovery, signal);
}

/* A runtime's capture takes some stack too. */
static bool capture_deeply(inprof_capture *capture) {
    static inprof_marker marker = INPROF_MARKER("captured");
    volatile char frames[4096];
    frames[0] = 0;
    inprof_capture_marker(capture, &marker);
    return frames[0] == 0;
}

static bool defer(inprof_capture *capture) {
    fake_count_sample();
    inprof_capture_defer(capture, 0);
    return true;
}

__attribute__((noinline, no_sanitize_address)) static void call_with_only(size_t left) {
    volatile char *used =
        alloca((size_t)((char *)__builtin_frame_address(0) - stack_bottom) - left);
    used[0] = 0;
    call_under_test();
    used[0] = 1;
}

static inp_thread *own_thread(void) {
    return inp_thread_table_find(inp_active_sampler->threads, inp_thread_id());
}

static bool is_all_released(void *unused) {
    (void)unused;
    return inp_sampler_users == 0 && !own_thread()->is_busy &&
           pthread_mutex_trylock(&inp_registry_lock) == 0 &&
           pthread_mutex_unlock(&inp_registry_lock) == 0;
}

static void prepare_call(void);

static void *sweep(void *unused) {
    static char alternate[256 << 10];
    stack_t previous;
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, &previous);
    inprof_thread_announce();
    for (volatile size_t left = MOST_LEFT; left >= STEP && !leaks; left -= STEP) {
        prepare_call();
        if (sigsetjmp(recovery, 1) == 0)
            call_with_only(left);
        else
            overflows++;
        leaks += !inp_wait_until(is_all_released, NULL, 10 * INP_SECOND);
    }
    sigaltstack(&previous, NULL);
    if (leaks) _exit(1); /* Stopping would wait for ever. */
    return unused;
}

/* The guard is installed once in a process, and cmocka replaces the handler for each test. */
static void install_handlers(void) {
    static struct sigaction guard;
    if (!guard.sa_sigaction) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK},
                  NULL);
        inprof_fault_guard_install();
        sigaction(SIGSEGV, NULL, &guard);
    }
    sigaction(SIGSEGV, &guard, NULL);
}

static const inprof_profile *overflow_in(void (*call)(void), void **state, const char *options) {
    static const inprof_runtime runtime = {
        .name = "overflowing", .capture = defer, .capture_allocation = capture_deeply};
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
    skip(); /* A sanitizer takes locks of its own on the stack that overflows. */
#endif
    install_handlers();
    inprof_runtime_set(&runtime);
    start_sampling(state, options);
    char *stack =
        mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, GUARD_SIZE, PROT_NONE);
    stack_bottom = stack + GUARD_SIZE;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack_bottom, STACK_SIZE - GUARD_SIZE);
    call_under_test = call;
    overflows = 0;
    pthread_t thread;
    alarm(120);
    assert_int_equal(pthread_create(&thread, &attributes, sweep, NULL), 0);
    pthread_join(thread, NULL);
    const inprof_profile *profile = stop_sampling();
    alarm(0);
    pthread_attr_destroy(&attributes);
    munmap(stack, STACK_SIZE);
    assert_true(overflows > 0);
    return profile;
}

static size_t allocations;

static void allocate(void) {
    static inprof_countdown countdown;
    countdown.left = -1;
    inprof_countdown_run_out(&countdown, true, 1 << 20);
    allocations++;
}

static void an_allocation_is_sampled_or_counted_as_lost(void **state) {
    const inprof_profile *profile = overflow_in(allocate, state, "mode=alloc alloc_interval=1");
    assert_true(total_in(profile, "captured").count > 0);
    assert_int_equal(figure(profile, "samples") + figure(profile, "stack"), allocations);
}

static void resolve(inprof_capture *capture) {
    inprof_capture_resolve(capture, 0, capture_deeply(capture));
}

static void complete(void) {
    inprof_deferred_samples_complete(resolve);
}

static void deferred_samples_are_completed_or_counted_as_lost(void **state) {
    const inprof_profile *profile = overflow_in(complete, state, "timer=thread rate=1");
    assert_true(total_in(profile, "captured").count > 0);
    assert_true(figure(profile, "stack") > 0);
}

static void describe_thread(void) {
    inprof_thread_announce();
    inprof_thread_name(0, inp_text_of("deep"));
    inprof_thread_bind(0, 16);
}

static void end_span_and_settle(void) {
    inprof_span_end(NULL, true);
    inprof_name_settle(1, inp_text_of("name"), inp_text_of("file"), 1);
}

static inprof_tags *block;

static void tag_process(void) {
    if (inprof_process_tags_enter(NULL, block)) inprof_process_tags_leave(block);
    inprof_process_tags_forget();
}

static void threads_spans_and_tags_leave_nothing_held(void **state) {
    block = inprof_tags_new(&(inprof_tag){inp_text_of("key"), inp_text_of("value")}, 1, NULL);
    overflow_in(describe_thread, state, "timer=thread");
    overflow_in(end_span_and_settle, state, "timer=thread");
    overflow_in(tag_process, state, "timer=thread");
    inprof_process_tags_forget();
    inprof_tags_release(block);
}

static uintptr_t prober_frame;
static volatile size_t host_signals, misplaced_signals;

/* Without SA_ONSTACK, the kernel would write the signal's frame below that stack pointer. In a
 * fiber's guard page, that is the stack of the next fiber. */
static void note_host_signal(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    host_signals++;
    misplaced_signals += prober_frame - inp_context_sp(context) > 256;
}

/* The signal is blocked here, so it comes at the moment when the probe goes on. */
static void handle_fault_and_signal(int signal, siginfo_t *info, void *context) {
    inp_handle_fault(signal, info, context);
    raise(SIGUSR1);
}

static void probe(void) {
    volatile bool frame[2 * STEP]; /* The last calls overflow here. */
    frame[0] = false;
    prober_frame = (uintptr_t)frame;
    frame[0] = inp_stack_has_room();
}

static void handle_on_alternate_stack(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(signal, &action, NULL);
}

static void a_signal_after_a_failed_probe_finds_the_callers_stack(void **state) {
    handle_on_alternate_stack(SIGUSR1, note_host_signal);
    overflow_in(probe, state, "timer=thread");
    signal(SIGUSR1, SIG_DFL);
    assert_true(host_signals > 0);
    assert_int_equal(misplaced_signals, 0);
}

/* Makes sure that the next call has its slow path to go. */
static void prepare_call(void) {
    if (call_under_test == probe) handle_on_alternate_stack(SIGSEGV, handle_fault_and_signal);
    if (call_under_test == describe_thread) inp_entry_find(inp_thread_id())->is_announced = false;
    inp_thread *thread = own_thread();
    if (call_under_test != complete || atomic_exchange(&thread->is_busy, true)) return;
    thread->queues[0].count = 1;
    thread->queues[0].time = inp_wall_time();
    if (!atomic_exchange(&thread->has_deferred, true)) inp_threads_deferring++;
    thread->is_busy = false;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(an_allocation_is_sampled_or_counted_as_lost),
        SAMPLING_TEST(deferred_samples_are_completed_or_counted_as_lost),
        SAMPLING_TEST(threads_spans_and_tags_leave_nothing_held),
        SAMPLING_TEST(a_signal_after_a_failed_probe_finds_the_callers_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
