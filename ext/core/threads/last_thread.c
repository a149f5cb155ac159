#include "threads/last_thread.h"

#include <unistd.h>

#include "os/thread.h"
#include "session/controller.h"

/* While the first thread lives no other is the last, and the kernel need not be asked. */
static atomic_bool first_has_left;

void inp_last_thread_goodbye(void) {
    if (inp_thread_id() == getpid()) first_has_left = true;
    inp_session *session = first_has_left ? inp_control_lock_session(INP_SECOND) : NULL;
    if (!session) return;
    bool is_last = session->drain.thread.id != 0 && inp_thread_count_living() == 2;
    pthread_mutex_unlock(&inp_control_lock);
    if (is_last) inprof_before_teardown();
}

bool inp_last_thread_is_gone(void) {
    return first_has_left && inp_thread_count_living() == 1;
}

void inp_last_thread_forget_in_child(void) {
    first_has_left = false;
}
