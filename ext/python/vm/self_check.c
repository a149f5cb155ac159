/* Before the first start, proves the table of offsets on the running interpreter: first with reads
 * that cannot fault, and then by walking a stack that is known. */
#include "vm/internal.h"

/* It calls `probe` through a generator and a call from C, with tags among enough other context
 * variables to fill every kind of node that is in ordinary use. */
static const char source[] = "def inner():\n"
                             "    for i in range(40): ContextVar('').set(i)\n"
                             "    with tag(known='tag') if tag else memoryview(b''):\n"
                             "        yield probe()\n"
                             "def outer():\n"
                             "    return list(inner())\n"
                             "result = Context().run(outer)\n";

inp_program inp_self_check_program = {.source = source};

static const struct {
    const char *name;
    uint32_t line;
} known_frames[] = {{"check.<module>", 7}, {"check.outer", 6}, {"check.inner", 4}};

enum { KNOWN_DEPTH = sizeof known_frames / sizeof *known_frames };

static bool has_type_named(uintptr_t object, const char *start) {
    const inp_layout *layout = &inp_python.layout;
    char name[4];
    return inprof_guarded_read(
               name, inp_follow(inp_follow(object, layout->object_type), layout->type_name),
               sizeof name) &&
           memcmp(name, start, sizeof name) == 0;
}

static bool code_checks_out(uintptr_t found, const PyCodeObject *code) {
    const inp_layout *layout = &inp_python.layout;
    return found == (uintptr_t)code &&
           inp_follow(found, layout->object_type) == (uintptr_t)&PyCode_Type &&
           has_type_named(inp_follow(found, layout->code_name), "str") &&
           has_type_named(inp_follow(found, layout->code_file), "str") &&
           has_type_named(inp_follow(found, layout->code_lines), "bytes");
}

/* The field that is wrong, of those which the walker follows without a guard, or NULL. */
static const char *first_bad_field(void) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t state = (uintptr_t)PyThreadState_Get();
    uintptr_t frame = layout->thread_cframe ? inp_follow(inp_follow(state, layout->thread_cframe),
                                                         layout->cframe_frame)
                                            : inp_follow(state, layout->thread_frame);
    if (inp_follow(frame, layout->frame_globals) != (uintptr_t)PyEval_GetGlobals())
        return "the current frame";
    if (inp_follow(state, layout->thread_exc_info) + layout->exc_info_to_frame != frame)
        return "the running generator";
    PyCodeObject *code = PyFrame_GetCode(PyEval_GetFrame());
    bool is_good = code_checks_out(inp_follow(frame, layout->frame_code) & ~(uintptr_t)3, code);
    Py_DecRef((PyObject *)code);
    if (!is_good) return "the code object";
    uintptr_t chunk = inp_follow(state, layout->thread_chunk);
    if (inp_follow(state, layout->thread_top) - chunk - 1 >= inp_follow(chunk, layout->chunk_size))
        return "the data stack";
    uintptr_t variables =
        inp_follow(inp_follow(state, layout->thread_context), layout->context_variables);
    return has_type_named(inp_follow(variables, layout->hamt_root), "hamt") ? NULL : "the context";
}

static bool text_is(inprof_text text, const char *expected) {
    return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}

static bool is_known_sample(const inprof_sample *sample, void *unused) {
    (void)unused;
    if (sample->frame_count < KNOWN_DEPTH ||
        (inp_python.tags_variable &&
         (sample->tag_count != 1 || !text_is(sample->tags[0].value, "tag"))))
        return false;
    const inprof_frame *frames = sample->frames + sample->frame_count - KNOWN_DEPTH;
    for (size_t i = 0; i < KNOWN_DEPTH; i++)
        if (!text_is(frames[i].name, known_frames[i].name) ||
            !text_is(frames[i].file, "<inprof>") || frames[i].line != known_frames[i].line)
            return false;
    return true;
}

static PyObject *probe(PyObject *self, PyObject *unused) {
    (void)self;
    (void)unused;
    if (!PyEval_GetFrame()) return PyErr_NoMemory();
    /* A signal's handler has started sampling meanwhile, so its own check has passed. */
    if (inprof_wants_threads()) return inp_keep(Py_None);
    const char *field = first_bad_field();
    if (!field && inprof_runtime_probe(is_known_sample, NULL)) return inp_keep(Py_None);
    inp_vm_refuse("its layout does not check out, at ", field ? field : "a walk of a known stack");
    return inp_keep(Py_None);
}

bool inp_self_check(void) {
    static PyMethodDef probe_definition = {"probe", probe, METH_NOARGS, NULL};
    PyObject *tag = inp_python.tags_variable ? (PyObject *)inp_python.tags_types[0] : Py_None;
    PyObject *globals =
        Py_BuildValue("{sssOsOsOsOsN}", "__name__", "check", "__builtins__", PyEval_GetBuiltins(),
                      "Context", &PyContext_Type, "ContextVar", &PyContextVar_Type, "tag", tag,
                      "probe", PyCMethod_New(&probe_definition, NULL, NULL, NULL));
    return inp_program_run(&inp_self_check_program, globals) && !*inp_vm_refusal;
}
