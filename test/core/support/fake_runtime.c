#include "fake_runtime.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

static _Thread_local struct {
    struct {
        fake_function *function;
        uint32_t line;
    } frames[FAKE_MAX_DEPTH];
    _Atomic size_t depth;
    inprof_tags *_Atomic tags;
    atomic_bool refuses;
    _Atomic uint64_t samples;
} self;

static bool capture_stack(inprof_capture *capture) {
    errno = EDOM; /* as a real walker's guarded reads may */
    fake_count_sample();
    for (size_t i = self.depth; i-- > 0;) {
        fake_function *function = self.frames[i].function;
        inprof_name name = function->defined;
        if (name < inprof_capture_oldest_name(capture)) {
            name = inprof_capture_define(capture, inp_text_of(function->name),
                                         inp_text_of(function->file), 1);
            function->defined = name;
        }
        inprof_capture_frame(capture, name, self.frames[i].line);
    }
    inprof_capture_tags(capture, self.tags);
    return !self.refuses;
}

const inprof_runtime fake_runtime = {.name = "fake",
                                     .capture = capture_stack,
                                     .reuses_threads = true,
                                     .capture_allocation = capture_stack,
                                     .tells_sizes = true};

void fake_call(fake_function *function, uint32_t line) {
    self.frames[self.depth].function = function;
    self.frames[self.depth].line = line;
    self.depth++;
}

void fake_return(size_t frames) {
    self.depth -= frames;
}

void fake_tag(const char *key, const char *value) {
    inprof_tag tag = {inp_text_of(key), inp_text_of(value)};
    inprof_tags *tags = key ? inprof_tags_new(&tag, 1, NULL) : NULL;
    if (key && !tags) abort();
    inprof_tags_release(atomic_exchange(&self.tags, tags));
}

void fake_refuse(bool refuses) {
    self.refuses = refuses;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* TSan holds a signal back until the thread's next library call or atomic operation. So this spins
 * on an atomic, and samples come as often there, though never between any two instructions. */
static void spin(uint64_t span) {
    for (uint64_t end = read_clock(CLOCK_MONOTONIC) + span; read_clock(CLOCK_MONOTONIC) < end;)
        for (_Atomic int turn = 0; turn < 100; turn++)
            continue;
}

/* Reading its CPU clock lets the scheduler preempt a thread between ticks. On a busy machine, one
 * that reads it all the time can miss every tick, and so every signal of a tick timer. */
uint64_t fake_burn(double seconds) {
    uint64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID), wanted = (uint64_t)(seconds * 1e9);
    uint64_t spent = 0;
    while (spent < wanted) {
        spin(wanted - spent);
        spent = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return spent;
}

void fake_spin(double seconds) {
    spin((uint64_t)(seconds * 1e9));
}

uint64_t fake_samples(void) {
    return self.samples;
}

void fake_count_sample(void) {
    self.samples++;
}

static void spin_until_sample(uint64_t number) {
    while (self.samples < number)
        continue;
}

void fake_await_samples(uint64_t count) {
    spin_until_sample(self.samples + count);
}

/* Under perf, only a tick that finds the thread in the kernel looks at its clock. */
static void await_sample_in_kernel(void) {
    static char bytes[1 << 16];
    for (uint64_t before = self.samples; self.samples == before;)
        syscall(SYS_getrandom, bytes, sizeof bytes, 0);
}

void fake_settle(void) {
    fake_function function = {.name = "settling"};
    fake_call(&function, 1);
    await_sample_in_kernel();
    fake_return(1);
}

uint64_t fake_burn_weighed(double seconds) {
    uint64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID), before = self.samples;
    fake_burn(seconds);
    spin_until_sample(before + 10);
    await_sample_in_kernel();
    return read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
}

uint64_t fake_work_weighed(const char *name, double seconds) {
    fake_function function = {.name = name};
    fake_call(&function, 1);
    uint64_t spent = fake_burn_weighed(seconds);
    fake_return(1);
    return spent;
}

void fake_work_sampled(const char *name, uint64_t count) {
    fake_function function = {.name = name};
    fake_call(&function, 1);
    fake_await_samples(count);
    fake_return(1);
}

uint64_t fake_work(const char *name, double seconds) {
    fake_function function = {.name = name};
    fake_call(&function, 1);
    uint64_t spent = fake_burn(seconds);
    fake_return(1);
    return spent;
}
