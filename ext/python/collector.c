/* Tells the walker which thread is collecting garbage, and which of its frames set that off. */
#include "binding.h"

#include "capture/interpreter.h"

/* It is no built-in function, since calling one fails at the recursion limit. */
typedef struct callback {
    PyObject_HEAD
    vectorcallfunc vectorcall;
} callback;

static PyTypeObject callback_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                     .tp_name = "inprof._CollectionMarker",
                                     .tp_basicsize = sizeof(callback),
                                     .tp_call = PyVectorcall_Call,
                                     .tp_vectorcall_offset = offsetof(callback, vectorcall),
                                     .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL};

static PyObject *note_phase(PyObject *self, PyObject *const *arguments, size_t count,
                            PyObject *names) {
    (void)self;
    (void)names;
    inp_python.collector = 0;
    if (PyVectorcall_NARGS(count) > 0 && PyUnicode_Check(arguments[0]) &&
        PyUnicode_CompareWithASCIIString(arguments[0], "start") == 0) {
        uintptr_t state = (uintptr_t)PyThreadState_Get();
        const inp_layout *layout = &inp_python.layout;
        inp_python.collector_frame =
            layout->thread_cframe
                ? inp_word_at(inp_word_at(state, layout->thread_cframe), layout->cframe_frame)
                : inp_word_at(state, layout->thread_frame);
        inp_python.collector = state;
    }
    Py_RETURN_NONE;
}

static bool update(PyObject *callbacks, bool is_wanted) {
    static callback *marker;
    if (!marker) {
        marker = PyType_Ready(&callback_type) == 0 ? PyObject_New(callback, &callback_type) : NULL;
        if (!marker) return false;
        marker->vectorcall = note_phase;
    }
    Py_ssize_t at = PySequence_Index(callbacks, (PyObject *)marker);
    PyErr_Clear();
    if (is_wanted) return at >= 0 || PyList_Append(callbacks, (PyObject *)marker) == 0;
    inp_python.collector = 0;
    return at < 0 || PySequence_DelItem(callbacks, at) == 0;
}

bool inp_collector_follow(bool is_wanted) {
    static PyObject *callbacks;
    if (!callbacks && !is_wanted) return true;
    if (!callbacks) {
        PyObject *module = PyImport_ImportModule("gc");
        callbacks = module ? PyObject_GetAttrString(module, "callbacks") : NULL;
        Py_XDECREF(module);
    }
    return callbacks && update(callbacks, is_wanted);
}
