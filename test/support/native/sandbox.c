/* Makes a system call fail in this process, as a container's seccomp profile does. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const struct {
    const char *name;
    unsigned number;
} calls[] = {{"perf_event_open", SYS_perf_event_open}, {"process_vm_readv", SYS_process_vm_readv},
             {"timer_create", SYS_timer_create},       {"fallocate", SYS_fallocate},
             {"close_range", SYS_close_range},         {"get_robust_list", SYS_get_robust_list},
             {"pidfd_open", SYS_pidfd_open},           {"getrandom", SYS_getrandom}};

/* It binds the calling thread and those that it starts later. Returns 0 on success. */
int forbid(const char *name) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(calls[i].name, name) != 0) continue;
        struct sock_filter steps[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
        return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
               prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
    }
    return -1;
}
