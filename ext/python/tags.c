/* inprof.tag and inprof.tag_process. A task's tags are the value of one context variable, which the
 * handler reads. No state is kept in a `tag`, so one may be entered by many tasks at once. */
#include "tags.h"

#include "capture/interpreter.h"
#include "spans.h"

/* The layout of all four types. */
typedef struct holder {
    PyObject_HEAD
    inprof_tags *tags;
    bool is_for_process;
    /* It is the instruction that made a tag, until that is entered, opened or decorated with. */
    atomic_uintptr_t made_by;
} holder;

static PyTypeObject tag_type, process_tag_type, scope_type, chain_type;
static PyObject *variable;

static inprof_tags *tags_in(PyObject *object) {
    return ((holder *)object)->tags;
}

static bool is_for_process(PyObject *object) {
    return ((holder *)object)->is_for_process;
}

static void note_use(PyObject *object) {
    atomic_store_explicit(&((holder *)object)->made_by, 0, memory_order_relaxed);
}

/* Takes over the reference to `tags`. */
static PyObject *hold(PyTypeObject *type, inprof_tags *tags) {
    holder *self = PyObject_New(holder, type);
    if (!self) {
        inprof_tags_release(tags);
        return NULL;
    }
    self->tags = tags;
    self->is_for_process = type == &process_tag_type;
    bool is_tag = type == &tag_type || type == &process_tag_type;
    atomic_init(&self->made_by, is_tag ? inp_current_instruction() : 0);
    return (PyObject *)self;
}

static void holder_dealloc(PyObject *self) {
    uintptr_t made_by = ((holder *)self)->made_by;
    if (made_by) inp_warn_if_discarded(Py_TYPE(self), made_by);
    inprof_tags_release(tags_in(self));
    PyObject_Free(self);
}

inprof_tags *inp_task_tags(void) {
    PyObject *value = NULL;
    if (PyContextVar_Get(variable, NULL, &value) != 0) PyErr_Clear();
    bool is_ours = value && (Py_IS_TYPE(value, &tag_type) || Py_IS_TYPE(value, &chain_type));
    inprof_tags *tags = is_ours ? tags_in(value) : NULL;
    Py_XDECREF(value);
    return tags;
}

/* 3.11 collects in the middle of changing a context. If that finalizes a generator which is inside
 * a block, its exit frees the variables that are being copied. */
static bool pause_collector(void) {
    return PY_VERSION_HEX < 0x030c0000 && PyGC_Disable();
}

static PyObject *set_for_token(PyObject *value) {
    inp_end_span();
    bool is_paused = pause_collector();
    PyObject *token = PyContextVar_Set(variable, value);
    if (is_paused) PyGC_Enable();
    return token;
}

static bool set_variable(PyObject *value) {
    PyObject *token = set_for_token(value);
    Py_XDECREF(token);
    return token != NULL;
}

/* The token of the outermost block that this thread entered last. Resetting by it costs a quarter
 * of a set. It is not kept in the tag, where it would close a cycle that the collector cannot see.
 */
static _Thread_local struct {
    PyObject *token;
    const PyObject *context; /* which the token keeps alive */
} last_token;

static bool set_first_tags(PyObject *tag) {
    PyObject *token = set_for_token(tag), *older = last_token.token;
    if (!token) return false;
    last_token.token = token;
    last_token.context = PyThreadState_Get()->context;
    Py_XDECREF(older);
    return true;
}

static bool set_no_tags(void) {
    PyObject *token = last_token.token;
    if (!token || last_token.context != PyThreadState_Get()->context) return set_variable(Py_None);
    last_token.token = NULL;
    inp_end_span();
    bool is_paused = pause_collector();
    bool is_reset = PyContextVar_Reset(variable, token) == 0;
    if (is_paused) PyGC_Enable();
    Py_DECREF(token);
    return is_reset;
}

bool inp_task_set_tags(inprof_tags *tags) {
    if (!tags) return set_no_tags();
    PyObject *value = hold(&chain_type, tags);
    bool is_set = value && set_variable(value);
    Py_XDECREF(value);
    return is_set;
}

static PyObject *enter(PyObject *self) {
    inprof_tags *before = inp_task_tags(), *next;
    note_use(self);
    if (!before && Py_IS_TYPE(self, &tag_type))
        return set_first_tags(self) ? Py_NewRef(self) : NULL;
    if (!inprof_tags_enter(before, tags_in(self), &next)) return PyErr_NoMemory();
    return inp_task_set_tags(next) ? Py_NewRef(self) : NULL;
}

