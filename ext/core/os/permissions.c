#include "os/permissions.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "files/file.h"

long inp_kernel_setting(const char *name, long otherwise) {
    char path[128];
    snprintf(path, sizeof path, "/proc/sys/%s", name);
    inp_buffer text = {0};
    long value =
        inp_file_read(path, 32, &text) && text.size ? strtol(text.data, NULL, 10) : otherwise;
    inp_buffer_free(&text);
    return value;
}

bool inp_has_ptrace_capability(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective & 1U << CAP_SYS_PTRACE);
}

bool inp_has_remote_memory_calls(void) {
    char from = 0, to = 0;
    const struct iovec source = {&from, 1}, target = {&to, 1};
    return process_vm_readv(getpid(), &target, 1, &source, 1, 0) == 1 &&
           process_vm_writev(getpid(), &source, 1, &target, 1, 0) == 1;
}
