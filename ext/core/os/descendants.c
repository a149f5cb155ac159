#include "os/descendants.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/capture/clock.h"
#include "os/process.h"

/* The line begins "PID (NAME) STATE PARENT", and a name may hold brackets. */
static bool describe(pid_t pid, inp_buffer *line, inp_descendant *process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    inp_buffer_clear(line);
    if (!inp_file_read(path, 128, line) || !line->size) return false;
    const char *name = strchr(line->data, '('), *end = strrchr(line->data, ')');
    if (!name || !end || end < name || strlen(end) < strlen(") S 1")) return false;
    *process = (inp_descendant){pid, (pid_t)strtol(end + strlen(") S"), NULL, 10), ""};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(end - name - 1), name + 1);
    return true;
}

/* Many kernels are built without the files that list a thread's children. */
static void list_all(inp_buffer *processes) {
    DIR *listing = opendir("/proc");
    inp_buffer line = {0};
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint32_t pid;
        inp_descendant process;
        if (inp_parse_count(entry->d_name, &pid) && (pid_t)pid != getpid() &&
            describe((pid_t)pid, &line, &process))
            inp_buffer_append(processes, &process, sizeof process);
    }
    inp_buffer_free(&line);
    if (listing) closedir(listing);
}

/* Each is taken once, even if pids that were used again during the listing make a circle. */
static void take_children(pid_t parent, inp_buffer *processes, inp_buffer *descendants) {
    for (size_t i = 0; i < INP_COUNT(*processes, inp_descendant); i++) {
        inp_descendant *each = INP_ITEMS(*processes, inp_descendant) + i;
        if (each->parent != parent) continue;
        inp_buffer_append(descendants, each, sizeof *each);
        each->parent = -1;
    }
}

void inp_descendants_list(inp_buffer *descendants) {
    if (!inp_process_has_children()) return;
    inp_buffer processes = {0};
    list_all(&processes);
    size_t next = INP_COUNT(*descendants, inp_descendant);
    take_children(getpid(), &processes, descendants);
    for (; next < INP_COUNT(*descendants, inp_descendant); next++)
        take_children(INP_ITEMS(*descendants, inp_descendant)[next].pid, &processes, descendants);
    inp_buffer_free(&processes);
}

bool inp_descendant_cpu(pid_t pid, uint64_t *cpu) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return false;
    *cpu = (uint64_t)used.tv_sec * INP_SECOND + (uint64_t)used.tv_nsec;
    return true;
}
