/* For LD_PRELOAD. The size of the file that CLOCK_FILE names, less a day, is the number of seconds
 * that the time of day is ahead. With COARSE_CLOCKS, CPU clocks move in ticks of 10 ms. With
 * HOLD_FILE, writes of all threads but the first wait while that file exists, and give it a byte.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { DAY = 86400, TICK = 10000000 };

static const char *file, *is_coarse, *hold_file;

__attribute__((constructor)) static void read_variables(void) {
    file = getenv("CLOCK_FILE");
    is_coarse = getenv("COARSE_CLOCKS");
    hold_file = getenv("HOLD_FILE");
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    if (syscall(SYS_clock_gettime, clock_id, tp) != 0) return -1;
    struct stat status;
    if (clock_id == CLOCK_REALTIME && file && stat(file, &status) == 0)
        tp->tv_sec += status.st_size - DAY;
    if (is_coarse && (clock_id < 0 || clock_id == CLOCK_PROCESS_CPUTIME_ID ||
                      clock_id == CLOCK_THREAD_CPUTIME_ID))
        tp->tv_nsec -= tp->tv_nsec % TICK;
    return 0;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    while (hold_file && syscall(SYS_gettid) != getpid() && truncate(hold_file, 1) == 0)
        usleep(10000);
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
