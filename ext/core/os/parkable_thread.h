/* A background thread of inprof's own, which can be parked: ended for a while, as a fork or a
 * change of namespace needs, and then started again. The process keeps a list of all such threads,
 * so that they are never taken for the host's.
 * Context: anywhere but a signal handler. Nothing here takes a lock. One thread at a time may
 * start, park or abandon a parkable thread, and any may ask about it. */
#ifndef INP_OS_PARKABLE_THREAD_H
#define INP_OS_PARKABLE_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* This says what a parkable thread does. */
typedef struct inp_thread_job {
    /* The kernel shows this name, which has up to 15 bytes. */
    const char *name;
    /* The thread calls this. It returns true once inp_parkable_should_park holds, and is called
     * anew when the thread is unparked. It returns false if it has nothing more to do. */
    bool (*run)(void *context);
    /* This interrupts any sleep of `run`. It may be NULL. */
    void (*wake)(void *context);
    /* This is the argument of `run` and `wake`. */
    void *context;
    /* This is the signal of a timer of the whole process, or 0. The thread leaves it unblocked,
     * since the kernel would otherwise hand it to a sleeping thread of the host's. */
    int shared_signal;
} inp_thread_job;

/* This stands for one thread after another that do the same job. Set `job`, and zero the rest. */
typedef struct inp_parkable_thread {
    inp_thread_job job;
    /* This is the kernel's id of the thread, or 0 while there is none or it has yet to run. */
    _Atomic pid_t id;
    /* This is a value of the private enum in parkable_thread.c. */
    _Atomic int state;
    /* This is valid from the thread's start until it has been joined. */
    pthread_t handle;
    /* The threads that have ended took this many nanoseconds of CPU time. */
    _Atomic uint64_t ended_cpu;
} inp_parkable_thread;

/* Starts or unparks the thread, or calls off a park that is under way. It does nothing if the
 * thread runs. It returns false and sets errno if no thread can be had. */
bool inp_parkable_start(inp_parkable_thread *thread);

/* Ends the thread, and waits until the kernel no longer counts it. It returns false if the job has
 * not returned within `timeout` nanoseconds. The thread then ends when it can, unless it is started
 * again first. After a return of true the struct may be freed. */
bool inp_parkable_park(inp_parkable_thread *thread, uint64_t timeout);

/* Asks the thread to end, and leaves it to do so. The struct must never be used or freed again. */
void inp_parkable_abandon(inp_parkable_thread *thread);

/* Tells the job whether it should return, because the thread is being parked. */
bool inp_parkable_should_park(const inp_parkable_thread *thread);

/* Returns true from a start until the job has returned for good or for a park. */
bool inp_parkable_is_running(const inp_parkable_thread *thread);

/* Returns the nanoseconds of CPU time of all the threads that have done the job. The figure is
 * exact on the thread itself, and leaves out a running thread when another asks. */
uint64_t inp_parkable_cpu(const inp_parkable_thread *thread);

/* Makes the struct say that there is no thread, as is so in the child of a fork. */
void inp_parkable_forget_in_child(inp_parkable_thread *thread);

/* Tells whether the thread with that id is a parkable one. While one is starting and has not yet
 * told its id, this is also true of any other thread than the caller that has hardly run. */
bool inp_own_threads_include(pid_t id);

/* Returns how many parkable threads are doing their jobs. */
uint32_t inp_own_threads_count(void);

/* Returns the nanoseconds of CPU time that all parkable threads have taken, ended ones included. A
 * thread that ends during the call may be counted twice. */
uint64_t inp_own_threads_cpu(void);

/* Empties the list of parkable threads. Call it in the child of a fork, before any is started. */
void inp_own_threads_forget_in_child(void);

#endif
