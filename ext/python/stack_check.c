/* Before 3.14, CPython crashes if a thread's C stack overflows. The core works on the spare stack,
 * so only the binding's own frames, and the Python code that they call, need room on the thread's.
 */
#include "binding.h"

#include <errno.h>
#include <unistd.h>

#include "base/spare_stack.h"
#include "os/thread.h"

static void find_stack(void *stack) {
    *(inprof_range *)stack = inp_thread_own_stack();
}

/* The main thread's stack may grow past its known end: the program may raise the limit, and musl
 * reports only the part that is mapped. A system call grows it, or fails without a signal. */
static bool is_true_end(uintptr_t end) {
    return access((const char *)(end - 1), F_OK) != 0 && errno == EFAULT;
}

bool inp_require_stack(size_t size) {
    static _Thread_local inprof_range stack;
    if (!stack.end) inp_call_on_spare_stack(find_stack, &stack);
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here < stack.start || here - stack.start >= size || !is_true_end(stack.start)) return true;
    PyErr_SetString(PyExc_RecursionError, "this thread has too little stack left to call inprof");
    return false;
}
