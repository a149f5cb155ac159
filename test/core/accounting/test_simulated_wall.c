/* Wall mode's books, on simulated threads. The linker takes the clocks and the threads' states
 * from this file, in place of os/capture/clock.c and os/blocked.c. */
#include "collectors/wall_sampler.h"
#include "os/blocked.h"
#include "support/sampling.h"
#include "support/seeded.h"

#define MS INP_MILLISECOND
#define PERIOD (10 * MS)

enum { MOST_THREADS = 900, LOCK_ADDRESS = 4096 };

/* A woken thread is in the queue for a core too, but has not left its wait yet. */
typedef enum doing { RUNNING, RUNNABLE, WAITING, LOCKED_OUT, WOKEN, STOLEN, DOINGS } doing;

/* A thread goes round a list of these, which ends with a zeroed one. */
typedef struct stretch {
    doing what;
    uint64_t mean_length;
} stretch;

typedef struct simulated_thread {
    inp_slot slot;
    const stretch *script, *at;
    uint64_t left, cpu, queued, queued_so_far;
} simulated_thread;

static simulated_thread threads[MOST_THREADS];

static struct simulation {
    uint64_t seed, now;
    size_t thread_count;
    bool hides_stacks;
    uint64_t spent[DOINGS], runnable_in_samples;
    uint64_t poller_queued;
    inp_sampler sampler;
    inp_slots slots;
    inp_encoder encoder;
    inp_wall_sampler wall;
} world;

uint64_t inp_monotonic_time(void) {
    return world.now;
}

int64_t inp_wall_time(void) {
    return (int64_t)(world.now / INP_MICROSECOND);
}

uint64_t inp_process_cpu(void) {
    return world.spent[RUNNING];
}

/* The poller's own work takes no time. */
uint64_t inp_thread_cpu(pid_t thread) {
    return thread ? threads[thread - 1].cpu : 0;
}

uint64_t inp_thread_system_cpu(pid_t thread) {
    (void)thread;
    return 0;
}

clockid_t inp_thread_clock(pid_t thread) {
    return thread;
}

static bool is_blocked(const simulated_thread *thread) {
    return thread->at->what == WAITING || thread->at->what == LOCKED_OUT;
}

inp_activity inp_thread_activity(pid_t thread) {
    return is_blocked(&threads[thread - 1]) ? INP_ASLEEP : INP_RUNNABLE;
}

uint64_t inp_thread_queued_time(pid_t thread) {
    return thread ? threads[thread - 1].queued : world.poller_queued;
}

bool inp_condition_waits_can_be_seen(void) {
    return true;
}

uintptr_t inp_thread_condition_mutex(pid_t thread) {
    return threads[thread - 1].at->what == LOCKED_OUT ? LOCK_ADDRESS : 0;
}

bool inp_thread_began_in(pid_t thread, inprof_range code) {
    (void)thread, (void)code;
    return false;
}

static bool capture_blocked(inprof_capture *capture) {
    (void)capture;
    return !world.hides_stacks;
}

static uint64_t about(uint64_t mean) {
    return mean / 1000 * (500 + seeded_below(&world.seed, 1001));
}

static void add_thread(const stretch *script) {
    simulated_thread *thread = &threads[world.thread_count++];
    *thread = (simulated_thread){
        .script = script, .at = script, .left = about(script->mean_length), .cpu = MS};
    thread->slot.owner = thread->slot.thread.id = (pid_t)world.thread_count;
    thread->slot.thread.serial = (uint32_t)world.thread_count;
    thread->slot.next = world.slots.all;
    world.slots.all = &thread->slot;
}

/* The kernel counts time in the queue once it is over. A sample carries what the poller has
 * handed on. */
static void run(simulated_thread *thread, uint64_t length) {
    thread->queued = thread->queued_so_far;
    if (thread->cpu % PERIOD + length >= PERIOD)
        world.runnable_in_samples += atomic_exchange(&thread->slot.thread.queued, 0);
    thread->cpu += length;
}

static void advance(simulated_thread *thread, uint64_t length) {
    for (uint64_t step; length > 0; length -= step) {
        doing what = thread->at->what;
        step = length < thread->left ? length : thread->left;
        world.spent[what] += step;
        if (what == RUNNING) run(thread, step);
        if (what == RUNNABLE || what == WOKEN) thread->queued_so_far += step;
        if ((thread->left -= step) > 0) continue;
        thread->at = thread->at[1].mean_length ? thread->at + 1 : thread->script;
        thread->left = about(thread->at->mean_length);
    }
}

static void pass_time(uint64_t length) {
    world.now += length;
    for (size_t i = 0; i < world.thread_count; i++)
        advance(&threads[i], length);
}

static void be_punctual(void) {}

static void be_late_at_times(void) {
    if (seeded_below(&world.seed, 10) == 0) pass_time(about(50 * MS));
}

static void wait_for_the_threads_core(void) {
    while (!is_blocked(&threads[0]))
        pass_time(threads[0].left);
}

