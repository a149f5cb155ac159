#include "controller/notifier.h"

#include <stdatomic.h>
#include <sys/prctl.h>

#include "os/thread.h"

#define LONGEST_WAIT (200 * INP_MILLISECOND)

static _Atomic int under_way;
static atomic_bool are_stopped;

static void *deliver(void *notification) {
    pthread_detach(pthread_self());
    prctl(PR_SET_NAME, "inprof");
    ((const inp_notification *)notification)->deliver();
    under_way--;
    return NULL;
}

void inp_notifier_send(const inp_notification *notification) {
    if (are_stopped) return;
    pthread_t thread;
    under_way++;
    if (!inp_thread_spawn(&thread, deliver, (void *)notification)) under_way--;
}

static bool all_have_ended(void *unused) {
    (void)unused;
    return under_way == 0;
}

void inp_notifiers_stop(void) {
    are_stopped = true;
    inp_wait_until(all_have_ended, NULL, LONGEST_WAIT);
}

bool inp_notifiers_are_stopped(void) {
    return are_stopped;
}

void inp_notifiers_forget_in_child(void) {
    under_way = 0;
    are_stopped = false;
}
