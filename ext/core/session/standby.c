#include "session/standby.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "os/channel.h"
#include "os/process.h"
#include "os/thread.h"
#include "session/attached.h"
#include "session/controller.h"

#define LONGEST_WAIT (100 * INP_MILLISECOND)

enum { GONE, STARTING, LISTENING, ASKED_TO_LEAVE };

static inp_tree tree;
static pid_t pid; /* of the process that stands by, or 0 */
static _Atomic int state;
static _Atomic int failure; /* the errno of a thread that could not listen */
static _Atomic pid_t thread_id;

/* While `start` waits for the thread, a failure is its error. */
static atomic_bool is_beginning;

static void fail(void) {
    failure = errno;
    if (!is_beginning) inp_log("process %d no longer stands by: %s", getpid(), strerror(failure));
    state = GONE;
}

static bool try_lock(void *is_taken) {
    *(bool *)is_taken = pthread_mutex_trylock(&inp_control_lock) == 0;
    return *(bool *)is_taken || state != LISTENING;
}

static void serve(int caller, const char *request) {
    char answer[INP_LONGEST_ANSWER] = INP_ANSWER_DONE;
    inprof_error error = {.message = "it does not know that request: upgrade its inprof"};
    bool is_taken = false, is_done = strcmp(request, INP_REQUEST_TO_TIDY) == 0;
    inp_wait_until(try_lock, &is_taken, INP_SECOND / 2);
    if (!is_taken) {
        close(caller); /* it will call again */
        return;
    }
    inp_attached_tidy();
    bool is_busy = inp_current_session != NULL;
    if (!is_busy && inp_text_starts_with(inp_text_of(request), INP_REQUEST_TO_HOST)) {
        is_done = inp_attached_begin(request + strlen(INP_REQUEST_TO_HOST), &error);
        if (is_done) inp_attached_tell_runtime();
    }
    pthread_mutex_unlock(&inp_control_lock);
    if (!is_done)
        snprintf(answer, sizeof answer, "%s%s", is_busy ? INP_ANSWER_BUSY : INP_ANSWER_REFUSED,
                 is_busy ? "" : error.message);
    inp_channel_answer(caller, answer);
}

/* With a descriptor table of its own, the host can neither close the socket nor inherit it. */
static void *listen_for_calls(void *unused) {
    static char request[INP_LONGEST_REQUEST];
    pthread_detach(pthread_self());
    thread_id = inp_thread_id();
    inp_threads_overlook(thread_id);
    prctl(PR_SET_NAME, "inprof-standby");
    errno = ENOSYS;
    int listener = inp_thread_isolate_descriptors() ? inp_channel_listen() : -1;
    if (listener >= 0) atomic_compare_exchange_strong(&state, &(int){STARTING}, LISTENING);
    while (listener >= 0) {
        if (state == ASKED_TO_LEAVE) {
            close(listener);
            if (atomic_compare_exchange_strong(&state, &(int){ASKED_TO_LEAVE}, GONE)) return unused;
            listener = inp_channel_listen(); /* it is wanted again */
            continue;
        }
        int caller = inp_channel_accept(listener, request);
        if (caller >= 0) serve(caller, request);
    }
    fail();
    return unused;
}

static bool run_thread(void) {
    if (atomic_compare_exchange_strong(&state, &(int){ASKED_TO_LEAVE}, LISTENING) || state != GONE)
        return true;
    pthread_t thread;
    state = STARTING;
    if (inp_thread_spawn(&thread, listen_for_calls, NULL)) return true;
    failure = errno;
    state = GONE;
    return false;
}

static bool has_started(void *unused) {
    (void)unused;
    return state != STARTING;
}

static bool has_left(void *unused) {
    (void)unused;
    return state == GONE && !inp_thread_exists(thread_id);
}

void inp_standby_park(void) {
    int before = state;
    while (before != GONE && !atomic_compare_exchange_weak(&state, &before, ASKED_TO_LEAVE))
        continue;
    if (before == GONE) return;
    inp_channel_ring();
    inp_wait_until(has_left, NULL, LONGEST_WAIT);
}

void inp_standby_unpark(void) {
    if (pid && !run_thread()) fail();
}

/* The thread would keep a process alive that ends by the return of its last thread. */
static void end_with_first_thread(void) {
    pthread_mutex_lock(&inp_control_lock);
    inp_standby_end();
    pthread_mutex_unlock(&inp_control_lock);
}

bool inp_standby_begin(const inp_tree *wanted, inprof_error *error) {
    inp_remember_stderr();
    if (!inp_lifecycle_prepare(wanted->options.signal, error)) return false;
    if (!inp_roster_open(end_with_first_thread)) return inp_fail_memory(error);
    is_beginning = true;
    if (run_thread()) inp_wait_until(has_started, NULL, 10 * INP_SECOND);
    is_beginning = false;
    if (state == GONE) {
        inp_roster_close();
        errno = failure;
        return inp_fail_errno(error, "cannot stand by, which takes a thread, a local socket and "
                                     "close_range, of Linux 5.9");
    }
    if (pid) inprof_tags_release(tree.options.tags);
    tree = *wanted;
    inp_options_drop_borrowed(&tree.options);
    snprintf(tree.output.directory, sizeof tree.output.directory, "/");
    pid = getpid();
    inp_roster_announce();
    inp_debug("standing by for `inprof attach %d`", pid);
    return true;
}

void inp_standby_end(void) {
    if (pid != getpid()) return;
    pid = 0;
    inp_standby_park();
    inp_roster_close();
    inprof_tags_release(tree.options.tags);
}

const inp_tree *inp_standby_tree(void) {
    return pid ? &tree : NULL;
}

void inp_standby_after_fork(pid_t forking_thread, bool goes_on) {
    state = GONE;
    is_beginning = false;
    inp_roster_forget_in_child(forking_thread);
    if (!pid) return;
    pid = goes_on && tree.options.subprocesses ? getpid() : 0;
    if (!pid || !run_thread()) inp_roster_close();
    inp_roster_announce(); /* it is the first thread now, whose end must be heard of */
}
