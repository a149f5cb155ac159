/* Tells the walker which thread is collecting garbage, and which of its frames set that off. */
#include "vm/internal.h"

static PyObject *note_phase(PyObject *self, PyObject *const *arguments, size_t count,
                            PyObject *names) {
    (void)self;
    (void)names;
    inp_python.collector = 0;
    if (inp_argument_count(count) > 0 && inp_is_a(arguments[0], &PyUnicode_Type) &&
        PyUnicode_CompareWithASCIIString(arguments[0], "start") == 0) {
        uintptr_t state = (uintptr_t)PyThreadState_Get();
        const inp_layout *layout = &inp_python.layout;
        inp_python.collector_frame =
            layout->thread_cframe
                ? inp_word_at(inp_word_at(state, layout->thread_cframe), layout->cframe_frame)
                : inp_word_at(state, layout->thread_frame);
        inp_python.collector = state;
    }
    return inp_keep(Py_None);
}

static PyObject *callbacks, *marker;

bool inp_collector_prepare(void) {
    static PyMethodDef definition = {.ml_name = "inprof_mark_collection", .ml_flags = METH_O};
    if (marker) return true;
    callbacks = inp_vm_attribute("gc", "callbacks");
    marker = callbacks ? PyCMethod_New(&definition, NULL, NULL, NULL) : NULL;
    if (!marker) return false;
    /* The usual way in would fail at the recursion limit. */
    definition.ml_flags = 0;
    inp_body_of(marker)->vectorcall = note_phase;
    return true;
}

bool inp_collector_follow(bool is_wanted) {
    ssize_t at = marker ? PyList_Size(callbacks) - 1 : -1;
    while (at >= 0 && PyList_GetItem(callbacks, at) != marker)
        at--;
    if (is_wanted) return !marker || at >= 0 || PyList_Append(callbacks, marker) == 0;
    inp_python.collector = 0;
    return at < 0 || PySequence_DelItem(callbacks, at) == 0;
}
