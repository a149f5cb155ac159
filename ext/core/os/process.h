/* What Linux tells about this process and others, and this process's command line.
 * Context: anywhere but a signal handler. */
#ifndef INP_OS_PROCESS_H
#define INP_OS_PROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

/* Appends up to `limit` bytes of the command line, each argument followed by a NUL. */
void inp_process_command(size_t limit, inp_buffer *arguments);

/* Gives the path that the running file has, or had before an upgrade. It is empty if unknown. */
void inp_process_executable(char *path, size_t capacity);

/* Overwrites the command line with as much of `title` as fits. */
void inp_process_retitle(inprof_text title);

/* Masks the credentials of base/secrets.h in the value of `flag` on the command line. That changes
 * `argv` too. */
void inp_process_mask_secrets(const char *flag);

/* Returns a number that is larger for a younger process. It returns 0 once the process has ended,
 * even if nobody has waited for it, and UINT64_MAX if /proc hides the process. */
uint64_t inp_process_birth(pid_t pid);

/* Returns whether the process has ended, even if nobody has waited for it. */
bool inp_process_has_ended(pid_t pid);

/* Returns whether this process has a child that it has not yet waited for. */
bool inp_process_has_children(void);

/* Returns a number that is equal for processes that know each other by the same pids. */
uint64_t inp_pid_namespace(void);

/* Returns whether the process has closed or replaced the stderr that this one logs to. */
bool inp_process_has_other_stderr(pid_t pid);

#endif
