/* A context manager for work that runs in turns, such as a generator or a streamed response. Each
 * `with` block is one turn. The work has its tags, and those of the blocks that it has left open,
 * only during its turns. It is in C so that no exception can interrupt the end of one. */
#include "tags.h"

#include <structmember.h>

typedef struct turns {
    PyObject_HEAD
    inprof_tags *block;
    inprof_tags *suspended; /* These are the tags at the end of the last turn. */
    inprof_tags *callers;   /* These are the tags that have been replaced for this turn. */
    bool is_for_process;
    bool replaces; /* The tags take the place of the caller's, and do not add to them. */
    bool is_running;
} turns;

static void replace(inprof_tags **slot, inprof_tags *tags) {
    inprof_tags *old = *slot;
    *slot = tags;
    inprof_tags_release(old);
}

static PyObject *enter(PyObject *object) {
    turns *self = (turns *)object;
    inprof_tags *next;
    if (!self->suspended) return PyErr_Format(PyExc_TypeError, "__init__ has not been called");
    if (self->is_for_process && !inp_process_block_begin(self->block)) return NULL;
    if (self->replaces) replace(&self->callers, inprof_tags_retain(inp_task_tags()));
    inprof_tags *beneath = self->replaces ? NULL : inp_task_tags();
    self->is_running = inprof_tags_resume(beneath, self->suspended, self->block, &next)
                           ? inp_task_set_tags(next)
                           : PyErr_NoMemory() != NULL;
    if (!self->is_running && self->is_for_process) inprof_process_tags_leave(self->block);
    return self->is_running ? Py_NewRef(Py_None) : NULL;
}

/* Abandoned work is collected in any context, whose tags must then stay as they are. */
static PyObject *leave(PyObject *object) {
    turns *self = (turns *)object;
    self->is_running = false;
    if (self->is_for_process) inprof_process_tags_leave(self->block);
    inprof_tags *now = inp_task_tags(), *rest = inprof_tags_suspend(now, self->block);
    if (rest == now) {
        inprof_tags_release(rest);
        Py_RETURN_NONE;
    }
    replace(&self->suspended, inprof_tags_retain(now));
    if (self->replaces) replace(&rest, inprof_tags_retain(self->callers));
    return inp_task_set_tags(rest) ? Py_NewRef(Py_None) : NULL;
}

static int init(PyObject *object, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"", "replaces", NULL};
    turns *self = (turns *)object;
    PyObject *tag;
    int replaces = false;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$p", names, &tag, &replaces))
        return -1;
    inprof_tags *block = inp_tag_copy_block(tag, &self->is_for_process), *entered;
    if (!block) return -1;
    replace(&self->block, block);
    self->replaces = replaces;
    if (!inprof_tags_enter(NULL, block, &entered)) {
        PyErr_NoMemory();
        return -1;
    }
    replace(&self->suspended, entered);
    return 0;
}

static void dealloc(PyObject *object) {
    turns *self = (turns *)object;
    inprof_tags_release(self->block);
    inprof_tags_release(self->suspended);
    inprof_tags_release(self->callers);
    Py_TYPE(object)->tp_free(object);
}

static PyMemberDef members[] = {{"is_running", T_BOOL, offsetof(turns, is_running), READONLY, NULL},
                                {0}};

static PyTypeObject turns_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                  .tp_name = "inprof._native.Turns",
                                  .tp_basicsize = sizeof(turns),
                                  .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                  .tp_new = PyType_GenericNew,
                                  .tp_init = init,
                                  .tp_dealloc = dealloc,
                                  .tp_members = members};

bool inp_turns_add(PyObject *module) {
    static const inp_with_methods with = {&turns_type, enter, leave, NULL};
    return PyModule_AddType(module, &turns_type) == 0 && inp_with_methods_add(&with);
}
