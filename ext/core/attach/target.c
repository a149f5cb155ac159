#include "attach/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/proc_stat.h"
#include "recording/file_names.h"

static inp_path path_in(pid_t pid, const char *name) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%.200s", pid, name);
    return path;
}

bool inp_target_is_alive(pid_t pid) {
    inp_proc_stat process;
    return pid > 0 && inp_proc_stat_read(pid, &process) && process.state != 'Z';
}

/* Returns the first number after `key`, which for ids is the real one, and sets `effective` to the
 * second. */
static unsigned long read_ids(const char *status, const char *key, unsigned long *effective) {
    char *end = strstr(status, key);
    unsigned long real = end ? strtoul(end + strlen(key), &end, 10) : 0;
    *effective = end ? strtoul(end, NULL, 10) : 0;
    return real;
}

/* A container's paths and users are not ours, so even its root gets only what everyone can read. */
static inp_user reader_of(const inp_target *target, const char *status) {
    struct stat ours, theirs;
    if (stat("/", &ours) == 0 && stat(path_in(target->pid, "root").text, &theirs) == 0 &&
        (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
        return inp_nobody;
    inp_user reader = {target->user, 1, {target->group}};
    char *at = strstr(status, "\nGroups:");
    if (at) at += strlen("\nGroups:");
    while (at && reader.group_count < INP_MOST_GROUPS && *(at += strspn(at, " \t")) >= '0' &&
           *at <= '9')
        reader.groups[reader.group_count++] = (gid_t)strtoul(at, &at, 10);
    return reader;
}

static bool read_status(inp_target *target) {
    inp_buffer status = {0};
    bool is_read = inp_file_read(path_in(target->pid, "status").text, 8192, &status);
    if (is_read) {
        unsigned long user, group, unused;
        target->is_setuid = read_ids(status.data, "\nUid:", &user) != user;
        target->is_setuid |= read_ids(status.data, "\nGid:", &group) != group;
        target->switches = read_ids(status.data, "\nvoluntary_ctxt_switches:", &unused) +
                           read_ids(status.data, "\nnonvoluntary_ctxt_switches:", &unused);
        target->user = (uid_t)user;
        target->group = (gid_t)group;
        target->reader = reader_of(target, status.data);
        const char *name = status.data + strspn(status.data, "Name:") + 1;
        snprintf(target->name, sizeof target->name, "%.*s", (int)strcspn(name, "\n"), name);
        is_read = read_ids(status.data, "\nTgid:", &unused) == (unsigned long)target->pid;
    }
    inp_buffer_free(&status);
    return is_read;
}

static void note_mapping(inp_target *target, char *line, const char *executable) {
    static const char deleted[] = " (deleted)";
    char *end, *path = strchr(line, '/');
    inprof_range range = {.start = strtoul(line, &end, 16)};
    if (!path || *end != '-') return;
    range.end = strtoul(end + 1, &end, 16);
    bool is_executable = strcmp(path, executable) == 0;
    if (inp_text_ends_with(inp_text_of(path), INP_LIVE_SUFFIX))
        snprintf(target->recording.text, sizeof target->recording.text, "%s", path);
    if (inp_text_ends_with(inp_text_of(path), deleted)) path[strlen(path) - strlen(deleted)] = '\0';
    inp_language language = is_executable || strncmp(strrchr(path, '/'), "/lib", 4) == 0
                                ? inp_language_of(path, &target->major, &target->minor)
                                : INP_OTHER_LANGUAGE;
    if (language) target->language = language;
    if ((language || is_executable) && strncmp(end, " rw", 3) == 0 &&
        target->data_count < INP_MOST_DATA_RANGES)
        target->data[target->data_count++] = range;
}

static inp_path link_in(pid_t pid, const char *name) {
    inp_path content = {""};
    if (readlink(path_in(pid, name).text, content.text, sizeof content.text - 1) < 0)
        *content.text = '\0';
    return content;
}

/* Where no live file can be mapped, the drain thread still holds the newest segment open. */
static void find_open_segment(inp_target *target) {
    DIR *threads = opendir(path_in(target->pid, "task").text);
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        char name[64];
        inp_buffer comm = {0};
        snprintf(name, sizeof name, "task/%.16s/comm", entry->d_name);
        bool is_drain = inp_file_read(path_in(target->pid, name).text, 32, &comm) &&
                        strcmp(comm.data, "inprof\n") == 0;
        inp_buffer_free(&comm);
        for (int fd = STDERR_FILENO + 1; is_drain && fd < 8; fd++) {
            snprintf(name, sizeof name, "task/%.16s/fd/%d", entry->d_name, fd);
            inp_path file = link_in(target->pid, name);
            if (inp_text_ends_with(inp_text_of(file.text), INP_RECORDING_SUFFIX))
                target->recording = file;
        }
    }
    if (threads) closedir(threads);
}

bool inp_target_inspect(pid_t pid, inp_target *target) {
    *target = (inp_target){.pid = pid};
    if (!inp_target_is_alive(pid) || !read_status(target)) return false;
    inp_buffer maps = {0};
    inp_path executable = link_in(pid, "exe");
    target->is_inspectable = inp_file_read(path_in(pid, "maps").text, (size_t)64 << 20, &maps);
    char *rest = target->is_inspectable ? maps.data : NULL;
    for (char *line; (line = strsep(&rest, "\n"));)
        note_mapping(target, line, executable.text);
    inp_buffer_free(&maps);
    inp_program program;
    inp_program_inspect(path_in(pid, "exe").text, &program);
    target->is_static = program.is_static;
    if (!*target->recording.text && target->is_inspectable) find_open_segment(target);
    return true;
}

static bool is_among(const inp_buffer *pids, pid_t pid) {
    for (size_t i = 0; i < INP_COUNT(*pids, pid_t); i++)
        if (INP_ITEMS(*pids, pid_t)[i] == pid) return true;
    return false;
}

void inp_target_add_descendants(inp_buffer *pids) {
    inp_buffer processes = {0};
    inp_proc_stat_list(&processes);
    for (size_t at = 0; at < INP_COUNT(*pids, pid_t); at++)
        for (size_t i = 0; i < INP_COUNT(processes, inp_proc_stat); i++) {
            const inp_proc_stat *each = INP_ITEMS(processes, inp_proc_stat) + i;
            if (each->parent == INP_ITEMS(*pids, pid_t)[at] && each->state != 'Z' &&
                !is_among(pids, each->pid))
                inp_buffer_append(pids, &each->pid, sizeof(pid_t));
        }
    inp_buffer_free(&processes);
}
