#include "controller/controller.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/spare_stack.h"
#include "capture/plain_runtime.h"
#include "controller/actions.h"
#include "controller/forking.h"
#include "os/thread.h"

/* A fork and the opening of a session wait this long for each other, and then go ahead. */
#define LONGEST_WAIT_AT_FORK_GATE (250 * INP_MILLISECOND)

/* A thread that waits for the lock without a timeout lets those with one go first, for this long.
 */
#define LONGEST_YIELD (100 * INP_MILLISECOND)

static void note_halt(void);

static struct {
    pthread_mutex_t lock;
    _Atomic pid_t holder;      /* This thread has the lock. */
    _Atomic int timed_waiters; /* This counts the threads that wait with a timeout. */
    _Atomic int unparks_due;   /* This counts the unparks left to the lock's holder. */

    /* Opening a session or a hold takes locks, on files and in the C library, that a child would
     * inherit and never release. So a fork and an opening each set this meanwhile. */
    atomic_bool fork_gate;

    bool hooks_exit;
    inp_control_state state;
} controller = {.lock = PTHREAD_MUTEX_INITIALIZER,
                .state = {.runtime = &inp_plain_runtime, .on_halt = note_halt}};

/* The calling thread's fork holds the fork gate. */
static _Thread_local bool fork_holds_gate;

static void note_halt(void) {
    atomic_compare_exchange_strong(&controller.state.status, &(inp_status){INP_ON}, INP_HALTED);
}

/* ---- The lock ----
 *
 * It is only held on the spare stack, since Ruby jumps out of any code that overflows its own. */

static bool try_lock(void *mutex) {
    return pthread_mutex_trylock(mutex) == 0;
}

static bool try_fork_gate(void *unused) {
    (void)unused;
    return !atomic_exchange(&controller.fork_gate, true);
}

static bool has_no_timed_waiter(void *unused) {
    (void)unused;
    return controller.timed_waiters == 0;
}

static bool holds_lock(void) {
    return controller.holder == inp_thread_id();
}

static bool lock(uint64_t timeout) {
    if (holds_lock()) return false;
    bool is_taken = true;
    if (timeout == INP_FOREVER) {
        inp_wait_until(has_no_timed_waiter, NULL, LONGEST_YIELD);
        pthread_mutex_lock(&controller.lock);
    } else {
        controller.timed_waiters++;
        is_taken = inp_wait_until(try_lock, &controller.lock, timeout);
        controller.timed_waiters--;
    }
    if (is_taken) controller.holder = inp_thread_id();
    return is_taken;
}

static inp_event_result decide_and_act(inp_request *request);

static void unlock(void) {
    do {
        for (int due = atomic_exchange(&controller.unparks_due, 0); due > 0; due--)
            decide_and_act(&(inp_request){.event = INP_EVENT_UNPARK});
        controller.holder = 0;
        pthread_mutex_unlock(&controller.lock);
    } while (controller.unparks_due > 0 && lock(0));
}

/* ---- Events ---- */

static inp_decision decide(const inp_request *request) {
    return inp_decide(inp_rule_inputs_of(&controller.state, request), request->event);
}

static bool opens(inp_decision decision) {
    return inp_decision_has(decision, INP_DO_START) || inp_decision_has(decision, INP_DO_RESTART) ||
           inp_decision_has(decision, INP_DO_JOIN) || inp_decision_has(decision, INP_DO_ATTACH) ||
           inp_decision_has(decision, INP_DO_STAND_BY) || inp_decision_has(decision, INP_DO_HOLD);
}

/* The exit hook is added as late as it can be, so that it runs before those of the host. */
static bool open_between_forks(inp_decision decision, inp_request *request) {
    bool holds_gate = inp_wait_until(try_fork_gate, NULL, LONGEST_WAIT_AT_FORK_GATE);
    controller.hooks_exit = controller.hooks_exit || atexit(controller.state.sources.at_exit) == 0;
    bool is_done = controller.hooks_exit ? inp_act(decision, &controller.state, request)
                                         : inp_fail_memory(request->error);
    if (holds_gate) controller.fork_gate = false;
    return is_done;
}

static inp_event_result decide_and_act(inp_request *request) {
    inp_decision decision = decide(request);
    if (decision.actions[0] == INP_DO_NOTHING) return INP_IGNORED;
    bool is_done = opens(decision) ? open_between_forks(decision, request)
                                   : inp_act(decision, &controller.state, request);
    return is_done ? INP_HANDLED : INP_FAILED;
}

