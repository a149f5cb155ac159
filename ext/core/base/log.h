/* Messages to the user on stderr. Writing one never blocks for long and never raises a signal.
 * Context: any thread, but not a signal handler or a fork hook. */
#ifndef INP_BASE_LOG_H
#define INP_BASE_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* This environment variable turns inp_debug on when its value is "debug". */
#define INP_LOG_VARIABLE "INPROF_LOG"

/* Notes which file stderr is, and reads INP_LOG_VARIABLE. The log goes to that file alone, so that
 * it cannot end up in another that the host opens later under the same descriptor. */
void inp_remember_stderr(void);

/* Returns whether `file` is the one that inp_remember_stderr noted. */
bool inp_log_goes_to(const struct stat *file);

/* Writes one line that begins "inprof: ", with control characters masked. */
void inp_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes one line with the pid if INP_LOG_VARIABLE asks for it. It leaves errno as it was. */
void inp_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes to a descriptor that may be a pipe. It drops the bytes if the pipe stays full for 100 ms,
 * and a closed pipe raises no SIGPIPE. */
void inp_write_harmlessly(int fd, const char *bytes, size_t size);

#endif
