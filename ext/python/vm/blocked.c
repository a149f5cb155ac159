/* What wall mode has to know of the interpreter: each thread's state, and where the GIL lies. */
#include "vm/internal.h"

enum { WORD = sizeof(uintptr_t), MOST_THREADS = 1 << 16 };

/* Without the GIL, the list may change meanwhile, so no read may fault. A thread that has run no
 * frame yet binds itself when it does. */
void inp_blocked_bind_all(void) {
    const inp_layout *layout = &inp_python.layout;
    uintptr_t state = (uintptr_t)PyInterpreterState_ThreadHead(PyInterpreterState_Main());
    for (int count = 0; state && count < MOST_THREADS; count++) {
        int64_t id = (int64_t)inp_follow(state, layout->thread_native_id);
        if (id > 0 && inp_follow(state, layout->thread_chunk)) inprof_thread_bind(id, state);
        state = inp_follow(state, layout->thread_next);
    }
    inprof_thread_bind(0, (uintptr_t)PyGILState_GetThisThreadState());
}

/* Its place differs between patch releases, so it is known by its first fields, as its holder sees
 * them: the switch interval, the holder's state, and 1. A count, and two conditions with their
 * mutexes, follow. */
inprof_range inp_blocked_find_lock(void) {
    enum { STRIDE = 128, FARTHEST = 1 << 20 };
    const size_t size = 4 * WORD + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
    PyObject *getter = PySys_GetObject("getswitchinterval");
    PyObject *seconds = getter ? PyObject_CallNoArgs(getter) : NULL;
    double interval = seconds ? PyFloat_AsDouble(seconds) * 1e6 : 0;
    Py_DecRef(seconds);
    PyErr_Clear();
    uintptr_t words[STRIDE + 2], state = (uintptr_t)PyThreadState_Get();
    for (uintptr_t at = (uintptr_t)inp_python_runtime;
         at - (uintptr_t)inp_python_runtime < FARTHEST &&
         inprof_guarded_read(words, at, sizeof words);
         at += (size_t)STRIDE * WORD)
        for (size_t i = 0; i < STRIDE; i++)
            if (words[i + 1] == state && (uint32_t)words[i + 2] == 1 &&
                (double)words[i] > interval - 1 && (double)words[i] < interval + 1)
                return (inprof_range){at + i * WORD, at + i * WORD + size};
    return (inprof_range){0};
}
