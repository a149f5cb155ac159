/* Plugs a running CPython into the core. Nothing in this folder includes Python.h, so it serves the
 * extension module and the preloaded library alike. Context: with an attached thread state, unless
 * a declaration says otherwise. A call that returns false or NULL has set an exception. */
#ifndef INP_PYTHON_VM_VM_H
#define INP_PYTHON_VM_VM_H

#include "inprof/runtime.h"

struct _object; // NOLINT(*-reserved-identifier,cert-dcl*)

/* This is what the extension module adds. The preloaded library sets only `before_thread`. */
typedef struct inp_vm_hooks {
    struct _object *before_thread;   /* It is called, with no arguments, before a thread starts. */
    void (*after_user_change)(void); /* It is called once the process has become another user. */
    bool (*after_attach)(void);      /* It is called once `inprof attach` has begun or ended. */
    bool (*follow_tasks)(bool is_wanted); /* It turns the timing of tasks' waits on or off. */
    void (*flush_tasks)(void);            /* It records the waits of tasks so far. */
} inp_vm_hooks;

/* These are the hooks in use. Any may be NULL. */
extern inp_vm_hooks inp_vm;

/* Compiles what inp_vm_set_up is going to run. Call it at import, since the thread that starts the
 * sampling may have too little stack for Python's parser. */
bool inp_vm_compile_programs(void);

/* Readies the interpreter to be sampled, and checks that its stack can be read. If that cannot be
 * done, it returns false with no exception set. One thread at a time may call it. If it has been
 * interrupted, the next call goes on with what is left. */
bool inp_vm_set_up(void);

/* This says why inp_vm_set_up has refused the interpreter. */
extern char inp_vm_refusal[128];

/* Puts in the hooks that the sampling now needs, and takes out the others. It runs no Python code,
 * and sets off no collection. */
bool inp_vm_follow_mode(void);

/* Gives the environment and os.environ what children need to join the sampling, or takes that out.
 * It runs no Python code. */
void inp_vm_update_environment(void);

/* Calls a hook with no arguments, and calls it once more if it raises. Returns false, with the
 * exception set, if the hook was interrupted, as by a signal's handler. Its own failure is dropped.
 */
bool inp_vm_call_hook(struct _object *hook);

#endif
