/* Defines the types of the core's profile and its samples, which inprof.Profile wraps. */
#include "reading/reading.h"

typedef struct profile_object {
    PyObject_HEAD
    inprof_profile *profile;
} profile_object;

typedef struct samples_object {
    PyObject_HEAD
    PyObject *owner;
    inprof_cursor *cursor;
    PyObject *stacks; /* This maps ids to tuples, so that equal stacks share one. */
} samples_object;

static PyTypeObject profile_type, samples_type;
static PyTypeObject *frame_type, *sample_type;

static inprof_profile *profile_in(PyObject *self) {
    return ((profile_object *)self)->profile;
}

PyObject *inp_profile_wrap(inprof_profile *profile) {
    if (!profile) Py_RETURN_NONE;
    profile_object *self = PyObject_New(profile_object, &profile_type);
    if (self)
        self->profile = profile;
    else
        inprof_profile_free(profile);
    return (PyObject *)self;
}

static void profile_dealloc(PyObject *self) {
    inprof_profile_free(profile_in(self));
    PyObject_Free(self);
}

typedef struct query {
    const char *kind;
    const char *path; /* If this is set, the profile is saved there, and no view is made. */
    const inprof_profile *profile, *other;
    inprof_option *options;
    size_t count;
    inprof_tag *tags; /* The profile is filtered by these. */
    size_t tag_count;
    void *result;
    inprof_error error;
} query;

static char *render(query *self) {
    if (self->path)
        return inprof_profile_export(self->profile, self->path, self->options, self->count,
                                     &self->error);
    if (strcmp(self->kind, "diff") == 0)
        return inprof_profile_diff(self->profile, self->other, self->options, self->count,
                                   &self->error);
    return (strcmp(self->kind, "annotate") == 0 ? inprof_profile_annotate : inprof_profile_report)(
        self->profile, self->options, self->count, &self->error);
}

static void render_in_core(void *asked) {
    ((query *)asked)->result = render(asked);
}

static void filter_in_core(void *asked) {
    query *self = asked;
    self->result = inprof_profile_filter(self->profile, self->tags, self->tag_count, self->options,
                                         self->count, &self->error);
}

static PyObject *answer(query *asked, PyObject *flat_options) {
    asked->options = inp_options_of(flat_options, &asked->count);
    if (!asked->options) return NULL;
    inp_call_core(render_in_core, asked);
    char *rendered = asked->result;
    PyMem_Free(asked->options);
    if (!rendered) return inp_raise(&asked->error);
    PyObject *text = inp_to_str((inprof_text){rendered, strlen(rendered)});
    free(rendered);
    return text;
}

static PyObject *profile_render(PyObject *self, PyObject *arguments) {
    query asked = {.profile = profile_in(self)};
    PyObject *flat, *other = self;
    if (!PyArg_ParseTuple(arguments, "sO!|O!", &asked.kind, &PyTuple_Type, &flat, &profile_type,
                          &other))
        return NULL;
    asked.other = profile_in(other);
    return answer(&asked, flat);
}

static PyObject *profile_save(PyObject *self, PyObject *arguments) {
    PyObject *path, *flat;
    if (!PyArg_ParseTuple(arguments, "O&O!", PyUnicode_FSConverter, &path, &PyTuple_Type, &flat))
        return NULL;
    PyObject *notes =
        answer(&(query){.path = PyBytes_AS_STRING(path), .profile = profile_in(self)}, flat);
    Py_DECREF(path);
    return notes;
}

static bool text_of(PyObject *bytes, inprof_text *text) {
    *text = (inprof_text){PyBytes_AsString(bytes), 0};
    if (text->data) text->size = (size_t)PyBytes_GET_SIZE(bytes);
    return text->data != NULL;
}

