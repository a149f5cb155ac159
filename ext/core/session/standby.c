#include "session/standby.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "os/channel.h"
#include "os/parkable_thread.h"
#include "os/process.h"
#include "os/thread.h"
#include "session/attached.h"
#include "session/controller.h"

#define LONGEST_WAIT (100 * INP_MILLISECOND)

static bool listen_for_calls(void *unused);

static void wake(void *unused) {
    (void)unused;
    inp_channel_ring();
}

static inp_parkable_thread thread = {.job = {"inprof-standby", listen_for_calls, wake, NULL, 0}};
static inp_tree tree;
static pid_t pid; /* of the process that stands by, or 0 */
static atomic_bool is_listening;
static _Atomic int failure; /* the errno of a thread that could not listen */

/* While `start` waits for the thread, a failure is its error. */
static atomic_bool is_beginning;

static void fail(void) {
    failure = errno;
    if (!is_beginning) inp_log("process %d no longer stands by: %s", getpid(), strerror(failure));
}

static bool try_lock(void *is_taken) {
    *(bool *)is_taken = pthread_mutex_trylock(&inp_control_lock) == 0;
    return *(bool *)is_taken || inp_parkable_should_park(&thread);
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
static bool listen_for_calls(void *unused) {
    (void)unused;
    static char request[INP_LONGEST_REQUEST];
    errno = ENOSYS;
    int listener = inp_thread_isolate_descriptors() ? inp_channel_listen() : -1;
    if (listener < 0) {
        fail();
        return false;
    }
    is_listening = true;
    while (!inp_parkable_should_park(&thread)) {
        int caller = inp_channel_accept(listener, request);
        if (caller >= 0) serve(caller, request);
    }
    is_listening = false;
    close(listener);
    return true;
}

static bool run_thread(void) {
    if (inp_parkable_start(&thread)) return true;
    failure = errno;
    return false;
}

static bool has_started(void *unused) {
    (void)unused;
    return is_listening || !inp_parkable_is_running(&thread);
}

void inp_standby_park(void) {
    inp_parkable_park(&thread, LONGEST_WAIT);
}

void inp_standby_unpark(void) {
    if (pid && !run_thread()) fail();
}

bool inp_standby_begin(const inp_tree *wanted, inprof_error *error) {
    inp_remember_stderr();
    if (!inp_lifecycle_prepare(wanted->options.signal, error)) return false;
    if (!pid && !inp_registry_open()) return inp_fail_memory(error);
    is_beginning = true;
    if (run_thread()) inp_wait_until(has_started, NULL, 10 * INP_SECOND);
    is_beginning = false;
    if (!inp_parkable_is_running(&thread)) {
        if (!pid) inp_registry_close();
        errno = failure;
        return inp_fail_errno(error, "cannot stand by, which takes a thread, a local socket and "
                                     "close_range, of Linux 5.9");
    }
    if (pid) inprof_tags_release(tree.options.tags);
    tree = *wanted;
    inp_options_drop_borrowed(&tree.options);
    snprintf(tree.output.directory, sizeof tree.output.directory, "/");
    pid = getpid();
    inprof_thread_announce();
    inp_debug("standing by for `inprof attach %d`", pid);
    return true;
}

void inp_standby_end(void) {
    if (pid != getpid()) return;
    pid = 0;
    inp_standby_park();
    inp_registry_close();
    inprof_tags_release(tree.options.tags);
}

const inp_tree *inp_standby_tree(void) {
    return pid ? &tree : NULL;
}

void inp_standby_after_fork(bool goes_on) {
    inp_parkable_forget_in_child(&thread);
    is_listening = is_beginning = false;
    if (!pid) return;
    pid = goes_on && tree.options.subprocesses ? getpid() : 0;
    if (pid && !(run_thread() && inp_registry_open())) pid = 0;
    inprof_thread_announce(); /* it is the first thread now, whose end must be heard of */
}
