#include "os/process.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/secrets.h"
#include "base/text.h"
#include "files/file.h"
#include "os/proc_stat.h"

void inp_process_command(size_t limit, inp_buffer *arguments) {
    inp_file_read("/proc/self/cmdline", limit, arguments);
}

void inp_process_executable(char *path, size_t capacity) {
    static const char mark[] = " (deleted)";
    memset(path, 0, capacity);
    if (readlink("/proc/self/exe", path, capacity - 1) > 0 &&
        inp_text_ends_with(inp_text_of(path), mark))
        *strrchr(path, ' ') = '\0';
}

static bool is_gone(pid_t pid) {
    return pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

uint64_t inp_process_birth(pid_t pid) {
    uint64_t if_hidden = is_gone(pid) ? 0 : UINT64_MAX;
    inp_proc_stat process;
    if (pid <= 0 || !inp_proc_stat_read(pid, &process)) return if_hidden;
    bool is_zombie = process.state == 'Z' && process.threads <= 1;
    return is_zombie ? 0 : process.start_time + 1;
}

/* Finds the memory that holds the command line. gVisor does not give its addresses, but there it
 * begins with the program's name. Both are 0 if it cannot be found. */
static void find_arguments(uintptr_t *start, uintptr_t *end) {
    inp_proc_stat own;
    inp_proc_stat_read(0, &own);
    *start = own.arguments_start;
    *end = own.arguments_end;
    if (*start) return;
    inp_buffer arguments = {0};
    inp_process_command(INT_MAX, &arguments);
    size_t same = 0;
    while (same < arguments.size && program_invocation_name[same] == arguments.data[same])
        same++;
    *start = same == arguments.size ? (uintptr_t)program_invocation_name : 0;
    *end = *start ? *start + same : 0;
    inp_buffer_free(&arguments);
}

void inp_process_mask_secrets(const char *flag) {
    uintptr_t start, end;
    find_arguments(&start, &end);
    bool is_value = false;
    for (char *word = (char *)start; start && word < (char *)end;) {
        size_t size = strnlen(word, end - (uintptr_t)word),
               skipped = is_value ? 0 : strlen(flag) + 1;
        bool is_flag = strncmp(word, flag, strlen(flag)) == 0;
        if (size == 2 && memcmp(word, "--", 2) == 0) break;
        if (is_value || (is_flag && size > skipped && word[skipped - 1] == '='))
            inp_secrets_mask(word + skipped, size - skipped);
        is_value = !is_value && is_flag && size == strlen(flag);
        word += size + 1;
    }
}

void inp_process_retitle(inprof_text title) {
    uintptr_t start, end;
    find_arguments(&start, &end);
    if (!start || end <= start) return;
    memset((char *)start, 0, end - start);
    memcpy((char *)start, title.data, title.size < end - start ? title.size : end - start - 1);
}

bool inp_process_has_ended(pid_t pid) {
    return is_gone(pid) || inp_process_birth(pid) == 0;
}

bool inp_process_has_children(void) {
    siginfo_t unused;
    return waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

uint64_t inp_pid_namespace(void) {
    struct stat file;
    return stat("/proc/self/ns/pid", &file) == 0 ? file.st_ino : 0;
}

bool inp_process_has_other_stderr(pid_t pid) {
    char path[32];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/2", pid);
    if (stat(path, &file) == 0) return !inp_log_goes_to(&file);
    /* A process that is exiting has lost its working directory too. */
    bool is_closed = errno == ENOENT;
    snprintf(path, sizeof path, "/proc/%d/cwd", pid);
    return is_closed && stat(path, &file) == 0;
}
