#include "os/pid_space.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/process.h"

static bool proc_has_our_pids(void) {
    char target[16] = "";
    return readlink("/proc/self", target, sizeof target - 1) > 0 &&
           strtol(target, NULL, 10) == getpid();
}

inp_pid_space inp_pid_space_of_self(void) {
    /* A time namespace shifts the start times that /proc shows. */
    struct stat clocks = {0};
    stat("/proc/self/ns/time", &clocks);
    const uint64_t namespaces[] = {inp_pid_namespace(), clocks.st_ino};
    if (!namespaces[0]) return (inp_pid_space){0};
    inp_buffer facts = {0};
    inp_file_read("/proc/sys/kernel/random/boot_id", 64, &facts);
    inp_buffer_append(&facts, namespaces, sizeof namespaces);
    uint64_t key = inp_text_fingerprint(INP_FINGERPRINT_SEED, inp_buffer_text(&facts)) >> 1;
    inp_buffer_free(&facts);
    uint64_t birth = proc_has_our_pids() ? inp_process_birth(getpid()) : 0;
    return (inp_pid_space){key, birth == UINT64_MAX ? 0 : birth};
}

bool inp_pid_space_has_lost(inp_pid_space space, pid_t pid, uint64_t birth) {
    if (pid <= 0) return false;
    if (kill(pid, 0) != 0 && errno == ESRCH) return true;
    if (!space.own_birth) return false;
    uint64_t found = inp_process_birth(pid);
    return found == 0 || (birth && found != UINT64_MAX && found != birth);
}
