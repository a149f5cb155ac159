#include "platform/impersonation.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* On 32-bit processors, the call of the plain name takes ids of 16 bits. */
#ifndef SYS_setgroups32
#define SYS_setgroups32 SYS_setgroups
#endif

struct inp_impersonation {
    sigset_t mask;
    int dumpable;     /* The kernel resets this when a thread's ids change. */
    int death_signal; /* The kernel resets this too. */
    uid_t user;       /* This is the thread's own user for the file system. */
    gid_t group;      /* This is the thread's own group for the file system. */
    int group_count;
    gid_t groups[NGROUPS_MAX];
};

/* Being dumpable is the whole process's state, so only one thread at a time may save and restore
 * it. The lock holds a pid, so that it is free in a child that was forked while a thread had it. */
static _Atomic pid_t turn;

static void take_turn(void) {
    for (pid_t self = getpid(); atomic_exchange(&turn, self) == self;)
        usleep(100);
}

/* The C library's setgroups would change every thread of the host. */
static bool set_thread_groups(size_t count, const gid_t *groups) {
    return syscall(SYS_setgroups32, count, groups) == 0;
}

/* setfsuid and setfsgid report no failure, but each returns the id that was in force. */
static bool set_file_system_ids(uid_t user, gid_t group) {
    setfsgid(group);
    setfsuid(user);
    return (gid_t)setfsgid((gid_t)-1) == group && (uid_t)setfsuid((uid_t)-1) == user;
}

inp_impersonation *inp_impersonate(uid_t user, const gid_t *groups, size_t group_count) {
    inp_impersonation *own = geteuid() == 0 ? malloc(sizeof *own) : NULL;
    if (!own) return NULL;
    own->group_count = getgroups(NGROUPS_MAX, own->groups);
    own->user = (uid_t)setfsuid((uid_t)-1);
    own->group = (gid_t)setfsgid((gid_t)-1);
    own->death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &own->death_signal);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &own->mask);
    take_turn();
    own->dumpable = prctl(PR_GET_DUMPABLE);
    if (own->group_count >= 0 && set_thread_groups(group_count, groups) &&
        set_file_system_ids(user, groups[0]))
        return own;
    inp_impersonation_end(own);
    return NULL;
}

void inp_impersonation_end(inp_impersonation *self) {
    if (!self) return;
    int cause = errno;
    /* Another thread may have dropped the privileges of the whole process meanwhile. */
    bool is_root = geteuid() == 0;
    setfsuid(is_root ? self->user : geteuid());
    setfsgid(is_root ? self->group : getegid());
    if (is_root) {
        if (self->group_count >= 0) set_thread_groups((size_t)self->group_count, self->groups);
        if (self->dumpable == 1) prctl(PR_SET_DUMPABLE, 1);
        if (self->death_signal) prctl(PR_SET_PDEATHSIG, self->death_signal);
    }
    turn = 0;
    pthread_sigmask(SIG_SETMASK, &self->mask, NULL);
    free(self);
    errno = cause;
}
