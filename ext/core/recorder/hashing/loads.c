#include "recorder/hashing/loads.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "os/capture/steady_clock.h"
#include "os/proc_stat.h"
#include "os/process.h"

/* A large Rails application loads 5,000 files. A load that finds no slot counts as not seen. */
enum { SLOT_COUNT = 8192, MOST_PROBES = 64 };

/* This is the latest load under one name. */
typedef struct slot {
    _Atomic uint64_t name; /* It is a fingerprint, or 0 while the slot is free. */
    _Atomic uint64_t stamp;
    _Atomic uint64_t since; /* It was first loaded with that stamp then, by the monotonic clock. */
    const char *_Atomic path;
} slot;

static slot slots[SLOT_COUNT];
static _Atomic int64_t start_time;
static const char *_Atomic start_directory;

static slot *slot_of(inprof_text name, bool may_take) {
    uint64_t key = inp_text_fingerprint(INP_FINGERPRINT_SEED, name) | 1;
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        slot *each = &slots[((key >> 20) + probe) % SLOT_COUNT];
        uint64_t found = each->name;
        if (!found && !may_take) return NULL;
        if (!found && atomic_compare_exchange_strong(&each->name, &found, key)) return each;
        if (found == key) return each;
    }
    return NULL;
}

uint64_t inp_file_stamp(const struct stat *status) {
    const uint64_t parts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};
    const inprof_text bytes = {(const char *)parts, sizeof parts};
    return inp_text_fingerprint(INP_FINGERPRINT_SEED, bytes) | 1;
}

bool inp_may_name_file(inprof_text name) {
    return name.size && name.size < PATH_MAX && *name.data != '<' && *name.data != '(' &&
           !memchr(name.data, '\0', name.size);
}

/* Another thread may be reading the path that is replaced, so that is never freed. */
static void note_path(slot *load, const char *path) {
    char real[PATH_MAX];
    const char *known = load->path;
    if (realpath(path, real) && (!known || strcmp(known, real) != 0)) load->path = strdup(real);
}

void inprof_source_loaded(inprof_text name, const char *path) {
    int host_errno = errno;
    struct stat status;
    bool is_file = inp_may_name_file(name) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    slot *load = is_file ? slot_of(name, true) : NULL;
    if (load && load->stamp != inp_file_stamp(&status)) {
        load->since = inp_monotonic_time();
        if (*path != '/' || !inp_text_is(name, path)) note_path(load, path);
        load->stamp = inp_file_stamp(&status);
    }
    errno = host_errno;
}

inp_load inp_load_of(inprof_text name, int64_t time) {
    const slot *load = slot_of(name, false);
    if (!load) return (inp_load){0};
    inp_load latest = {.stamp = load->stamp};
    latest.path = load->path;
    if (time < inp_steady_time_at(load->since)) latest.stamp = 0;
    return latest;
}

/* A worker that has not exec'd since its fork runs what its parent had loaded. */
static pid_t process_that_loaded(void) {
    enum { FORKED_WITHOUT_EXEC = 0x40 };
    char path[32];
    struct stat own, parents;
    snprintf(path, sizeof path, "/proc/%d/exe", getppid());
    inp_proc_stat process;
    bool is_worker = inp_proc_stat_read(0, &process) && (process.flags & FORKED_WITHOUT_EXEC) &&
                     stat("/proc/self/exe", &own) == 0 && stat(path, &parents) == 0 &&
                     own.st_dev == parents.st_dev && own.st_ino == parents.st_ino;
    return is_worker ? getppid() : getpid();
}

/* The kernel tells when a process was forked, and not when it exec'd. A young one that has had
 * children was most likely a shell that fetched the code first, so its CPU time tells more. */
static int64_t age_of_program(void) {
    const int64_t second = INP_SECOND / INP_MICROSECOND, longest_script = 300 * second;
    int64_t busy = (int64_t)(inp_process_cpu() / INP_MICROSECOND);
    pid_t loader = process_that_loaded();
    uint64_t birth = inp_process_birth(loader); /* It is rounded up to a tick. */
    struct timespec uptime;
    if (birth <= 1 || birth == UINT64_MAX || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
        return busy;
    int64_t age = uptime.tv_sec * second + uptime.tv_nsec / 1000 -
                  (int64_t)birth * (second / sysconf(_SC_CLK_TCK));
    struct rusage children;
    bool was_shell = loader == getpid() && age < longest_script &&
                     getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt > 0;
    return age < 0 || (was_shell && busy < age) ? busy : age;
}

void inprof_source_begin(void) {
    /* An interpreter takes this many microseconds to reach the program's first file, which a shell
     * may have written between its own start and the exec. */
    enum { SHORTEST_START = 10000 };
    if (start_time) return;
    int host_errno = errno;
    int64_t age = age_of_program();
    age = age > SHORTEST_START ? age - SHORTEST_START : 0;
    if (atomic_compare_exchange_strong(&start_time, &(int64_t){0}, inp_wall_time() - age))
        start_directory = getcwd(NULL, 0);
    errno = host_errno;
}

inp_program_start inp_program_start_of_process(void) {
    return (inp_program_start){start_time, start_directory};
}
