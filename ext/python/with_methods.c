/* A method for `with`, which binds both of its methods at every block. An ordinary bound method is
 * tracked by the collector, and making two costs a tenth of a whole tag block. These are not, so
 * they must only be bound to objects that refer to no others. */
#include "binding.h"

typedef struct method {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *(*call)(PyObject *self);
    PyTypeObject *owner;
    PyObject *self; /* NULL until it is bound */
} method;

static PyTypeObject unbound_type, bound_type;

static PyObject *call_method(PyObject *object, PyObject *const *arguments, size_t count,
                             PyObject *names) {
    (void)names;
    const method *called = (method *)object;
    PyObject *self = called->self ? called->self : PyVectorcall_NARGS(count) ? arguments[0] : NULL;
    if (self && Py_IS_TYPE(self, called->owner)) return called->call(self);
    return PyErr_Format(PyExc_TypeError, "this is a method of %s", called->owner->tp_name);
}

static PyObject *new_method(PyTypeObject *owner, PyObject *(*call)(PyObject *), PyObject *self) {
    method *made = PyObject_New(method, self ? &bound_type : &unbound_type);
    if (!made) return NULL;
    made->vectorcall = call_method;
    made->call = call;
    made->owner = owner;
    made->self = Py_XNewRef(self);
    return (PyObject *)made;
}

static PyObject *bind_method(PyObject *object, PyObject *self, PyObject *type) {
    (void)type;
    const method *unbound = (method *)object;
    return self ? new_method(unbound->owner, unbound->call, self) : Py_NewRef(object);
}

static void method_dealloc(PyObject *object) {
    Py_XDECREF(((method *)object)->self);
    PyObject_Free(object);
}

#define METHOD_TYPE(flags)                                                                         \
    .ob_base = {PyObject_HEAD_INIT(NULL) 0}, .tp_name = "inprof._Method",                          \
    .tp_basicsize = sizeof(method), .tp_dealloc = method_dealloc, .tp_call = PyVectorcall_Call,    \
    .tp_vectorcall_offset = offsetof(method, vectorcall),                                          \
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | (flags)

static PyTypeObject unbound_type = {METHOD_TYPE(Py_TPFLAGS_METHOD_DESCRIPTOR),
                                    .tp_descr_get = bind_method};
static PyTypeObject bound_type = {METHOD_TYPE(0)};

bool inp_light_method_add(PyTypeObject *owner, const char *name,
                          PyObject *(*call)(PyObject *self)) {
    bool added = PyType_Ready(&unbound_type) == 0 && PyType_Ready(&bound_type) == 0 &&
                 inp_dict_put(owner->tp_dict, name, new_method(owner, call, NULL));
    PyType_Modified(owner);
    return added;
}
