/* The process as a whole. Context: anywhere but a signal handler. */
#ifndef INP_OS_PROCESS_H
#define INP_OS_PROCESS_H

#include <sys/types.h>

#include "base/buffer.h"

/* Keeps no state, so a forked child does not repeat its parent. */
uint64_t inp_random(void);

/* From 0 to `bound` less one, and far cheaper. The state begins as any number. */
static inline uint64_t inp_random_below(uint64_t *state, uint64_t bound) {
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}

/* Appends up to `limit` bytes of the command line, each argument followed by a NUL. */
void inp_process_command(size_t limit, inp_buffer *arguments);

/* Gives the path that the running file has, or had before an upgrade. It is empty if unknown. */
void inp_process_executable(char *path, size_t capacity);

/* Overwrites the command line, as far as it has room. */
void inp_process_retitle(inprof_text title);

/* Puts /dev/null in place of each descriptor that an exec'd child has inherited, so that its peers
 * see the end of a pipe when that child closes it. */
void inp_process_let_go_of_descriptors(bool keeps_stderr);

/* From /proc/self/stat, whose fields count from 1. The state is given as its letter. 0 if unknown.
 */
uint64_t inp_process_status(unsigned field);

/* Takes what base/secrets.h knows out of that flag's value in the command line, and so in `argv`.
 */
void inp_process_mask_secrets(const char *flag);

/* A number that is larger for a younger process. 0 once it has ended, even if nobody has waited for
 * it, and UINT64_MAX if /proc hides it. */
uint64_t inp_process_birth(pid_t pid);

/* Even if nobody has waited for it. */
bool inp_process_has_ended(pid_t pid);

bool inp_process_has_children(void);

/* Equal for processes that know each other by the same pids. */
uint64_t inp_pid_namespace(void);

/* Notes which file stderr is. inp_log writes to no other, whatever takes that descriptor later. */
void inp_remember_stderr(void);

/* Whether that process has closed the one that was noted, or has replaced it. */
bool inp_process_has_other_stderr(pid_t pid);

/* A full pipe does not hold the caller up, nor does a closed one kill it. */
void inp_write_harmlessly(int fd, const char *line, size_t size);

/* One line on stderr, from any thread. */
void inp_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define INP_LOG_VARIABLE "INPROF_LOG"

/* The same, with the pid, if the variable said "debug" when stderr was last noted. */
void inp_debug(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
