#include "os/proc_stat.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"

/* These are the numbers of the fields in proc(5). */
enum {
    STATE = 3,
    PARENT = 4,
    FLAGS = 9,
    THREADS = 20,
    START_TIME = 22,
    ARGUMENTS_START = 48,
    ARGUMENTS_END = 49
};

/* The line begins "PID (NAME) STATE ", and the name may hold spaces and brackets. */
static bool parse(const char *line, inp_proc_stat *process) {
    const char *name = strchr(line, '('), *at = strrchr(line, ')');
    if (!name || !at || at < name || strlen(at) < strlen(") S 1")) return false;
    process->pid = (pid_t)strtol(line, NULL, 10);
    snprintf(process->name, sizeof process->name, "%.*s", (int)(at - name - 1), name + 1);
    at += strlen(") ");
    process->state = *at;

    uint64_t fields[ARGUMENTS_END + 1] = {0};
    for (size_t i = STATE + 1; i < INP_LENGTH(fields) && (at = strchr(at + 1, ' ')); i++)
        fields[i] = strtoull(at, NULL, 10);
    process->parent = (pid_t)fields[PARENT];
    process->flags = (uint32_t)fields[FLAGS];
    process->threads = fields[THREADS];
    process->start_time = fields[START_TIME];
    process->arguments_start = fields[ARGUMENTS_START];
    process->arguments_end = fields[ARGUMENTS_END];
    return true;
}

bool inp_proc_stat_read(pid_t pid, inp_proc_stat *process) {
    char path[32] = "/proc/self/stat";
    if (pid) snprintf(path, sizeof path, "/proc/%d/stat", pid);
    *process = (inp_proc_stat){0};
    inp_buffer line = {0};
    bool is_read = inp_file_read(path, 4096, &line) && parse(line.data, process);
    inp_buffer_free(&line);
    return is_read;
}

void inp_proc_stat_list(inp_buffer *processes) {
    DIR *listing = opendir("/proc");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        uint32_t pid;
        inp_proc_stat process;
        if (inp_parse_count(entry->d_name, &pid) && (pid_t)pid != getpid() &&
            inp_proc_stat_read((pid_t)pid, &process))
            inp_buffer_append(processes, &process, sizeof process);
    }
    if (listing) closedir(listing);
}