/* The drain thread may take a second to see a stop from above, and these events cannot wait. */
static void look_for_stop(const inp_request *request) {
    inp_control_event event = request->event;
    inp_session *session = controller.state.session;
    if ((event == INP_EVENT_ATTACH || event == INP_EVENT_DETACH) &&
        inp_rule_inputs_of(&controller.state, request).status == INP_ON &&
        inp_session_was_stopped_from_above(session))
        inp_session_halt(session);
}

typedef struct handling {
    inp_request *request;
    uint64_t timeout;
    inp_event_result result;
} handling;

static void handle(void *data) {
    handling *self = data;
    inp_request *request = self->request;
    int host_errno = errno, host_cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_cancel_state);
    if (lock(self->timeout)) {
        look_for_stop(request);
        self->result = decide_and_act(request);
        if (request->is_overtaken) self->result = decide_and_act(request);
        unlock();
    } else {
        inp_fail(request->error, INPROF_BAD_STATE, "inprof is busy with another call");
    }
    pthread_setcancelstate(host_cancel_state, NULL);
    errno = host_errno;
}

static inp_event_result handle_within(inp_request *request, uint64_t timeout) {
    handling work = {request, timeout, INP_SKIPPED};
    inp_call_on_spare_stack(handle, &work);
    return work.result;
}

inp_event_result inp_controller_handle(inp_request *request) {
    return handle_within(request, inp_timeouts_of(request->event).for_lock);
}

inp_event_result inp_controller_try(inp_request *request) {
    return handle_within(request, 0);
}

static void unpark(void *unused) {
    (void)unused;
    int host_errno = errno;
    controller.unparks_due++;
    if (lock(0)) unlock();
    errno = host_errno;
}

void inp_controller_unpark(void) {
    inp_call_on_spare_stack(unpark, NULL);
}

/* ---- Forks ---- */

static void before_fork(void) {
    int host_errno = errno;
    fork_holds_gate = inp_fork_event(&controller.state) != INP_EVENT_FORK_TO_EXEC &&
                      !holds_lock() &&
                      inp_wait_until(try_fork_gate, NULL, LONGEST_WAIT_AT_FORK_GATE);
    inp_fork_prepare(&controller.state);
    errno = host_errno;
}

static void after_fork_in_parent(void) {
    inp_fork_resume_parent();
    if (fork_holds_gate) controller.fork_gate = false;
}

/* Whoever held the lock does not exist in the child. */
static void after_fork_in_child(void) {
    int host_errno = errno;
    pthread_mutex_init(&controller.lock, NULL);
    controller.fork_gate = false;
    controller.holder = controller.timed_waiters = controller.unparks_due = 0;
    inp_fork_reset_child(&controller.state);
    inp_controller_handle(&(inp_request){.event = inp_fork_event(&controller.state)});
    inp_fork_resume_child();
    errno = host_errno;
}

void inp_controller_set_up(inp_event_sources sources) {
    controller.state.sources = sources;
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* ---- Queries ---- */

typedef struct inspection {
    void (*look)(const inp_control_state *state, void *context);
    void *context;
} inspection;

static void inspect(void *data) {
    const inspection *self = data;
    if (!lock(INP_FOREVER)) return;
    self->look(&controller.state, self->context);
    unlock();
}

void inp_controller_inspect(void (*look)(const inp_control_state *state, void *context),
                            void *context) {
    inp_call_on_spare_stack(inspect, &(inspection){look, context});
}

typedef struct prediction {
    const inp_request *request;
    inp_decision decision;
} prediction;

static void predict(const inp_control_state *state, void *data) {
    (void)state;
    prediction *self = data;
    self->decision = decide(self->request);
}

inp_decision inp_controller_predict(const inp_request *request) {
    prediction work = {request, {{INP_DO_NOTHING}}};
    inp_controller_inspect(predict, &work);
    return work.decision;
}

void inp_controller_keep_push_counters(const inp_push_counters *counters) {
    if (!lock(LONGEST_YIELD)) return;
    controller.state.last.has_pushed = true;
    controller.state.last.push_counters = *counters;
    unlock();
}

inp_status inp_controller_status(void) {
    return controller.state.status;
}

bool inp_controller_stands_by(void) {
    return controller.state.standby.is_on;
}

int inp_controller_signal(void) {
    return controller.state.signal;
}

const inprof_runtime *inp_controller_runtime(void) {
    return controller.state.runtime;
}

void inp_controller_set_runtime(const inprof_runtime *runtime) {
    controller.state.runtime = runtime;
}
