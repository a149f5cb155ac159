/* Ways of calling inprof.tag and inprof.tag_process that would tag nothing. */
#include "binding.h"

#include <opcode.h>

#include "layout.h"

/* These are bytes of bytecode. A call's include its caches. */
enum { CODE_UNIT = 2, LONGEST_CALL = 64 };

/* It stays zero on a version that is not known, and then nothing warns. */
static inp_layout layout;

void inp_tag_misuse_prepare(void) {
#ifdef Py_GIL_DISABLED
    inp_layout_for(PY_MINOR_VERSION, true, &layout);
#else
    inp_layout_for(PY_MINOR_VERSION, false, &layout);
#endif
}

bool inp_check_not_function(const PyTypeObject *kind, PyObject *mapping) {
    bool is_decorated = PyCallable_Check(mapping) || Py_IS_TYPE(mapping, &PyClassMethod_Type);
    if (!is_decorated || PyObject_HasAttrString(mapping, "items")) return true;
    PyErr_Format(PyExc_TypeError,
                 "tags must be a mapping or keywords, not %s: to decorate, write @%s(key=value)",
                 Py_TYPE(mapping)->tp_name, kind->tp_name);
    return false;
}

/* To ask for a frame object would slow every block down. */
uintptr_t inp_current_instruction(void) {
#if PY_VERSION_HEX < 0x030d0000
    const char *frame = (const char *)PyThreadState_Get()->cframe->current_frame;
#else
    const char *frame = (const char *)PyThreadState_Get()->current_frame;
#endif
    uintptr_t instruction = 0;
    if (frame && layout.frame_instruction)
        memcpy(&instruction, frame + layout.frame_instruction, sizeof instruction);
    return instruction;
}

/* In 3.11 a PRECALL may make the call itself, and skip its CALL. */
static bool is_rest_of_call(unsigned char opcode) {
    return opcode == CACHE || (PY_VERSION_HEX < 0x030c0000 && opcode == CALL);
}

static bool pops_result_of(const unsigned char *bytecode, size_t call, size_t pop) {
    size_t next = call + CODE_UNIT;
    while (next < pop && is_rest_of_call(bytecode[next]))
        next += CODE_UNIT;
    return next == pop && bytecode[pop] == POP_TOP;
}

/* A program may prepare tags that it never needs. So this asks whether the very next instruction
 * after the call is throwing its value away. */
static bool is_being_discarded(uintptr_t made_by) {
    uintptr_t distance = inp_current_instruction() - made_by;
    PyFrameObject *frame = distance <= LONGEST_CALL ? PyEval_GetFrame() : NULL;
    if (!frame) return false;
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *bytecode = PyCode_GetCode(code);
    int at = PyFrame_GetLasti(frame);
    bool is_discarded = bytecode && at >= (int)distance && at < PyBytes_GET_SIZE(bytecode) &&
                        pops_result_of((const unsigned char *)PyBytes_AS_STRING(bytecode),
                                       (size_t)at - distance, (size_t)at);
    Py_XDECREF(bytecode);
    Py_DECREF(code);
    return is_discarded;
}

void inp_warn_if_discarded(const PyTypeObject *kind, uintptr_t made_by) {
    if (PyErr_Occurred()) return;
    if (is_being_discarded(made_by))
        PyErr_WarnFormat(PyExc_RuntimeWarning, 1,
                         "%s(...) alone tags nothing: put `with` before it, or call its open()",
                         kind->tp_name);
    if (PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
}
