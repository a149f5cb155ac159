/* libinprof-frozen.so: samples a CPython of any supported version that has no inprof to import, and
 * perhaps little of its standard library. It has no tags, since no code there can set any. */
#include "frozen.h"

#include <stdio.h>

#include "vm/internal.h"

/* As inprof/_threads.py does, less what only a late start needs. */
static const char program[] = "import atexit, sys\n"
                              "atexit.register(before_exit)\n"
                              "def follow_names(followed=[]):\n"
                              "    thread = getattr(sys.modules.get('threading'), 'Thread', None)\n"
                              "    if thread and not followed:\n"
                              "        followed.append(thread._set_native_id)\n"
                              "        def on_start(self):\n"
                              "            followed[0](self)\n"
                              "            name_thread(getattr(self, '_name', None))\n"
                              "        thread._set_native_id = on_start\n"
                              "name_thread('MainThread')\n"
                              "keep_hook(follow_names)\n";

static PyObject *name_thread(PyObject *self, PyObject *name) {
    (void)self;
    ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(name, &size);
    if (text) inprof_thread_name(0, (inprof_text){text, (size_t)size});
    PyErr_Clear();
    return inp_keep(Py_None);
}

static PyObject *keep_hook(PyObject *self, PyObject *hook) {
    (void)self;
    inp_vm.before_thread = inp_keep(hook);
    return inp_keep(Py_None);
}

static PyObject *before_exit(PyObject *self, PyObject *unused) {
    (void)self;
    (void)unused;
    inprof_before_teardown();
    return inp_vm_follow_mode() ? inp_keep(Py_None) : NULL;
}

static bool run_program(void) {
    static PyMethodDef functions[] = {{"name_thread", name_thread, METH_O, NULL},
                                      {"keep_hook", keep_hook, METH_O, NULL},
                                      {"before_exit", before_exit, METH_NOARGS, NULL}};
    return inp_program_run(
        &(inp_program){.source = program},
        Py_BuildValue("{sssOsNsNsN}", "__name__", "inprof", "__builtins__", PyEval_GetBuiltins(),
                      functions[0].ml_name, PyCMethod_New(&functions[0], NULL, NULL, NULL),
                      functions[1].ml_name, PyCMethod_New(&functions[1], NULL, NULL, NULL),
                      functions[2].ml_name, PyCMethod_New(&functions[2], NULL, NULL, NULL)));
}

static const char *begin(void) {
    static inprof_error error;
    if (!inprof_should_join()) return NULL;
    if (!inp_vm_set_up()) {
        PyErr_Clear();
        snprintf(error.message, sizeof error.message, "inprof cannot read this Python: %s",
                 *inp_vm_refusal ? inp_vm_refusal : "its check raised an exception");
        return error.message;
    }
    if (!inprof_join(&error)) return error.message;
    if (!run_program() || !inp_vm_follow_mode()) PyErr_Clear(); /* samples come all the same */
    inp_vm_update_environment();
    return NULL;
}

static int answer(inp_preload_request request) {
    if (request == INP_PRELOAD_IS_AT_WORK) return inprof_wants_threads();
    if (request != INP_PRELOAD_GIVE_WAY || !inprof_wants_threads()) return 0;
    inprof_withdraw();
    if (!inp_vm_follow_mode()) PyErr_Clear();
    return 1;
}

const inp_frozen_calls inprof_frozen_calls = {begin, answer};
