#include "threads/last_thread.h"

#include <unistd.h>

#include "os/parkable_thread.h"
#include "os/thread.h"

static void (*_Atomic exit_callback)(inp_thread_exit which);

/* While the main thread lives no other is the last, and the kernel need not be asked. */
static atomic_bool main_has_exited;

void inp_registry_on_exit(void (*callback)(inp_thread_exit which)) {
    exit_callback = callback;
}

void inp_last_thread_note_exit(void) {
    void (*callback)(inp_thread_exit) = exit_callback;
    bool is_main = inp_thread_id() == getpid();
    if (is_main) main_has_exited = true;
    if (!callback || !main_has_exited) return;
    if (is_main) callback(INP_MAIN_THREAD_EXITS);
    uint32_t own = inp_own_threads_count();
    if (own > 0 && inp_thread_count_living() == own + 1) callback(INP_LAST_THREAD_EXITS);
}

bool inp_last_thread_is_gone(void) {
    return main_has_exited && inp_thread_count_living() == 1;
}

void inp_last_thread_forget_in_child(void) {
    main_has_exited = false;
}