static PyObject *profile_filter(PyObject *self, PyObject *arguments) {
    PyObject *flat_tags, *flat_options;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &flat_tags, &PyTuple_Type,
                          &flat_options))
        return NULL;
    size_t count, tag_count = (size_t)PyTuple_GET_SIZE(flat_tags) / 2;
    inprof_tag *tags = PyMem_Calloc(tag_count + 1, sizeof *tags);
    if (!tags) return PyErr_NoMemory();
    bool good = true;
    for (size_t i = 0; good && i < 2 * tag_count; i++)
        good =
            text_of(PyTuple_GET_ITEM(flat_tags, i), i % 2 ? &tags[i / 2].value : &tags[i / 2].key);
    inprof_option *options = good ? inp_options_of(flat_options, &count) : NULL;
    PyObject *result = NULL;
    if (options) {
        query asked = {.profile = profile_in(self),
                       .options = options,
                       .count = count,
                       .tags = tags,
                       .tag_count = tag_count};
        inp_call_core(filter_in_core, &asked);
        result = asked.result ? inp_profile_wrap(asked.result) : inp_raise(&asked.error);
    }
    PyMem_Free(options);
    PyMem_Free(tags);
    return result;
}

static PyObject *profile_give_source(PyObject *self, PyObject *arguments) {
    PyObject *name, *content;
    inprof_text file, text;
    inprof_error error;
    if (!PyArg_ParseTuple(arguments, "OO", &name, &content) || !text_of(name, &file) ||
        !text_of(content, &text))
        return NULL;
    return inprof_profile_give_source(profile_in(self), file, text, &error) ? Py_NewRef(Py_None)
                                                                            : inp_raise(&error);
}

static PyObject *profile_stats(PyObject *self, PyObject *unused) {
    (void)unused;
    PyObject *stats = PyDict_New();
    inprof_profile_stats(profile_in(self), inp_add_stat, &stats);
    return stats;
}

static PyObject *profile_warning(PyObject *self, PyObject *number) {
    size_t index = PyLong_AsSize_t(number);
    if (PyErr_Occurred()) return NULL;
    const char *warning = inprof_profile_warning(profile_in(self), index);
    return warning ? inp_to_str((inprof_text){warning, strlen(warning)}) : Py_NewRef(Py_None);
}

static PyObject *profile_samples(PyObject *self, PyObject *unused) {
    (void)unused;
    samples_object *samples = PyObject_New(samples_object, &samples_type);
    if (!samples) return NULL;
    inprof_error error;
    samples->owner = Py_NewRef(self);
    samples->cursor = inprof_cursor_new(profile_in(self), &error);
    samples->stacks = samples->cursor ? PyDict_New() : inp_raise(&error);
    if (!samples->stacks) Py_CLEAR(samples);
    return (PyObject *)samples;
}

static void samples_dealloc(PyObject *object) {
    samples_object *self = (samples_object *)object;
    inprof_cursor_free(self->cursor);
    Py_XDECREF(self->stacks);
    Py_DECREF(self->owner);
    PyObject_Free(self);
}

/* Steals `fields`, a tuple or NULL. */
static PyObject *record_of(PyTypeObject *type, PyObject *fields) {
    PyObject *record = fields ? PyStructSequence_New(type) : NULL;
    for (Py_ssize_t i = 0; record && i < PyTuple_GET_SIZE(fields); i++)
        PyStructSequence_SetItem(record, i, Py_NewRef(PyTuple_GET_ITEM(fields, i)));
    Py_XDECREF(fields);
    return record;
}

/* Steals `value`, and gives the equal one that is kept under `key`. */
static PyObject *shared(PyObject *kept, PyObject *key, PyObject *value) {
    PyObject *first = value ? Py_XNewRef(PyDict_SetDefault(kept, key, value)) : NULL;
    Py_XDECREF(value);
    return first;
}

static PyObject *new_stack(samples_object *self, const inprof_sample *sample) {
    PyObject *stack = PyTuple_New((Py_ssize_t)sample->frame_count);
    for (size_t i = 0; stack && i < sample->frame_count; i++) {
        const inprof_frame *frame = &sample->frames[i];
        PyObject *record =
            record_of(frame_type, Py_BuildValue("NNI", inp_to_str(frame->name),
                                                inp_to_str(frame->file), frame->line));
        record = shared(self->stacks, record, record);
        if (record)
            PyTuple_SET_ITEM(stack, (Py_ssize_t)i, record);
        else
            Py_CLEAR(stack);
    }
    return stack;
}