static PyObject *leave(PyObject *self) {
    inprof_tags *before = inp_task_tags(), *next;
    if (!inprof_tags_leave(before, tags_in(self), &next)) return PyErr_NoMemory();
    if (next == before)
        inprof_tags_release(next);
    else if (!inp_task_set_tags(next))
        return NULL;
    Py_RETURN_NONE;
}

/* The core would end the span without knowing whether the context has been switched within it. */
bool inp_process_block_begin(inprof_tags *block) {
    inp_end_span();
    return inprof_process_tags_enter(inp_task_tags(), block) || PyErr_NoMemory();
}

static PyObject *enter_process(PyObject *self) {
    if (!inp_process_block_begin(tags_in(self))) return NULL;
    PyObject *entered = enter(self);
    if (!entered) inprof_process_tags_leave(tags_in(self));
    return entered;
}

static PyObject *leave_process(PyObject *self) {
    inprof_process_tags_leave(tags_in(self));
    return leave(self);
}

static PyObject *scope_close(PyObject *self, PyObject *unused) {
    (void)unused;
    return is_for_process(self) ? leave_process(self) : leave(self);
}

inprof_tags *inp_tag_copy_block(PyObject *tag, bool *is_process_tag) {
    if (!Py_IS_TYPE(tag, &tag_type) && !Py_IS_TYPE(tag, &process_tag_type)) {
        PyErr_Format(PyExc_TypeError, "expected a tag, not %s", Py_TYPE(tag)->tp_name);
        return NULL;
    }
    note_use(tag);
    *is_process_tag = is_for_process(tag);
    inprof_tags *block = inprof_tags_copy(tags_in(tag));
    if (!block) PyErr_NoMemory();
    return block;
}

/* The copy has a block of its own, so leaving it cannot end another block of the same tag. */
static PyObject *copy_as(PyTypeObject *type, PyObject *tag) {
    bool is_process_tag;
    inprof_tags *block = inp_tag_copy_block(tag, &is_process_tag);
    PyObject *copy = block ? hold(type, block) : NULL;
    if (!copy) return NULL;
    note_use(copy);
    ((holder *)copy)->is_for_process = is_process_tag;
    return copy;
}

static PyObject *tag_copy(PyObject *self, PyObject *unused) {
    (void)unused;
    return copy_as(Py_TYPE(self), self);
}

static PyObject *tag_open(PyObject *self, PyObject *unused) {
    (void)unused;
    PyObject *scope = copy_as(&scope_type, self);
    if (!scope) return NULL;
    PyObject *entered = is_for_process(self) ? enter_process(scope) : enter(scope);
    Py_DECREF(scope);
    return entered;
}

static PyObject *tag_decorate(PyObject *self, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", NULL};
    PyObject *function;
    note_use(self);
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:tag", names, &function)) return NULL;
    PyObject *module = PyImport_ImportModule("inprof._decorate");
    PyObject *wrapper =
        module ? PyObject_CallMethod(module, "decorate", "OO", self, function) : NULL;
    Py_XDECREF(module);
    return wrapper;
}

static PyObject *tag_vectorcall(PyObject *type, PyObject *const *arguments, size_t flagged_count,
                                PyObject *names) {
    PyTypeObject *kind = (PyTypeObject *)type;
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "%s takes one mapping, and keywords", kind->tp_name);
    PyObject *mapping = count == 1 && arguments[0] != Py_None ? arguments[0] : NULL;
    if (mapping && !PyDict_Check(mapping) && !inp_check_not_function(kind, mapping)) return NULL;
    inprof_tags *tags = inp_tags_from(mapping, names, arguments + count);
    return tags ? hold(kind, tags) : NULL;
}

static PyObject *tag_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    return PyVectorcall_Call((PyObject *)type, arguments, keywords);
}

static PyObject *dict_of(const inprof_tags *tags) {
    inprof_tag listed[INPROF_MAX_TAGS];
    return inp_to_dict(listed, inprof_tags_list(tags, listed));
}

