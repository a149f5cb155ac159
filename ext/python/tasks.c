/* Wall mode: times each suspension of a tagged task. Every event loop drives a task by sending or
 * throwing into its outermost coroutine, so those calls are hooked. When a wait ends, the chain of
 * coroutines is still as it was throughout. The hooks stay in, and cost little while they are off.
 * In any mode they also tell the sampler where a task's step, and so its span, begins and ends. */
#include "suspended.h"

#include "capture/context.h"
#include "capture/interpreter.h"
#include "mutex.h"
#include "spans.h"

#define SECOND UINT64_C(1000000000)
enum { SLOTS_PER_STEP = 8 };

static atomic_bool is_on;
static inp_suspended suspended;

/* That of the step under way. A coroutine that is driven within the same context is no task. */
static _Thread_local const PyObject *stepping_context;

static inp_mutex mutex;

static bool is_main_interpreter(void) {
    return PyInterpreterState_Get() == PyInterpreterState_Main();
}

static bool capture_task(inprof_capture *capture, void *task) {
    const inp_suspension *entry = task;
    bool whole = inp_await_chain_capture(capture, entry->coroutine);
    inprof_capture_tags(capture, entry->tags);
    return whole;
}

static void record(inp_suspension *entry, uint64_t deadline) {
    if (inp_is_suspended(entry->coroutine))
        inprof_await_record(&(inprof_await){entry->since, entry->thread_id, suspended.count,
                                            deadline, capture_task, entry});
}

/* Under the lock. Each step sees to a few slots, so that long waits are recorded as they go on. */
static void record_some(uint64_t now) {
    static size_t next;
    for (int turn = 0; turn < SLOTS_PER_STEP; turn++) {
        inp_suspension *entry = &suspended.slots[next++ % suspended.capacity];
        if (!entry->coroutine || entry->since + SECOND > now) continue;
        record(entry, 0);
        entry->since = now;
    }
}

static void end_suspension(PyObject *coroutine, bool counts) {
    inp_suspension entry;
    if (suspended.count == 0) return;
    inp_mutex_lock(&mutex);
    bool is_known = inp_suspended_take(&suspended, coroutine, &entry);
    inp_mutex_unlock(&mutex);
    if (!is_known) return;
    if (counts) record(&entry, 0);
    inprof_tags_release(entry.tags);
}

static void begin_suspension(PyObject *coroutine, const PyObject *context, int64_t thread_id) {
    inprof_tags *tags;
    if (!inp_context_tags(NULL, (uintptr_t)context, &tags) || !tags) return;
    inp_suspension entry = {coroutine, inprof_tags_retain(tags), inprof_clock(), thread_id};
    inp_mutex_lock(&mutex);
    bool is_added = is_on && inp_suspended_add(&suspended, entry);
    if (is_added) record_some(entry.since);
    inp_mutex_unlock(&mutex);
    if (!is_added) inprof_tags_release(tags);
}

typedef struct step {
    bool is_span;
    const PyThreadState *state; /* NULL unless it is a task's */
    const PyObject *outer_context;
} step;

static step begin_step(PyObject *coroutine) {
    bool is_span = inp_end_span_if_switched();
    if (!is_on || !is_main_interpreter()) return (step){.is_span = is_span};
    step self = {is_span, PyThreadState_Get(), stepping_context};
    bool is_task = self.state->context != self.outer_context;
    end_suspension(coroutine, is_task);
    if (!is_task) return (step){.is_span = is_span};
    stepping_context = self.state->context;
    return self;
}

static void end_step(step self, PyObject *coroutine, bool has_yielded) {
    if (self.is_span) inp_end_span();
    if (!self.state) return;
    stepping_context = self.outer_context;
    if (has_yielded)
        begin_suspension(coroutine, self.state->context, (int64_t)self.state->native_thread_id);
}

static sendfunc next_slot;
static PyCFunction next_send, next_close;
static PyObject *(*next_throw)(PyObject *, PyObject *const *, Py_ssize_t);
static destructor next_finalize, next_dealloc;

static PySendResult send_by_slot(PyObject *coroutine, PyObject *value, PyObject **result) {
    if (!is_on && !inprof_spans_are_timed()) return next_slot(coroutine, value, result);
    step self = begin_step(coroutine);
    PySendResult outcome = next_slot(coroutine, value, result);
    end_step(self, coroutine, outcome == PYGEN_NEXT);
    return outcome;
}

