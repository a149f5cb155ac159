#include "controller/standby.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "os/channel.h"
#include "os/thread.h"
#include "threads/registry.h"

#define LONGEST_WAIT_TO_PARK (100 * INP_MILLISECOND)
#define LONGEST_WAIT_TO_SERVE (INP_SECOND / 2)
#define LONGEST_WAIT_TO_LISTEN (10 * INP_SECOND)

typedef struct call {
    inp_standby *standby;
    const char *request;
    bool is_served;
    char answer[INP_LONGEST_ANSWER];
} call;

static bool try_to_serve(void *context) {
    call *self = context;
    self->is_served = self->standby->serve(self->request, self->answer);
    return self->is_served || inp_parkable_should_park(&self->standby->thread);
}

static void answer(inp_standby *standby, int caller, const char *request) {
    call self = {.standby = standby, .request = request};
    inp_wait_until(try_to_serve, &self, LONGEST_WAIT_TO_SERVE);
    if (self.is_served)
        inp_channel_answer(caller, self.answer);
    else
        close(caller); /* The caller will try again. */
}

static void note_failure(inp_standby *standby) {
    standby->failure = errno;
    if (!standby->is_awaited)
        inp_log("process %d no longer stands by: %s", getpid(), strerror(standby->failure));
}

/* With a descriptor table of its own, the host can neither close the socket nor inherit it. */
static bool listen_for_calls(void *context) {
    static char request[INP_LONGEST_REQUEST];
    inp_standby *standby = context;
    errno = ENOSYS;
    int listener = inp_thread_isolate_descriptors() ? inp_channel_listen() : -1;
    if (listener < 0) {
        note_failure(standby);
        return false;
    }
    standby->is_listening = true;
    while (!inp_parkable_should_park(&standby->thread)) {
        int caller = inp_channel_accept(listener, request);
        if (caller >= 0) answer(standby, caller, request);
    }
    standby->is_listening = false;
    close(listener);
    return true;
}

static void wake(void *unused) {
    (void)unused;
    inp_channel_ring();
}

static bool listens_or_has_failed(void *context) {
    inp_standby *standby = context;
    return standby->is_listening || !inp_parkable_is_running(&standby->thread);
}

static bool start_listening(inp_standby *standby) {
    standby->is_awaited = true;
    if (inp_parkable_start(&standby->thread))
        inp_wait_until(listens_or_has_failed, standby, LONGEST_WAIT_TO_LISTEN);
    else
        standby->failure = errno;
    standby->is_awaited = false;
    errno = standby->failure;
    return inp_parkable_is_running(&standby->thread);
}

/* The registry remembers the threads' names for an attach, and tells of the main thread's end. */
static bool open_registry(void) {
    if (!inp_registry_open()) return false;
    inprof_thread_announce();
    return true;
}

bool inp_standby_begin(inp_standby *standby, const inp_tree *tree, inp_standby_server *serve,
                       inprof_error *error) {
    if (!standby->serve) {
        standby->serve = serve;
        standby->thread.job =
            (inp_thread_job){"inprof-standby", listen_for_calls, wake, standby, 0};
    }
    if (!standby->is_on && !open_registry()) return inp_fail_memory(error);
    if (!start_listening(standby)) {
        inp_fail_errno(error, "cannot stand by, which takes a thread, a local socket and "
                              "close_range, of Linux 5.9");
        if (!standby->is_on) inp_registry_close();
        return false;
    }
    /* A fork must not find half of one tree and half of another. */
    if (atomic_exchange(&standby->is_on, false)) inprof_tags_release(standby->tree.options.tags);
    standby->tree = *tree;
    inprof_tags_retain(tree->options.tags);
    inp_options_drop_borrowed(&standby->tree.options);
    snprintf(standby->tree.output.directory, sizeof standby->tree.output.directory, "/");
    standby->is_on = true;
    inp_debug("standing by for `inprof attach %d`", getpid());
    return true;
}

void inp_standby_end(inp_standby *standby) {
    if (!atomic_exchange(&standby->is_on, false)) return;
    inp_standby_park(standby);
    inp_registry_close();
    inprof_tags_release(standby->tree.options.tags);
}

void inp_standby_park(inp_standby *standby) {
    inp_parkable_park(&standby->thread, LONGEST_WAIT_TO_PARK);
}

void inp_standby_unpark(inp_standby *standby) {
    if (standby->is_on && !inp_parkable_start(&standby->thread)) note_failure(standby);
}

void inp_standby_forget_thread(inp_standby *standby) {
    inp_parkable_forget_in_child(&standby->thread);
    standby->is_listening = standby->is_awaited = false;
    standby->is_on = standby->is_on && open_registry(); /* A fork leaves the registry closed. */
}

void inp_standby_inherit(inp_standby *standby) {
    if (standby->is_on &&
        !(standby->tree.options.subprocesses && inp_parkable_start(&standby->thread)))
        inp_standby_end(standby);
}
