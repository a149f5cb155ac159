/* Compiles and runs the programs with which inprof examines the interpreter. */
#include "vm/internal.h"

static PyObject *compile(const inp_program *program) {
    return Py_CompileString(program->source, "<inprof>", Py_file_input);
}

bool inp_vm_compile_programs(void) {
    bool hides_jit = Py_Version >> 16 == 0x030d;
    if (!inp_is_main_interpreter()) return true;
    return (inp_self_check_program.code = compile(&inp_self_check_program)) &&
           (!hides_jit || (inp_jit_program.code = compile(&inp_jit_program)));
}

bool inp_program_run(inp_program *program, PyObject *globals) {
    if (!globals) return false;
    PyObject *code = inp_is_main_interpreter() ? program->code : NULL;
    if (code)
        program->code = NULL;
    else
        code = compile(program);
    PyObject *result = code ? PyEval_EvalCode(code, globals, globals) : NULL;
    Py_DecRef(result);
    Py_DecRef(code);
    Py_DecRef(globals);
    return result != NULL;
}
