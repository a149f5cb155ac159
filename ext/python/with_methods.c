/* The two methods of a context manager, which `with` binds at every block. An ordinary bound method
 * is tracked by the collector, and making two costs a tenth of a whole tag block. These are not. */
#include "binding.h"

/* 3.14 runs signal handlers just after __enter__ has returned. If one raises, it drops the bound
 * __exit__ without a call. That is then the only sign that the block must be ended. */
#define MAY_SKIP_EXIT (PY_MINOR_VERSION == 14)

/* These are the bytes of bytecode from the binding of __exit__ to the call of __enter__. */
enum { BINDING_TO_ENTER = 8 };

typedef struct method {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *(*call)(PyObject *self);
    const inp_with_methods *pair;
    PyObject *self;     /* It is NULL until the method is bound. */
    uintptr_t bound_by; /* It is the instruction that bound an __exit__ which may be skipped. */
} method;

/* The interpreter calls a method of the first type without binding it, where it can. */
static PyTypeObject unbound_type, always_bound_type, bound_type;

static PyObject *call_method(PyObject *object, PyObject *const *arguments, size_t count,
                             PyObject *names) {
    (void)names;
    const method *called = (method *)object;
    PyTypeObject *owner = called->pair->type;
    PyObject *self = called->self ? called->self : PyVectorcall_NARGS(count) ? arguments[0] : NULL;
    if (self && PyObject_TypeCheck(self, owner)) return called->call(self);
    return PyErr_Format(PyExc_TypeError, "this is a method of %s", owner->tp_name);
}

static method *new_method(PyTypeObject *type, const inp_with_methods *pair,
                          PyObject *(*call)(PyObject *), PyObject *self) {
    method *made = PyObject_New(method, type);
    if (!made) return NULL;
    made->vectorcall = call_method;
    made->call = call;
    made->pair = pair;
    made->self = Py_XNewRef(self);
    made->bound_by = 0;
    return made;
}

static PyObject *bind_method(PyObject *object, PyObject *self, PyObject *type) {
    (void)type;
    if (!self) return Py_NewRef(object);
    const method *unbound = (method *)object;
    method *bound = new_method(&bound_type, unbound->pair, unbound->call, self);
    if (MAY_SKIP_EXIT && bound && Py_IS_TYPE(object, &always_bound_type) &&
        PyObject_TypeCheck(self, unbound->pair->type))
        bound->bound_by = inp_current_instruction();
    return (PyObject *)bound;
}

static bool is_skipped(const method *self) {
    return MAY_SKIP_EXIT && self->bound_by && PyErr_Occurred() &&
           inp_current_instruction() == self->bound_by + BINDING_TO_ENTER;
}

static void undo_enter(const method *self) {
    if (self->pair->undo_enter) {
        self->pair->undo_enter(self->self);
        return;
    }
    inp_saved_error error = inp_save_error();
    Py_XDECREF(self->pair->leave(self->self));
    inp_restore_error(error);
}

static void method_dealloc(PyObject *object) {
    method *self = (method *)object;
    if (is_skipped(self)) undo_enter(self);
    Py_XDECREF(self->self);
    PyObject_Free(object);
}

#define METHOD_TYPE(flags)                                                                         \
    .ob_base = {PyObject_HEAD_INIT(NULL) 0}, .tp_name = "inprof._Method",                          \
    .tp_basicsize = sizeof(method), .tp_dealloc = method_dealloc, .tp_call = PyVectorcall_Call,    \
    .tp_vectorcall_offset = offsetof(method, vectorcall),                                          \
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | (flags)

static PyTypeObject unbound_type = {METHOD_TYPE(Py_TPFLAGS_METHOD_DESCRIPTOR),
                                    .tp_descr_get = bind_method};
static PyTypeObject always_bound_type = {METHOD_TYPE(0), .tp_descr_get = bind_method};
static PyTypeObject bound_type = {METHOD_TYPE(0)};

static bool add_method(const inp_with_methods *pair, const char *name, PyTypeObject *type,
                       PyObject *(*call)(PyObject *)) {
    return PyType_Ready(type) == 0 &&
           inp_dict_put(pair->type->tp_dict, name, (PyObject *)new_method(type, pair, call, NULL));
}

bool inp_with_methods_add(const inp_with_methods *pair) {
    bool added = PyType_Ready(&bound_type) == 0 &&
                 add_method(pair, "__enter__", &unbound_type, pair->enter) &&
                 add_method(pair, "__exit__", MAY_SKIP_EXIT ? &always_bound_type : &unbound_type,
                            pair->leave);
    PyType_Modified(pair->type);
    return added;
}
