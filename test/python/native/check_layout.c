/* Holds ext/python/offsets.h against an interpreter's own headers, and prints each difference. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <stddef.h>

#include <internal/pycore_context.h>
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_runtime.h>
#if PY_VERSION_HEX >= 0x030e0000
#include <internal/pycore_interpframe_structs.h>
#endif

#include "attach/pep768_layout.h"
#include "layout.h"
#include "vm/cpython.h"

#define AFTER_HEAD(type, field) (offsetof(type, field) - sizeof(PyObject))
_Static_assert(AFTER_HEAD(PyCFunctionObject, m_ml) == offsetof(inp_function_body, definition) &&
                   AFTER_HEAD(PyCFunctionObject, m_module) == offsetof(inp_function_body, module) &&
                   AFTER_HEAD(PyCFunctionObject, vectorcall) ==
                       offsetof(inp_function_body, vectorcall) &&
                   AFTER_HEAD(PyModuleDef, m_name) == INP_HEAD_TO_MODULE_NAME &&
                   offsetof(PyTypeObject, tp_dealloc) - offsetof(PyTypeObject, tp_name) ==
                       INP_NAME_TO_DEALLOC &&
                   METH_NOARGS == 4 && METH_O == 8 && Py_file_input == 257 &&
                   PYMEM_DOMAIN_MEM == 1 && PYMEM_DOMAIN_OBJ == 2,
               "vm/cpython.h");

static inp_layout unchecked;

static void expect(const char *name, uint16_t *listed, size_t real) {
    if (*listed != real) printf("%s is %zu, not %u\n", name, real, *listed);
    *listed = 0;
}

#define EXPECT(name, value) expect(#name, &unchecked.name, value)
#define FIELD(name, type, field) EXPECT(name, offsetof(type, field))
#define DEBUG(name, field) FIELD(debug_##name, _Py_DebugOffsets, field)

static void check_thread(void) {
#if PY_VERSION_HEX < 0x030d0000
    FIELD(thread_cframe, PyThreadState, cframe);
    FIELD(thread_root_cframe, PyThreadState, root_cframe);
    FIELD(cframe_frame, _PyCFrame, current_frame);
    FIELD(cframe_previous, _PyCFrame, previous);
#else
    FIELD(thread_frame, PyThreadState, current_frame);
#endif
#if PY_VERSION_HEX >= 0x030f0000
    FIELD(thread_base_frame, PyThreadState, base_frame);
#endif
#if PY_VERSION_HEX >= 0x030d0000
    FIELD(thread_attachment, PyThreadState, state);
#endif
#if PY_VERSION_HEX >= 0x030e0000
    FIELD(thread_executor, PyThreadState, current_executor);
#endif
    FIELD(thread_exc_info, PyThreadState, exc_info);
    FIELD(thread_context, PyThreadState, context);
    FIELD(thread_chunk, PyThreadState, datastack_chunk);
    FIELD(thread_top, PyThreadState, datastack_top);
    FIELD(thread_next, PyThreadState, next);
    FIELD(thread_native_id, PyThreadState, native_thread_id);
    FIELD(generator_frame, PyGenObject, gi_iframe);
    _Static_assert(offsetof(PyGenObject, gi_iframe) == offsetof(PyCoroObject, cr_iframe), "alike");
    FIELD(exc_info_previous, _PyErr_StackItem, previous_item);
    EXPECT(exc_info_to_frame,
           offsetof(PyGenObject, gi_iframe) - offsetof(PyGenObject, gi_exc_state));
    FIELD(chunk_size, _PyStackChunk, size);
    FIELD(chunk_top, _PyStackChunk, top);
    FIELD(chunk_data, _PyStackChunk, data);
}

static void check_frame(void) {
#if PY_VERSION_HEX < 0x030d0000
    FIELD(frame_code, _PyInterpreterFrame, f_code);
    FIELD(frame_instruction, _PyInterpreterFrame, prev_instr);
#else
    FIELD(frame_code, _PyInterpreterFrame, f_executable);
    FIELD(frame_instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_VERSION_HEX < 0x030c0000
    FIELD(frame_is_entry, _PyInterpreterFrame, is_entry);
    FIELD(frame_function, _PyInterpreterFrame, f_func);
#else
    FIELD(frame_function, _PyInterpreterFrame, f_funcobj);
#endif
#ifdef Py_GIL_DISABLED
    FIELD(frame_copy_index, _PyInterpreterFrame, tlbc_index);
#endif
    FIELD(frame_previous, _PyInterpreterFrame, previous);
    FIELD(frame_globals, _PyInterpreterFrame, f_globals);
    FIELD(frame_owner, _PyInterpreterFrame, owner);
    FIELD(frame_locals, _PyInterpreterFrame, localsplus);
}

static void check_code(void) {
    FIELD(code_first_line, PyCodeObject, co_firstlineno);
    FIELD(code_file, PyCodeObject, co_filename);
    FIELD(code_name, PyCodeObject, co_qualname);
    FIELD(code_lines, PyCodeObject, co_linetable);
    FIELD(code_constants, PyCodeObject, co_consts);
    FIELD(code_variables, PyCodeObject, co_localsplusnames);
    FIELD(code_first_traceable, PyCodeObject, _co_firsttraceable);
    FIELD(code_local_count, PyCodeObject, co_nlocalsplus);
    FIELD(code_stack_size, PyCodeObject, co_stacksize);
    FIELD(code_instructions, PyCodeObject, co_code_adaptive);
#ifdef Py_GIL_DISABLED
    FIELD(code_copies, PyCodeObject, co_tlbc);
    FIELD(copies_entries, _PyCodeArray, entries);
#endif
}

static unsigned first_bit_of_kind(void) {
    PyASCIIObject text = {0};
    text.state.kind = 1;
    uint32_t bits;
    memcpy(&bits, &text.state, sizeof bits);
    return (unsigned)__builtin_ctz(bits);
}

static void check_objects(void) {
    FIELD(object_type, PyObject, ob_type);
    FIELD(object_size, PyVarObject, ob_size);
    FIELD(type_name, PyTypeObject, tp_name);
    FIELD(function_code, PyFunctionObject, func_code);
    FIELD(function_name, PyFunctionObject, func_qualname);
    FIELD(function_module, PyFunctionObject, func_module);
    FIELD(tuple_items, PyTupleObject, ob_item);
    FIELD(bytes_data, PyBytesObject, ob_sval);
    FIELD(text_length, PyASCIIObject, length);
    FIELD(text_state, PyASCIIObject, state);
    EXPECT(text_kind_bit, first_bit_of_kind());
    EXPECT(text_ascii_data, sizeof(PyASCIIObject));
    EXPECT(text_other_data, sizeof(PyCompactUnicodeObject));
    FIELD(dict_keys, PyDictObject, ma_keys);
    FIELD(keys_index_size, PyDictKeysObject, dk_log2_index_bytes);
    FIELD(keys_kind, PyDictKeysObject, dk_kind);
    FIELD(keys_count, PyDictKeysObject, dk_nentries);
    FIELD(keys_index, PyDictKeysObject, dk_indices);
    FIELD(context_variables, PyContext, ctx_vars);
    FIELD(hamt_root, PyHamtObject, h_root);
    EXPECT(hamt_array_children, sizeof(PyObject));
#if PY_VERSION_HEX >= 0x030c0000
    FIELD(hamt_bitmap, PyHamtNode_Bitmap, b_bitmap);
#else
    EXPECT(hamt_bitmap, sizeof(PyVarObject));
#endif
}

static void check_debug_offsets(void) {
#if PY_VERSION_HEX >= 0x030d0000
    DEBUG(thread_frame, thread_state.current_frame);
    DEBUG(thread_chunk, thread_state.datastack_chunk);
    DEBUG(frame_previous, interpreter_frame.previous);
    DEBUG(frame_code, interpreter_frame.executable);
    DEBUG(frame_instruction, interpreter_frame.instr_ptr);
    DEBUG(frame_owner, interpreter_frame.owner);
    DEBUG(frame_locals, interpreter_frame.localsplus);
    DEBUG(code_instructions, code_object.co_code_adaptive);
#endif
}

static void check_remote_layout(void) {
#if PY_VERSION_HEX >= 0x030e0000
    const inp_pep768_layout real = {PY_MINOR_VERSION,
                                    offsetof(_Py_DebugOffsets, runtime_state.interpreters_head),
                                    offsetof(_Py_DebugOffsets, interpreter_state.next),
                                    offsetof(_Py_DebugOffsets, interpreter_state.threads_main),
                                    offsetof(_Py_DebugOffsets, debugger_support)};
    if (memcmp(&real, &inp_pep768_layouts[PY_MINOR_VERSION - 14], sizeof real) != 0)
        printf("the remote layout is %u, %u, %u, %u\n", real.interpreters, real.next_interpreter,
               real.main_thread, real.debugger);
#endif
}

int main(void) {
#ifdef Py_GIL_DISABLED
    const bool free_threaded = true;
#else
    const bool free_threaded = false;
#endif
    if (!inp_layout_for(PY_MINOR_VERSION, free_threaded, &unchecked)) return 1;
    check_thread();
    check_frame();
    check_code();
    check_objects();
    check_debug_offsets();
    check_remote_layout();
#define EXPECT_ABSENT(name, ...) EXPECT(name, 0);
    INP_PYTHON_OFFSETS(EXPECT_ABSENT)
    return 0;
}