static PyObject *stack_of(samples_object *self, const inprof_sample *sample) {
    PyObject *id = PyLong_FromUnsignedLong(sample->stack_id);
    if (!id) return NULL;
    PyObject *stack = Py_XNewRef(PyDict_GetItem(self->stacks, id));
    if (!stack) stack = shared(self->stacks, id, new_stack(self, sample));
    Py_DECREF(id);
    return stack;
}

static PyObject *values_of(const inprof_sample *sample) {
    PyObject *values = PyDict_New();
    for (size_t i = 0; values && i < sample->value_count; i++)
        if (!inp_dict_put(values, sample->values[i].type,
                          PyLong_FromLongLong(sample->values[i].amount)))
            Py_CLEAR(values);
    return values;
}

/* Profile.samples() wraps this in a generator, which keeps two threads from being in it at once. */
static PyObject *samples_next(PyObject *object) {
    samples_object *self = (samples_object *)object;
    const inprof_sample *sample = inprof_cursor_next(self->cursor);
    if (!sample) return NULL;
    return record_of(sample_type,
                     Py_BuildValue("NNNdLLNz", stack_of(self, sample),
                                   inp_to_dict(sample->tags, sample->tag_count), values_of(sample),
                                   (double)sample->time / 1e9, (long long)sample->pid,
                                   (long long)sample->thread_id, inp_to_str(sample->thread_name),
                                   sample->thread_state));
}

static PyMethodDef profile_methods[] = {{"save", profile_save, METH_VARARGS, NULL},
                                        {"render", profile_render, METH_VARARGS, NULL},
                                        {"filter", profile_filter, METH_VARARGS, NULL},
                                        {"give_source", profile_give_source, METH_VARARGS, NULL},
                                        {"stats", profile_stats, METH_NOARGS, NULL},
                                        {"warning", profile_warning, METH_O, NULL},
                                        {"samples", profile_samples, METH_NOARGS, NULL},
                                        {0}};

static PyTypeObject profile_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                    .tp_name = "inprof._native.Data",
                                    .tp_basicsize = sizeof(profile_object),
                                    .tp_dealloc = profile_dealloc,
                                    .tp_flags = Py_TPFLAGS_DEFAULT,
                                    .tp_methods = profile_methods};

static PyTypeObject samples_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                    .tp_name = "inprof._native.Samples",
                                    .tp_basicsize = sizeof(samples_object),
                                    .tp_dealloc = samples_dealloc,
                                    .tp_flags = Py_TPFLAGS_DEFAULT,
                                    .tp_iter = PyObject_SelfIter,
                                    .tp_iternext = samples_next};

static PyStructSequence_Field frame_fields[] = {{"name", "module, class and function"},
                                                {"file", "as the code object has it"},
                                                {"line", "the one that was running, or 0"},
                                                {0}};

static PyStructSequence_Field sample_fields[] = {
    {"stack", "frames, root first"},
    {"tags", "the process's and the block's"},
    {"values", "by sample type: counts, nanoseconds or bytes"},
    {"time", "seconds since the Unix epoch"},
    {"pid", NULL},
    {"thread_id", "the kernel's"},
    {"thread_name", NULL},
    {"thread_state", "running, waiting or lock; None outside wall mode"},
    {0}};

bool inp_profile_add(PyObject *module) {
    static PyStructSequence_Desc frame = {"inprof.Frame", "One call in a stack.", frame_fields, 3};
    static PyStructSequence_Desc sample = {"inprof.Sample", "One thread at one instant.",
                                           sample_fields, 7};
    if (!frame_type) frame_type = PyStructSequence_NewType(&frame);
    if (frame_type && !sample_type) sample_type = PyStructSequence_NewType(&sample);
    return sample_type && PyType_Ready(&samples_type) == 0 &&
           PyModule_AddType(module, &profile_type) == 0 &&
           PyModule_AddType(module, frame_type) == 0 && PyModule_AddType(module, sample_type) == 0;
}
