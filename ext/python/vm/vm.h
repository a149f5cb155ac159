/* Plugs a running CPython into the core. Nothing in this folder includes Python.h, so it serves the
 * extension module and the preloaded library alike. Context: with an attached thread state, unless
 * a declaration says otherwise. A call that returns false or NULL has set an exception. */
#ifndef INP_PYTHON_VM_VM_H
#define INP_PYTHON_VM_VM_H

#include "inprof/runtime.h"

struct _object; // NOLINT(*-reserved-identifier,cert-dcl*)

/* What a binding adds. Any may be NULL. The objects are called with no arguments. */
typedef struct inp_vm_hooks {
    struct _object *before_thread;
    struct _object *after_id_change;
    struct _object *after_outside_change; /* sampling has begun or ended from outside */
    bool (*follow_tasks)(bool is_wanted);
    void (*flush_tasks)(void);
} inp_vm_hooks;

extern inp_vm_hooks inp_vm;

/* set_up.c: readies the interpreter to be sampled, and checks that its stack can be read. If it
 * cannot, the cause is in `inp_vm_refusal`, and no exception may be set. One thread at a time. */
bool inp_vm_set_up(void);
extern char inp_vm_refusal[128];

/* mode.c: puts in the hooks that the sampling now needs, and takes out the others. It runs
 * no code of the program's, and sets off no collection. */
bool inp_vm_follow_mode(void);

#endif