static PyObject *holder_repr(PyObject *self) {
    PyObject *dict = dict_of(tags_in(self));
    PyObject *text = dict ? PyUnicode_FromFormat("%s(%R)", Py_TYPE(self)->tp_name, dict) : NULL;
    Py_XDECREF(dict);
    return text;
}

static PyObject *current_tags(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    /* Making the dict may run a finalizer that changes the tags. */
    inprof_tags *tags = inprof_tags_retain(inp_task_tags());
    PyObject *dict = dict_of(tags);
    inprof_tags_release(tags);
    return dict;
}

static PyObject *forget_process_tags(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    inprof_process_tags_forget();
    Py_RETURN_NONE;
}

static PyMethodDef tag_methods[] = {
    {"open", tag_open, METH_NOARGS,
     "open($self, /)\n--\n\nApply the tags until the scope that this returns is closed."},
    {"_copy", tag_copy, METH_NOARGS, NULL},
    {0}};

static PyMethodDef scope_methods[] = {
    {"close", scope_close, METH_NOARGS,
     "close($self, /)\n--\n\nTake the scope's tags out of the current context, if they are in it."},
    {0}};

#define HOLDER_TYPE(name)                                                                          \
    .ob_base = {PyObject_HEAD_INIT(NULL) 0}, .tp_name = (name), .tp_basicsize = sizeof(holder),    \
    .tp_dealloc = holder_dealloc, .tp_repr = holder_repr, .tp_flags = Py_TPFLAGS_DEFAULT

static PyTypeObject tag_type = {
    HOLDER_TYPE("inprof.tag"),
    .tp_doc = "tag(mapping=None, /, **tags)\n--\n\n"
              "Tag the samples of a `with` block or of a decorated function.\n\n"
              "Blocks nest, and the inner value wins. None or an empty value removes a key.",
    .tp_new = tag_new,
    .tp_vectorcall = tag_vectorcall,
    .tp_call = tag_decorate,
    .tp_methods = tag_methods};

static PyTypeObject process_tag_type = {
    HOLDER_TYPE("inprof.tag_process"),
    .tp_doc = "tag_process(mapping=None, /, **tags)\n--\n\n"
              "As tag, but every other thread of the process has the tags meanwhile too.\n\n"
              "A thread's own tags win. Where the blocks of two tasks disagree, the other threads\n"
              "have no value for that key.",
    .tp_new = tag_new,
    .tp_vectorcall = tag_vectorcall,
    .tp_call = tag_decorate,
    .tp_methods = tag_methods};

static PyTypeObject scope_type = {HOLDER_TYPE("inprof.Scope"),
                                  .tp_doc = "Tags that apply until close(). See tag.open().",
                                  .tp_methods = scope_methods};

static PyTypeObject chain_type = {HOLDER_TYPE("inprof._Tags")};

/* As the context's trie folds it. */
static int32_t folded_hash(PyObject *object) {
    Py_hash_t hash = PyObject_Hash(object);
    int32_t folded = (int32_t)hash ^ (int32_t)(hash >> 32);
    return folded == -1 ? -2 : folded;
}

bool inp_tags_add(PyObject *module) {
    inp_tag_misuse_prepare();
    if (!variable) variable = PyContextVar_New("inprof.tags", NULL);
    if (!variable || PyType_Ready(&chain_type) != 0) return false;
    inp_python.tags_variable = (uintptr_t)variable;
    inp_python.tags_variable_hash = folded_hash(variable);
    inp_python.tags_types[0] = (uintptr_t)&tag_type;
    inp_python.tags_types[1] = (uintptr_t)&chain_type;
    inp_python.tags_offset = offsetof(holder, tags);
    static const inp_with_methods with_tag = {&tag_type, enter, leave, NULL},
                                  with_process_tag = {&process_tag_type, enter_process,
                                                      leave_process, NULL};
    static PyMethodDef functions[] = {
        {"forget_process_tags", forget_process_tags, METH_NOARGS, NULL},
        {"current_tags", current_tags, METH_NOARGS,
         "current_tags()\n--\n\nThe tags of the blocks that the calling task is in."},
        {0}};
    return PyModule_AddType(module, &tag_type) == 0 && inp_with_methods_add(&with_tag) &&
           PyModule_AddType(module, &process_tag_type) == 0 &&
           inp_with_methods_add(&with_process_tag) && PyModule_AddType(module, &scope_type) == 0 &&
           PyModule_AddFunctions(module, functions) == 0;
}
