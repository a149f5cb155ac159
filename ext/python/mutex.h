/* A mutex for code that the GIL protects where there is one, and which therefore must not run any
 * Python code while it holds it. Context: with an attached thread state. */
#ifndef INP_PYTHON_MUTEX_H
#define INP_PYTHON_MUTEX_H

#include "binding.h"

/* This is the mutex. It is unlocked when it is zeroed. */
typedef struct inp_mutex {
#ifdef Py_GIL_DISABLED
    PyMutex mutex;
#else
    char unused;
#endif
} inp_mutex;

/* Locks the mutex. While it waits, the collector may run on another thread. */
static inline void inp_mutex_lock(inp_mutex *self) {
#ifdef Py_GIL_DISABLED
    PyMutex_Lock(&self->mutex);
#else
    (void)self;
#endif
}

/* Unlocks the mutex. */
static inline void inp_mutex_unlock(inp_mutex *self) {
#ifdef Py_GIL_DISABLED
    PyMutex_Unlock(&self->mutex);
#else
    (void)self;
#endif
}

#endif
