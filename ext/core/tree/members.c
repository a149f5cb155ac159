#include "tree/members.h"

#include <dirent.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/process.h"
#include "recording/file_names.h"
#include "tree/child_config_fields.h"

/* An interpreter has joined by then, or never will. */
enum { LONGEST_START_SECONDS = 5 };

typedef struct proc_path {
    char text[48];
} proc_path;

static proc_path path_of(pid_t pid, const char *name) {
    proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

static bool mentions(pid_t pid, const char *name, const char *words) {
    inp_buffer content = {0};
    bool does = inp_file_read(path_of(pid, name).text, 16 << 20, &content) &&
                memmem(content.data, content.size, words, strlen(words));
    inp_buffer_free(&content);
    return does;
}

bool inp_process_is_member(pid_t pid, uint64_t tree) {
    char name[32];
    snprintf(name, sizeof name, INP_TREE_NAME, tree);
    return mentions(pid, "maps", name);
}

/* These are multiprocessing's and loky's. */
bool inp_member_is_helper(pid_t pid) {
    return mentions(pid, "cmdline", ".resource_tracker import main") ||
           mentions(pid, "cmdline", "multiprocessing.forkserver import main");
}

/* Returns 0 after the last. */
static pid_t next_other(DIR *processes) {
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        uint32_t pid;
        if (inp_parse_count(entry->d_name, &pid) && (pid_t)pid != getpid()) return (pid_t)pid;
    }
    return 0;
}

/* Returns the first other process that passes the test, or 0. */
static pid_t find(bool (*test)(pid_t, uint64_t), uint64_t tree) {
    DIR *processes = opendir("/proc");
    pid_t pid;
    do
        pid = next_other(processes);
    while (pid && !test(pid, tree));
    if (processes) closedir(processes);
    return pid;
}

typedef struct program {
    char name[NAME_MAX + 1];
} program;

static program program_of(pid_t pid) {
    char path[PATH_MAX] = "";
    program found = {""};
    if (readlink(path_of(pid, "exe").text, path, sizeof path - 1) > 0)
        snprintf(found.name, sizeof found.name, "%.*s", NAME_MAX, basename(path));
    return found;
}

/* The program of another user's process is hidden, but not its command line. */
bool inp_member_is_interpreter(pid_t pid) {
    program of = program_of(pid);
    if (!of.name[0]) return mentions(pid, "cmdline", "python") || mentions(pid, "cmdline", "ruby");
    return strstr(of.name, "python") || strstr(of.name, "pypy") || strstr(of.name, "ruby") ||
           strcmp(of.name, program_of(getpid()).name) == 0;
}

static bool is_shell(const program *of) {
    static const char *const shells[] = {"sh", "bash", "dash", "ash", "ksh", "zsh", "busybox"};
    for (size_t i = 0; i < INP_LENGTH(shells); i++)
        if (strcmp(of->name, shells[i]) == 0) return true;
    return false;
}

static bool has_child_config(pid_t pid, uint64_t tree) {
    char child_config[32];
    snprintf(child_config, sizeof child_config, INP_TREE_FIELD, tree);
    return mentions(pid, "environ", child_config);
}

static bool is_shell_of(pid_t pid, uint64_t tree) {
    program of = program_of(pid);
    return is_shell(&of) && has_child_config(pid, tree);
}

pid_t inp_members_find_shell(uint64_t tree) {
    return find(is_shell_of, tree);
}

void inp_members_list(uint64_t tree, pid_t left_out, inp_buffer *pids) {
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_other(processes));)
        if (pid != left_out && (is_shell_of(pid, tree) ||
                                (inp_process_is_member(pid, tree) && !inp_member_is_helper(pid))))
            inp_buffer_append(pids, &pid, sizeof pid);
    if (processes) closedir(processes);
}

void inp_member_describe(pid_t pid, inp_buffer *out) {
    inp_buffer name = {0};
    inp_buffer_printf(out, "pid %d", pid);
    if (inp_file_read(path_of(pid, "comm").text, 64, &name) && name.size > 1)
        inp_buffer_printf(out, " (%.*s)", (int)name.size - 1, name.data);
    inp_buffer_free(&name);
}

static bool is_young(pid_t pid) {
    struct timespec now = {0};
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t birth = inp_process_birth(pid);
    return birth != 0 && birth != UINT64_MAX &&
           (time_t)(birth / (uint64_t)sysconf(_SC_CLK_TCK)) + LONGEST_START_SECONDS >= now.tv_sec;
}

static bool may_become_interpreter(pid_t pid) {
    static const char *const beginnings[] = {"python", "ruby", "env", "nohup", "setsid"};
    program of = program_of(pid);
    for (size_t i = 0; i < INP_LENGTH(beginnings); i++)
        if (inp_text_starts_with(inp_text_of(of.name), beginnings[i])) return true;
    return is_shell(&of);
}

/* The child config that a process came with names the process itself only after its own exec. */
static bool has_replaced_member(pid_t pid) {
    char parent[32];
    snprintf(parent, sizeof parent, INP_PARENT_PID_FIELD, (unsigned)pid);
    return mentions(pid, "environ", parent);
}

static bool is_starting(pid_t pid, uint64_t tree) {
    return may_become_interpreter(pid) &&
           (mentions(pid, "stat", ") R ") || mentions(pid, "stat", ") D ")) &&
           has_child_config(pid, tree) && (is_young(pid) || has_replaced_member(pid)) &&
           !inp_member_is_helper(pid) && !mentions(pid, "maps", ".tree");
}

bool inp_members_are_starting(uint64_t tree) {
    return find(is_starting, tree) != 0;
}