static PyObject *send_by_method(PyObject *coroutine, PyObject *value) {
    step self = begin_step(coroutine);
    PyObject *result = next_send(coroutine, value);
    end_step(self, coroutine, result != NULL);
    return result;
}

static PyObject *throw_by_method(PyObject *coroutine, PyObject *const *arguments,
                                 Py_ssize_t count) {
    step self = begin_step(coroutine);
    PyObject *result = next_throw(coroutine, arguments, count);
    end_step(self, coroutine, result != NULL);
    return result;
}

static bool may_be_known(void) {
    return suspended.count > 0 && is_main_interpreter();
}

static PyObject *close_by_method(PyObject *coroutine, PyObject *unused) {
    if (may_be_known()) end_suspension(coroutine, true);
    return next_close(coroutine, unused);
}

static void finalize(PyObject *coroutine) {
    if (may_be_known()) end_suspension(coroutine, true);
    next_finalize(coroutine);
}

/* One that has been finalized before is not again. */
static void dealloc(PyObject *coroutine) {
    if (may_be_known() && PyObject_GC_IsFinalized(coroutine)) {
        PyObject_GC_UnTrack(coroutine); /* a wait for the lock may let a collection in */
        end_suspension(coroutine, false);
        PyObject_GC_Track(coroutine);
    }
    next_dealloc(coroutine);
}

/* The parent's tasks do not run here. */
static void forget_in_child(void) {
    memset((void *)&suspended, 0, sizeof suspended);
    mutex = (inp_mutex){0};
}

/* NULL unless the method is as expected. */
static PyMethodDef *method_named(const char *name, int flags) {
    PyMethodDef *method = PyCoro_Type.tp_methods;
    while (method->ml_name && strcmp(method->ml_name, name) != 0)
        method++;
    return method->ml_name && method->ml_flags == flags ? method : NULL;
}

static void install_hooks(void) {
    PyMethodDef *send = method_named("send", METH_O), *throw = method_named("throw", METH_FASTCALL);
    PyMethodDef *close = method_named("close", METH_NOARGS);
    if (next_dealloc || !send || !throw || !close) return;
    inprof_fork_reset_add(forget_in_child);
    next_dealloc = PyCoro_Type.tp_dealloc;
    next_slot = PyCoro_Type.tp_as_async->am_send;
    next_finalize = PyCoro_Type.tp_finalize;
    next_close = close->ml_meth;
    next_send = send->ml_meth;
    next_throw =
        (PyObject * (*)(PyObject *, PyObject *const *, Py_ssize_t))(void (*)(void)) throw->ml_meth;
    PyCoro_Type.tp_dealloc = dealloc;
    PyCoro_Type.tp_as_async->am_send = send_by_slot;
    PyCoro_Type.tp_finalize = finalize;
    close->ml_meth = close_by_method;
    send->ml_meth = send_by_method;
    throw->ml_meth = INP_METHOD(throw_by_method);
}

bool inp_tasks_follow(bool is_wanted) {
    if (is_wanted || inprof_spans_are_timed()) install_hooks();
    inp_mutex_lock(&mutex);
    is_on = is_wanted && next_dealloc;
    if (!is_on) inp_suspended_clear(&suspended);
    inp_mutex_unlock(&mutex);
    return true;
}

void inp_tasks_flush(void) {
    if (!may_be_known()) return;
    uint64_t deadline = inprof_clock() + SECOND / 2;
    inp_mutex_lock(&mutex);
    for (size_t i = 0; i < suspended.capacity; i++) {
        inp_suspension *entry = &suspended.slots[i];
        if (!entry->coroutine) continue;
        record(entry, deadline);
        entry->since = inprof_clock();
    }
    inp_mutex_unlock(&mutex);
}

PyObject *inp_tasks_adopt(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *coroutine, *context;
    long long thread_id;
    if (!PyArg_ParseTuple(arguments, "OO!L", &coroutine, &PyContext_Type, &context, &thread_id))
        return NULL;
    if (is_on && inp_is_suspended(coroutine)) begin_suspension(coroutine, context, thread_id);
    Py_RETURN_NONE;
}

PyObject *inp_tasks_note_step(PyObject *module, PyObject *is_under_way) {
    (void)module;
    stepping_context = is_under_way == Py_True ? PyThreadState_Get()->context : NULL;
    Py_RETURN_NONE;
}
