/* Makes a tag set of Python objects. Request data must never make this raise. */
#include "binding.h"

enum { USUAL_COUNT = 8 };

typedef struct gathered {
    inprof_tag *tags;
    size_t count;
    PyObject *temporaries; /* a list of the objects that the text points into, or NULL */
} gathered;

/* Steals `object`. */
static bool keep(gathered *all, PyObject *object) {
    if (object && !all->temporaries) all->temporaries = PyList_New(0);
    bool kept = object && all->temporaries && PyList_Append(all->temporaries, object) == 0;
    Py_XDECREF(object);
    return kept;
}

/* Clears the exception and returns true, unless it has only interrupted the call that raised it. */
static bool clear_failure(void) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return false;
    inp_saved_error error = inp_save_error();
    PyErr_NormalizeException(&error.type, &error.value, &error.traceback);
    PyException_SetTraceback(error.value, error.traceback ? error.traceback : Py_None);
    PyObject *module = PyImport_ImportModule("inprof._signals");
    PyObject *answer =
        module ? PyObject_CallMethod(module, "is_from_handler", "O", error.value) : NULL;
    if (answer == Py_True) {
        inp_restore_error(error);
    } else {
        Py_DECREF(error.type);
        Py_DECREF(error.value);
        Py_XDECREF(error.traceback);
    }
    Py_XDECREF(answer);
    Py_XDECREF(module);
    return !PyErr_Occurred();
}

static PyObject *printed(PyObject *object) {
    PyObject *text = PyObject_Str(object);
    if (text || !clear_failure()) return text;
    return PyUnicode_FromFormat("<unprintable %s>", Py_TYPE(object)->tp_name);
}

/* For a str with lone surrogates. The core repairs the bytes. */
static PyObject *loosely_encoded(PyObject *text) {
    PyErr_Clear();
    PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    if (bytes) return bytes;
    PyErr_Clear();
    return PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass");
}

static bool text_of_any(gathered *all, PyObject *object, inprof_text *text) {
    *text = (inprof_text){0};
    if (object == Py_None) return true;
    if (!PyUnicode_Check(object) && !PyBytes_Check(object)) {
        object = printed(object);
        if (!keep(all, object)) return false;
    }
    if (PyUnicode_Check(object)) {
        Py_ssize_t size = 0;
        text->data = PyUnicode_AsUTF8AndSize(object, &size);
        text->size = (size_t)size;
        if (text->data) return true;
        object = loosely_encoded(object);
        if (!keep(all, object)) return false;
    }
    *text = (inprof_text){PyBytes_AS_STRING(object), (size_t)PyBytes_GET_SIZE(object)};
    return true;
}

static inline bool text_of(gathered *all, PyObject *object, inprof_text *text) {
    if (!PyUnicode_CheckExact(object) || !PyUnicode_IS_COMPACT_ASCII(object))
        return text_of_any(all, object, text);
    *text = (inprof_text){PyUnicode_DATA(object), (size_t)PyUnicode_GET_LENGTH(object)};
    return true;
}

static bool add(gathered *all, PyObject *key, PyObject *value) {
    inprof_tag *tag = &all->tags[all->count++];
    return text_of(all, key, &tag->key) && text_of(all, value, &tag->value);
}

static bool add_items(gathered *all, PyObject *items) {
    for (Py_ssize_t i = 0; items && i < PyList_GET_SIZE(items); i++) {
        PyObject *pair = PySequence_Tuple(PyList_GET_ITEM(items, i)), *key, *value;
        if (!pair) return false;
        PyList_SetItem(items, i, pair); /* which keeps the text alive */
        if (!PyArg_UnpackTuple(pair, "a mapping's item", 2, 2, &key, &value) ||
            !add(all, key, value))
            return false;
    }
    return true;
}

static PyObject *items_of(PyObject *mapping) {
    if (PyDict_Check(mapping) || PyObject_HasAttrString(mapping, "items")) {
        /* A copy, since a value's __str__ could change a list that the mapping handed out. */
        PyObject *items = PyMapping_Items(mapping), *copy = items ? PySequence_List(items) : NULL;
        Py_XDECREF(items);
        return copy;
    }
    return PyErr_Format(PyExc_TypeError, "tags must be a mapping or keywords, not %s",
                        Py_TYPE(mapping)->tp_name);
}

inprof_tags *inp_tags_from(PyObject *mapping, PyObject *names, PyObject *const *values) {
    PyObject *items = mapping ? items_of(mapping) : NULL;
    if (mapping && !items) return NULL;
    Py_ssize_t name_count = names ? PyTuple_GET_SIZE(names) : 0;
    size_t count = (size_t)(name_count + (items ? PyList_GET_SIZE(items) : 0));
    inprof_tag usual[USUAL_COUNT];
    gathered all = {.tags = count <= USUAL_COUNT ? usual : PyMem_Calloc(count, sizeof *usual)};
    if (!all.tags) PyErr_NoMemory();

    bool gathered_all = all.tags && add_items(&all, items);
    for (Py_ssize_t i = 0; gathered_all && i < name_count; i++)
        gathered_all = add(&all, PyTuple_GET_ITEM(names, i), values[i]);
    inprof_error error;
    inprof_tags *tags = gathered_all ? inprof_tags_new(all.tags, all.count, &error) : NULL;
    if (gathered_all && !tags) inp_raise(&error);

    if (all.tags != usual) PyMem_Free(all.tags);
    Py_XDECREF(all.temporaries);
    Py_XDECREF(items);
    return tags;
}