static void poll_for(uint64_t seconds, void (*delay)(void)) {
    for (uint64_t end = world.now + seconds * INP_SECOND; world.now < end;) {
        pass_time(world.wall.next - world.now);
        uint64_t due = world.now;
        delay();
        world.poller_queued += world.now - due;
        inp_wall_sampler_poll(&world.wall);
    }
    inp_wall_sampler_announce(&world.wall, true);
}

static uint64_t recorded(inp_state state) {
    return world.encoder.content.extras.by_state[state] * INP_MICROSECOND;
}

/* `error` is a share of all threads' time. */
static void assert_time(uint64_t counted, uint64_t spent, double error) {
    uint64_t room = (uint64_t)((double)(world.now * world.thread_count) * error);
    assert_in_range(counted, spent > room ? spent - room : 0, spent + room);
}

/* Time on the CPU is the timers' to weigh, and is taken as exact here. */
static void assert_total(double error) {
    assert_time(world.spent[RUNNING] + world.runnable_in_samples + recorded(INP_STATE_WAITING) +
                    recorded(INP_STATE_LOCK),
                world.now * world.thread_count, error);
}

static void assert_shares(double error) {
    assert_time(world.runnable_in_samples, world.spent[RUNNABLE] + world.spent[STOLEN], error);
    assert_time(recorded(INP_STATE_WAITING), world.spent[WAITING] + world.spent[WOKEN], error);
    assert_time(recorded(INP_STATE_LOCK), world.spent[LOCKED_OUT], error);
}

static const stretch slow_steps[] = {{RUNNING, 100 * MS},
                                     {RUNNABLE, 150 * MS},
                                     {RUNNING, 100 * MS},
                                     {WAITING, 400 * MS},
                                     {RUNNING, 50 * MS},
                                     {LOCKED_OUT, 200 * MS},
                                     {0}};
static const stretch quick_steps[] = {
    {RUNNING, 2 * MS}, {WAITING, 5 * MS}, {RUNNING, MS}, {LOCKED_OUT, 2 * MS}, {0}};

static void each_state_gets_its_share(void **state) {
    (void)state;
    add_thread(slow_steps);
    poll_for(300, be_punctual);
    assert_total(0.001);
    assert_shares(0.005);
}

static void waits_shorter_than_a_period_get_their_shares(void **state) {
    (void)state;
    add_thread(quick_steps);
    poll_for(600, be_punctual);
    assert_total(0.001);
    assert_shares(0.005);
}

/* It is away for a third of the time. The ends of waits that it misses are repaid slowly, so a
 * little of them counts as runnable. */
static void a_late_poller_keeps_the_shares(void **state) {
    (void)state;
    add_thread(slow_steps);
    poll_for(600, be_late_at_times);
    assert_total(0.001);
    assert_shares(0.015);
}

static void a_late_poller_keeps_the_shares_of_short_waits(void **state) {
    (void)state;
    add_thread(quick_steps);
    poll_for(900, be_late_at_times);
    assert_total(0.001);
    assert_shares(0.01);
}

/* Each look finds the thread blocked, though it mostly runs. */
static void a_poller_that_shares_the_core_counts_no_work_as_waiting(void **state) {
    (void)state;
    add_thread((const stretch[]){{RUNNING, 30 * MS}, {WAITING, 10 * MS}, {0}});
    poll_for(100, wait_for_the_threads_core);
    assert_total(0.001);
    assert_shares(0.001);
}

static void the_queue_after_a_wait_counts_with_the_wait(void **state) {
    (void)state;
    add_thread((const stretch[]){{WAITING, 100 * MS}, {WOKEN, 3 * MS}, {RUNNING, MS / 10}, {0}});
    poll_for(200, be_punctual);
    assert_total(0.001);
    assert_shares(0.005);
}

static void time_that_a_hypervisor_steals_is_runnable(void **state) {
    (void)state;
    add_thread((const stretch[]){{RUNNING, 20 * MS}, {STOLEN, 10 * MS}, {0}});
    poll_for(200, be_punctual);
    assert_total(0.001);
    assert_shares(0.001);
}

static void a_wait_whose_stack_cannot_be_read_is_lost_with_its_time(void **state) {
    (void)state;
    world.hides_stacks = true;
    add_thread(slow_steps);
    poll_for(200, be_punctual);
    assert_int_equal(world.encoder.content.samples.count, 0);
    assert_true(world.encoder.content.gaps[INP_CAUSE_STACK].count > 0);
    assert_total(0.001);
}

static void idle_threads_that_are_passed_over_keep_their_time(void **state) {
    (void)state;
    static const stretch idle[] = {{WAITING, 3 * INP_SECOND}, {RUNNING, MS}, {0}};
    while (world.thread_count < MOST_THREADS)
        add_thread(idle);
    poll_for(10, be_punctual);
    assert_int_equal(world.wall.stride, 3);
    assert_total(0.005);
}

/* A stop wakes each thread for a moment, and nothing moves until it is over. */
static void stop_for(uint64_t length) {
    for (size_t i = 0; i < world.thread_count; i++)
        threads[i].cpu += INP_MICROSECOND;
    world.now += length;
}

