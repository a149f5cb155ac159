#include "binding.h"

#include "capture/context.h"
#include "capture/interpreter.h"
#include "spans.h"

/* A switch of context changes the tags unannounced, but the interpreter counts them all. */
static _Thread_local uint64_t known_switches;

/* The thread has been offered the trace function. */
static _Thread_local bool has_met_greenlet;

/* Returns a new reference, or NULL. `argument` may be NULL. */
static PyObject *call_greenlet(const char *function, PyObject *argument) {
    PyObject *name = PyUnicode_FromString("greenlet._greenlet");
    PyObject *module = name ? PyImport_GetModule(name) : NULL;
    PyObject *result =
        module ? PyObject_CallMethod(module, function, argument ? "(O)" : NULL, argument) : NULL;
    PyErr_Clear();
    Py_XDECREF(module);
    Py_XDECREF(name);
    return result;
}

static void end_span_of_greenlet(PyObject *origin, bool is_whole) {
    PyObject *context = PyObject_GetAttrString(origin, "gr_context");
    inprof_tags *tags;
    if (!context)
        PyErr_Clear();
    else if (inp_context_tags(NULL, context == Py_None ? 0 : (uintptr_t)context, &tags))
        inprof_span_end(tags, is_whole);
    Py_XDECREF(context);
}

static PyObject *trace_switch(PyObject *unused, PyObject *arguments);

/* The program may have put its own function in front, which calls this one. */
static void stop_tracing(void) {
    PyObject *current = call_greenlet("gettrace", NULL);
    if (current && PyCFunction_Check(current) && PyCFunction_GetFunction(current) == trace_switch) {
        Py_XDECREF(call_greenlet("settrace", Py_None));
        has_met_greenlet = false;
    }
    Py_XDECREF(current);
}

/* greenlet calls it just after a switch, with the event and the pair of origin and target. */
static PyObject *trace_switch(PyObject *unused, PyObject *arguments) {
    (void)unused;
    PyObject *event, *origin, *target;
    if (!PyArg_ParseTuple(arguments, "O(OO)", &event, &origin, &target)) return NULL;
    uint64_t switches = PyThreadState_Get()->context_ver;
    bool is_whole = switches == known_switches + 1;
    known_switches = switches;
    if (!inprof_spans_are_timed())
        stop_tracing();
    else if (inprof_span_is_due())
        end_span_of_greenlet(origin, is_whole);
    Py_RETURN_NONE;
}

/* Only a trace function learns of greenlet's switches. A thread has one, so the program's stays. */
static void start_tracing(void) {
    static PyMethodDef definition = {"inprof_trace_switch", trace_switch, METH_VARARGS, NULL};
    has_met_greenlet = true;
    PyObject *current = call_greenlet("gettrace", NULL);
    PyObject *function = current == Py_None ? PyCFunction_New(&definition, NULL) : NULL;
    if (function) Py_XDECREF(call_greenlet("settrace", function));
    PyErr_Clear();
    Py_XDECREF(function);
    Py_XDECREF(current);
}

/* Returns false if the context has changed since the last call. */
static bool end_span(void) {
    const PyThreadState *state = PyThreadState_Get();
    bool is_whole = state->context_ver == known_switches;
    known_switches = state->context_ver;
    inprof_tags *tags;
    if (inprof_span_is_due() && inp_context_tags(NULL, (uintptr_t)state->context, &tags))
        inprof_span_end(tags, is_whole);
    return is_whole;
}

void inp_end_span(void) {
    if (!inprof_spans_are_timed() || end_span()) return;
    if (inp_python.greenlet_end && !has_met_greenlet && !PyErr_Occurred()) start_tracing();
}

bool inp_end_span_if_switched(void) {
    if (!inprof_spans_are_timed() || PyThreadState_Get()->context_ver == known_switches)
        return false;
    end_span();
    return true;
}
