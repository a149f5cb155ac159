/* The floor: the sampler's own timers on the calling thread, with a handler that does nothing. */
#include "timers/capture/perf_event.h"
#include "timers/timer.h"

#define EXPORT __attribute__((visibility("default")))

/* No interpreter or server has a use for it. */
enum { FLOOR_SIGNAL = SIGURG };

static inp_timer timer;

__attribute__((weak)) int rb_profile_frames(int start, int limit, uintptr_t *frames, int *lines);

static void do_nothing(int signal) {
    (void)signal;
}

static void read_ruby_frames(int signal) {
    enum { MOST_FRAMES = 1024 };
    static uintptr_t frames[MOST_FRAMES];
    static int lines[MOST_FRAMES];
    (void)signal;
    rb_profile_frames(0, MOST_FRAMES, frames, lines);
}

static bool start(uint32_t rate, void (*handler)(int signal)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    inp_timer_plan plan;
    if (sigaction(FLOOR_SIGNAL, &action, NULL) != 0 ||
        !inp_timer_choose(INP_TIMER_AUTO, rate, FLOOR_SIGNAL, &plan, NULL) ||
        !inp_timer_create(&timer, &plan, inp_thread_id()))
        return false;
    inp_timer_start(&timer, &plan, inp_thread_id());
    inp_perf_event_close(&timer.perf_page);
    return plan.kind != INP_TIMER_PERF ||
           inp_perf_event_open(plan.period, false, FLOOR_SIGNAL, &timer.perf_page);
}

EXPORT int start_empty_handler(uint32_t rate) {
    return start(rate, do_nothing);
}

/* The least that any Ruby profiler can do. It is safe only while the stack stands still. */
EXPORT int start_bare_ruby_handler(uint32_t rate) {
    return start(rate, read_ruby_frames);
}

EXPORT void stop_handler(void) {
    inp_timer_destroy(&timer);
}
