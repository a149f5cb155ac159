#include "os/parkable_thread.h"

#include <sys/prctl.h>

#include "os/signal.h"
#include "os/thread.h"

/* Only the thread itself moves to ENDED, and only its controller makes the other moves. */
enum {
    ABSENT,  /* There is no thread. */
    RUNNING, /* The thread does its job. */
    PARKING, /* The thread has been asked to end. A start takes it back to RUNNING. */
    ENDED    /* The job has returned, and the thread has yet to be joined. */
};

/* The kernel goes on listing a thread for a moment after it has been joined. */
#define LONGEST_WAIT_FOR_KERNEL (100 * INP_MILLISECOND)

/* Three run at a time. The rest of the room is for abandoned threads that a disk holds up. */
enum { MOST_OWN_THREADS = 32 };

/* An element is 0 if it is free, and else a thread's id. The id is negated from when the thread's
 * CPU time is in `ended_cpu` until the kernel no longer lists the thread. */
static _Atomic pid_t own_ids[MOST_OWN_THREADS];
static _Atomic uint64_t ended_cpu;

/* This counts the threads that have been spawned and are not yet in `own_ids`. */
static _Atomic int starting;

static void replace_own_id(pid_t from, pid_t to) {
    for (size_t i = 0; i < MOST_OWN_THREADS; i++)
        if (atomic_compare_exchange_strong(&own_ids[i], &(pid_t){from}, to)) return;
}

static void drop_ids_of_gone_threads(void) {
    for (size_t i = 0; i < MOST_OWN_THREADS; i++) {
        pid_t id = own_ids[i];
        if (id < 0 && !inp_thread_exists(-id)) atomic_compare_exchange_strong(&own_ids[i], &id, 0);
    }
}

static void *thread_main(void *argument) {
    inp_parkable_thread *thread = argument;
    const inp_thread_job job = thread->job;
    pid_t id = thread->id = inp_thread_id();
    replace_own_id(0, id);
    starting--;
    prctl(PR_SET_NAME, job.name);
    if (job.shared_signal) inp_signal_unblock(job.shared_signal);

    uint64_t earlier_cpu = thread->ended_cpu, cpu;
    for (;;) {
        bool is_parked = job.run(job.context);
        cpu = inp_thread_cpu(0);
        thread->ended_cpu = earlier_cpu + cpu;
        if (!is_parked) thread->state = ENDED;
        if (!is_parked || atomic_compare_exchange_strong(&thread->state, &(int){PARKING}, ENDED))
            break;
        thread->ended_cpu = earlier_cpu;
    }
    ended_cpu += cpu;
    replace_own_id(id, -id);
    return NULL;
}

static bool is_unlisted(void *thread) {
    return !inp_thread_exists(((inp_parkable_thread *)thread)->id);
}

static void join_if_ended(inp_parkable_thread *thread) {
    if (thread->state != ENDED) return;
    pthread_join(thread->handle, NULL);
    inp_wait_until(is_unlisted, thread, LONGEST_WAIT_FOR_KERNEL);
    drop_ids_of_gone_threads();
    thread->id = 0;
    thread->state = ABSENT;
}

bool inp_parkable_start(inp_parkable_thread *thread) {
    int state = PARKING;
    if (atomic_compare_exchange_strong(&thread->state, &state, RUNNING) || state == RUNNING)
        return true;
    join_if_ended(thread);
    thread->state = RUNNING;
    starting++;
    if (inp_thread_spawn(&thread->handle, thread_main, thread)) return true;
    starting--;
    thread->state = ABSENT;
    return false;
}

static void ask_to_park(inp_parkable_thread *thread) {
    atomic_compare_exchange_strong(&thread->state, &(int){RUNNING}, PARKING);
    if (thread->state == PARKING && thread->job.wake) thread->job.wake(thread->job.context);
}

static bool has_returned(void *thread) {
    return !inp_parkable_is_running(thread);
}

bool inp_parkable_park(inp_parkable_thread *thread, uint64_t timeout) {
    ask_to_park(thread);
    if (!inp_wait_until(has_returned, thread, timeout)) return false;
    join_if_ended(thread);
    return true;
}

void inp_parkable_abandon(inp_parkable_thread *thread) {
    ask_to_park(thread);
    if (thread->state != ABSENT) pthread_detach(thread->handle);
}

bool inp_parkable_should_park(const inp_parkable_thread *thread) {
    return thread->state == PARKING;
}

bool inp_parkable_is_running(const inp_parkable_thread *thread) {
    int state = thread->state;
    return state == RUNNING || state == PARKING;
}

uint64_t inp_parkable_cpu(const inp_parkable_thread *thread) {
    return thread->ended_cpu + (thread->id == inp_thread_id() ? inp_thread_cpu(0) : 0);
}

void inp_parkable_forget_in_child(inp_parkable_thread *thread) {
    thread->id = 0;
    thread->state = ABSENT;
    thread->ended_cpu = 0;
}

bool inp_own_threads_include(pid_t id) {
    /* A thread enters the list before it stops counting as starting, so that is read first. */
    if (starting > 0 && id != inp_thread_id() && inp_thread_cpu(id) < INP_MILLISECOND) return true;
    for (size_t i = 0; i < MOST_OWN_THREADS; i++) {
        pid_t own = own_ids[i];
        if (own == id || own == -id) return true;
    }
    return false;
}

uint32_t inp_own_threads_count(void) {
    uint32_t count = 0;
    for (size_t i = 0; i < MOST_OWN_THREADS; i++)
        count += own_ids[i] > 0;
    return count;
}

uint64_t inp_own_threads_cpu(void) {
    drop_ids_of_gone_threads();
    uint64_t cpu = 0;
    for (size_t i = 0; i < MOST_OWN_THREADS; i++) {
        pid_t id = own_ids[i];
        if (id > 0) cpu += inp_thread_cpu(id);
    }
    return cpu + ended_cpu;
}

void inp_own_threads_forget_in_child(void) {
    for (size_t i = 0; i < MOST_OWN_THREADS; i++)
        own_ids[i] = 0;
    ended_cpu = 0;
    starting = 0;
}
