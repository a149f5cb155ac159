#include "timers/capture/perf_event.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/capture/system.h"

/* The kernel rounds it up to one page, whatever their size. */
enum { MAPPING_SIZE = 4096 };

_Atomic int inp_perf_forks_under_way;
_Atomic int inp_perf_opens_under_way;

static bool direct_signal_here(int fd, int signal) {
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = inp_thread_id()};
    return fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, signal) == 0 &&
           fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

static bool map_and_enable(int fd, bool once, void *_Atomic *page) {
    long mapped = syscall(SYS_mmap, NULL, MAPPING_SIZE, PROT_READ, MAP_SHARED, fd, 0);
    if (mapped == -1) return false;
    *page = (void *)mapped;
    if (syscall(SYS_ioctl, fd, once ? PERF_EVENT_IOC_REFRESH : PERF_EVENT_IOC_ENABLE, once) == 0)
        return true;
    inp_perf_event_close(page);
    return false;
}

static bool open_event(uint64_t period, bool once, int signal, void *_Atomic *page) {
    /* Counting kernel time would need privilege, and its signals would interrupt system calls. */
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0) return false;
    bool opened = direct_signal_here(fd, signal) && map_and_enable(fd, once, page);
    int cause = errno;
    syscall(SYS_close, fd); /* close() is a cancellation point */
    errno = cause;
    return opened;
}

bool inp_perf_event_open(uint64_t period, bool once, int signal, void *_Atomic *page) {
    inp_perf_opens_under_way++;
    errno = EAGAIN;
    bool opened = inp_perf_forks_under_way == 0 && open_event(period, once, signal, page);
    inp_perf_opens_under_way--;
    return opened;
}

void inp_perf_event_close(void *_Atomic *page) {
    void *mapped = atomic_exchange(page, NULL);
    if (mapped) syscall(SYS_munmap, mapped, MAPPING_SIZE);
}