static const stretch long_wait[] = {{WAITING, 100 * INP_SECOND}, {0}};

static void a_stop_counts_for_a_thread_that_ends_right_after_it(void **state) {
    (void)state;
    add_thread(long_wait);
    poll_for(1, be_punctual);
    stop_for(5 * INP_SECOND);
    threads[0].slot.thread.serial = 0;
    threads[0].slot.owner = 0;
    inp_wall_sampler_poll(&world.wall);
    inp_wall_sampler_announce(&world.wall, true);
    assert_time(recorded(INP_STATE_WAITING), world.now, 0.005);
}

static void a_stop_counts_for_no_thread_that_began_after_it(void **state) {
    (void)state;
    stop_for(5 * INP_SECOND);
    add_thread(long_wait);
    inp_wall_sampler_poll(&world.wall);
    poll_for(1, be_punctual);
    assert_time(recorded(INP_STATE_WAITING), INP_SECOND, 0.005);
}

/* Simulated threads have no samples, so it is not known where this one stood. */
static void a_stopped_thread_is_not_running(void **state) {
    (void)state;
    add_thread((const stretch[]){{RUNNING, 100 * INP_SECOND}, {0}});
    poll_for(1, be_punctual);
    stop_for(5 * INP_SECOND);
    inp_wall_sampler_poll(&world.wall);
    poll_for(1, be_punctual);
    assert_time(recorded(INP_STATE_WAITING), 5 * INP_SECOND, 0.005);
    assert_int_equal(world.encoder.content.gaps[INP_CAUSE_STACK].count, 1);
    assert_total(0.005);
}

static void a_poller_that_stands_still_alone_counts_no_work_as_waiting(void **state) {
    (void)state;
    add_thread((const stretch[]){{RUNNING, 100 * INP_SECOND}, {0}});
    poll_for(1, be_punctual);
    pass_time(5 * INP_SECOND);
    inp_wall_sampler_poll(&world.wall);
    poll_for(1, be_punctual);
    assert_int_equal(recorded(INP_STATE_WAITING), 0);
    assert_total(0.001);
}

/* A chunk's last block extends its open waits to its own time, which lies after the last look. */
static void a_wait_that_outlasts_its_chunk_is_counted_once(void **state) {
    (void)state;
    add_thread(long_wait);
    uint64_t in_chunks = 0;
    for (int chunk = 0; chunk < 100; chunk++) {
        for (int round = 0; round < 3; round++) {
            pass_time(world.wall.next - world.now);
            inp_wall_sampler_poll(&world.wall);
        }
        pass_time(PERIOD / 3);
        inp_wall_sampler_announce(&world.wall, false);
        world.encoder.written_until = inp_wall_time();
        in_chunks += recorded(INP_STATE_WAITING) + PERIOD / 3;
        inp_encoder_clear(&world.encoder, true);
    }
    assert_time(in_chunks, world.now, 0.001);
}

static int set_up(void **state) {
    (void)state;
    static const inprof_runtime runtime = {.capture_blocked = capture_blocked,
                                           .lock = {LOCK_ADDRESS, LOCK_ADDRESS + 1}};
    static inp_live_header live;
    world = (struct simulation){.seed = 1,
                                .sampler = {.runtime = &runtime,
                                            .plan = {INP_TIMER_THREAD, SIGPROF, PERIOD, 4 * MS},
                                            .max_depth = 8},
                                .slots.sampler = &world.sampler};
    inp_active_sampler = &world.sampler;
    if (!inp_encoder_init(&world.encoder, &live)) return 1;
    world.sampler.names = world.encoder.names;
    if (!inp_wall_sampler_open(&world.wall, &world.slots, &world.encoder)) return 1;
    world.wall.random = world.seed;
    world.wall.next = PERIOD;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    inp_active_sampler = NULL;
    inp_wall_sampler_close(&world.wall);
    inp_encoder_free(&world.encoder);
    return 0;
}

#define SIMULATED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        SIMULATED(each_state_gets_its_share),
        SIMULATED(waits_shorter_than_a_period_get_their_shares),
        SIMULATED(a_late_poller_keeps_the_shares),
        SIMULATED(a_late_poller_keeps_the_shares_of_short_waits),
        SIMULATED(a_poller_that_shares_the_core_counts_no_work_as_waiting),
        SIMULATED(the_queue_after_a_wait_counts_with_the_wait),
        SIMULATED(time_that_a_hypervisor_steals_is_runnable),
        SIMULATED(a_wait_whose_stack_cannot_be_read_is_lost_with_its_time),
        SIMULATED(idle_threads_that_are_passed_over_keep_their_time),
        SIMULATED(a_stop_counts_for_a_thread_that_ends_right_after_it),
        SIMULATED(a_stop_counts_for_no_thread_that_began_after_it),
        SIMULATED(a_stopped_thread_is_not_running),
        SIMULATED(a_poller_that_stands_still_alone_counts_no_work_as_waiting),
        SIMULATED(a_wait_that_outlasts_its_chunk_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
