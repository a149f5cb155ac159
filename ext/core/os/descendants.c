#include "os/descendants.h"

#include <time.h>
#include <unistd.h>

#include "os/capture/clock.h"
#include "os/process.h"

/* Takes each process once, even if pids that were used again during the listing make a circle. */
static void take_children(pid_t parent, inp_buffer *processes, inp_buffer *descendants) {
    for (size_t i = 0; i < INP_COUNT(*processes, inp_proc_stat); i++) {
        inp_proc_stat *each = INP_ITEMS(*processes, inp_proc_stat) + i;
        if (each->parent != parent) continue;
        inp_buffer_append(descendants, each, sizeof *each);
        each->parent = -1;
    }
}

void inp_descendants_list(inp_buffer *descendants) {
    if (!inp_process_has_children()) return;
    inp_buffer processes = {0};
    /* Many kernels are built without the files that list a thread's children. */
    inp_proc_stat_list(&processes);
    size_t next = INP_COUNT(*descendants, inp_proc_stat);
    take_children(getpid(), &processes, descendants);
    for (; next < INP_COUNT(*descendants, inp_proc_stat); next++)
        take_children(INP_ITEMS(*descendants, inp_proc_stat)[next].pid, &processes, descendants);
    inp_buffer_free(&processes);
}

bool inp_descendant_cpu(pid_t pid, uint64_t *cpu) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return false;
    *cpu = (uint64_t)used.tv_sec * INP_SECOND + (uint64_t)used.tv_nsec;
    return true;
}
