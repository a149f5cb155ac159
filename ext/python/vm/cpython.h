/* The part of CPython's interface that this folder uses. It is the same from 3.11 to 3.15, with the
 * GIL or without, so one build serves a frozen program of any of them. What differs is read through
 * the table of offsets. test/python/native/check_layout.c holds this against the real headers. */
#ifndef INP_PYTHON_VM_CPYTHON_H
#define INP_PYTHON_VM_CPYTHON_H

#include <stddef.h>
#include <sys/types.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-redundant-declaration)
typedef struct _object PyObject;
typedef struct _typeobject PyTypeObject;
typedef struct _ts PyThreadState;
typedef struct _is PyInterpreterState;
typedef struct _frame PyFrameObject;
typedef struct PyCodeObject PyCodeObject;
typedef struct PyModuleDef PyModuleDef;

#ifndef Py_PYTHON_H
typedef struct PyMethodDef {
    const char *ml_name;
    PyObject *(*ml_meth)(PyObject *self, PyObject *argument);
    int ml_flags;
    const char *ml_doc;
} PyMethodDef;

typedef struct PyMemAllocatorEx {
    void *ctx;
    void *(*malloc)(void *context, size_t size);
    void *(*calloc)(void *context, size_t count, size_t size);
    void *(*realloc)(void *context, void *block, size_t size);
    void (*free)(void *context, void *block);
} PyMemAllocatorEx;

typedef struct PyObjectArenaAllocator {
    void *ctx;
    void *(*alloc)(void *context, size_t size);
    void (*free)(void *context, void *block, size_t size);
} PyObjectArenaAllocator;

typedef enum PyMemAllocatorDomain { PYMEM_DOMAIN_MEM = 1, PYMEM_DOMAIN_OBJ } PyMemAllocatorDomain;
typedef enum PyGILState_STATE { PyGILState_LOCKED, PyGILState_UNLOCKED } PyGILState_STATE;
enum { METH_NOARGS = 4, METH_O = 8, Py_file_input = 257 };
#define Py_None (&_Py_NoneStruct)
#define Py_True ((PyObject *)&_Py_TrueStruct)
#endif

#pragma GCC visibility push(default)
extern const unsigned long Py_Version;
extern PyObject _Py_NoneStruct, *PyExc_AttributeError, *PyExc_Exception, *PyExc_ImportError;
extern struct _longobject _Py_TrueStruct;
extern PyTypeObject PyCFunction_Type, PyCode_Type, PyContext_Type, PyContextVar_Type,
    PyFunction_Type, PyLong_Type, PyModule_Type, PyUnicode_Type;

/* It begins with _Py_DebugOffsets, from 3.13. */
extern const char inp_python_runtime[] __asm__("_PyRuntime");

/* Each version has one of these. */
__attribute__((weak)) int inp_python_is_finalizing(void) __asm__("Py_IsFinalizing");
__attribute__((weak)) int inp_python_is_finalizing_before_3_13(void) __asm__("_Py_IsFinalizing");

/* The parentheses keep the real headers' macros away. */
// clang-format off
const char *(Py_GetVersion)(void);
int (Py_AddPendingCall)(int (*call)(void *), void *argument);
void (Py_IncRef)(PyObject *object);
void (Py_DecRef)(PyObject *object);
PyObject *(Py_BuildValue)(const char *format, ...);
PyObject *(Py_CompileString)(const char *source, const char *file, int start);
PyObject *(PyBytes_FromString)(const char *text);
int (PyCallable_Check)(PyObject *object);
PyObject *(PyCMethod_New)(PyMethodDef *definition, PyObject *self, PyObject *module, PyTypeObject *owner);
int (PyDict_DelItem)(PyObject *dict, PyObject *key);
PyObject *(PyDict_GetItem)(PyObject *dict, PyObject *key);
PyObject *(PyDict_GetItemString)(PyObject *dict, const char *key);
int (PyDict_SetItem)(PyObject *dict, PyObject *key, PyObject *value);
void (PyErr_Clear)(void);
int (PyErr_ExceptionMatches)(PyObject *type);
void (PyErr_Fetch)(PyObject **type, PyObject **value, PyObject **traceback);
PyObject *(PyErr_NoMemory)(void);
PyObject *(PyErr_Occurred)(void);
void (PyErr_Restore)(PyObject *type, PyObject *value, PyObject *traceback);
PyObject *(PyEval_EvalCode)(PyObject *code, PyObject *globals, PyObject *locals);
PyObject *(PyEval_GetBuiltins)(void);
PyFrameObject *(PyEval_GetFrame)(void);
PyObject *(PyEval_GetGlobals)(void);
void (PyEval_RestoreThread)(PyThreadState *state);
PyThreadState *(PyEval_SaveThread)(void);
double (PyFloat_AsDouble)(PyObject *number);
PyCodeObject *(PyFrame_GetCode)(PyFrameObject *frame);
PyObject *(PyFunction_GetModule)(PyObject *function);
PyGILState_STATE (PyGILState_Ensure)(void);
PyThreadState *(PyGILState_GetThisThreadState)(void);
void (PyGILState_Release)(PyGILState_STATE state);
PyObject *(PyImport_GetModuleDict)(void);
PyObject *(PyImport_ImportModule)(const char *name);
PyInterpreterState *(PyInterpreterState_Get)(void);
PyInterpreterState *(PyInterpreterState_Main)(void);
PyThreadState *(PyInterpreterState_ThreadHead)(PyInterpreterState *interpreter);
int (PyList_Append)(PyObject *list, PyObject *item);
PyObject *(PyList_GetItem)(PyObject *list, ssize_t index);
ssize_t (PyList_Size)(PyObject *list);
long (PyLong_AsLongAndOverflow)(PyObject *number, int *overflow);
void (PyMem_GetAllocator)(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator);
void (PyMem_SetAllocator)(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator);
PyModuleDef *(PyModule_GetDef)(PyObject *module);
PyObject *(PyObject_CallNoArgs)(PyObject *callable);
void (PyObject_GetArenaAllocator)(PyObjectArenaAllocator *allocator);
PyObject *(PyObject_GetAttrString)(PyObject *object, const char *name);
void (PyObject_SetArenaAllocator)(PyObjectArenaAllocator *allocator);
PyObject *(PyObject_Vectorcall)(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *names);
int (PySequence_DelItem)(PyObject *sequence, ssize_t index);
PyObject *(PySys_GetObject)(const char *name);
unsigned long (PyThread_get_thread_native_id)(void);
void (PyThreadState_EnterTracing)(PyThreadState *state);
PyThreadState *(PyThreadState_Get)(void);
PyInterpreterState *(PyThreadState_GetInterpreter)(PyThreadState *state);
void (PyThreadState_LeaveTracing)(PyThreadState *state);
ssize_t (PyTuple_Size)(PyObject *tuple);
int (PyType_IsSubtype)(PyTypeObject *type, PyTypeObject *base);
const char *(PyUnicode_AsUTF8AndSize)(PyObject *text, ssize_t *size);
int (PyUnicode_CompareWithASCIIString)(PyObject *text, const char *other);
PyObject *(PyUnicode_InternFromString)(const char *text);
// clang-format on
#pragma GCC visibility pop
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-redundant-declaration)

/* This is CPython's vectorcall convention. */
typedef PyObject *inp_vectorcall(PyObject *callable, PyObject *const *arguments, size_t count,
                                 PyObject *names);

/* These fields follow the head of a built-in function. */
typedef struct inp_function_body {
    PyMethodDef *definition;
    PyObject *self, *module, *weak_references;
    inp_vectorcall *vectorcall;
} inp_function_body;

/* These are the bytes from a type's name to its destructor, and from the end of the head of a
 * module's definition to its name. */
enum { INP_NAME_TO_DEALLOC = 24, INP_HEAD_TO_MODULE_NAME = 24 };

#endif
