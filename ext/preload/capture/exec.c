/* Stands in for the C library's exec and spawn functions, to hand the library on to each program
 * that can load it. An exec that goes round these hands nothing on, and so harms nothing.
 * Context: wherever those may be called, a signal handler and the child of vfork included. */
#include <alloca.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "child_environment.h"
#include "decimal.h"
#include "missed.h"
#include "tree/preload_protocol.h"

/* It holds the arguments of one call, of either kind. */
typedef struct launch {
    const char *file;
    bool searches;
    char *const *arguments;
    const int *descriptor; /* for fexecve alone, whose `file` is that descriptor's path */

    /* These are for a spawn alone. */
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} launch;

/* It gives 0 or an errno, as posix_spawn does. */
static int call_next(char *const *environment, char *const *changed, void *context) {
    (void)changed;
    const launch *call = context;
    const inp_preloaded *self = inp_self();
    if (call->pid)
        return (call->searches ? self->posix_spawnp : self->posix_spawn)(
            call->pid, call->file, call->actions, call->attributes, call->arguments, environment);
    if (call->descriptor)
        self->fexecve(*call->descriptor, call->arguments, environment);
    else
        (call->searches ? self->execvpe : self->execve)(call->file, call->arguments, environment);
    return errno;
}

/* It gives why nothing in the program will be able to say that it is missed, or NULL. */
static const char *why_missed(const inp_executable *program, char *const *environment) {
    if (inp_variable_in(environment, INP_PRELOAD_VARIABLE))
        return program->is_frozen ? "it is frozen, and cannot load " INP_PRELOADED_LIBRARY : NULL;
    return (program->is_python || program->is_ruby) &&
                   !inp_variable_in(environment, "_INPROF_FAMILY")
               ? "it was given an environment without inprof's variables"
               : NULL;
}

static int carry_out(launch *call, char *const *environment) {
    if (!call->file) return call_next(environment, NULL, call);
    inp_executable program = inp_executable_inspect(call->file, call->searches, environment);
    const char *reason = why_missed(&program, environment);
    if (reason && !call->pid) inp_note_missed(getpid(), call->file, reason);
    int cause = inp_with_child_environment(&program, environment, call_next, call);
    if (cause == E2BIG) cause = call_next(environment, NULL, call); /* it may fit without ours */
    if (reason && cause == 0) inp_note_missed(*call->pid, call->file, reason);
    return cause;
}

/* ITIMER_PROF outlives an exec and its handler does not, so the new program would be killed. */
static bool stop_profiling_timer(struct itimerval *before) {
    struct sigaction action;
    return sigaction(SIGPROF, NULL, &action) == 0 && (action.sa_flags & SA_SIGINFO) &&
           syscall(SYS_setitimer, ITIMER_PROF, &(struct itimerval){0}, before) == 0;
}

static int replace_process(launch call, char *const *environment) {
    struct itimerval timer;
    bool is_stopped = stop_profiling_timer(&timer);
    int cause = carry_out(&call, environment);
    if (is_stopped) syscall(SYS_setitimer, ITIMER_PROF, &timer, NULL);
    errno = cause;
    return -1;
}

static int exec(const char *file, bool searches, char *const *arguments, char *const *environment) {
    return replace_process((launch){.file = file, .searches = searches, .arguments = arguments},
                           environment);
}

static int spawn(launch call, char *const *environment) {
    int host_errno = errno;
    pid_t pid;
    if (!call.pid) call.pid = &pid;
    int cause = carry_out(&call, environment);
    errno = cause ? cause : host_errno;
    return cause;
}

/* The environment follows the NULL that ends the arguments, if `has_environment`. */
static int exec_list(const char *file, bool searches, bool has_environment, const char *first,
                     va_list rest) {
    va_list again;
    va_copy(again, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(again, const char *))
        count++;
    va_end(again);
    const char **arguments = (const char **)alloca(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = i == 0 ? first : va_arg(rest, const char *);
    return exec(file, searches, (char *const *)arguments,
                has_environment ? va_arg(rest, char *const *) : environ);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

INP_EXPORTED int execve(const char *path, char *const arguments[], char *const environment[]) {
    return exec(path, false, arguments, environment);
}

INP_EXPORTED int execv(const char *path, char *const arguments[]) {
    return exec(path, false, arguments, environ);
}

INP_EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[]) {
    return exec(file, true, arguments, environment);
}

INP_EXPORTED int execvp(const char *file, char *const arguments[]) {
    return exec(file, true, arguments, environ);
}

INP_EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[]) {
    char path[32] = "/proc/self/fd/";
    inp_put_decimal((unsigned)fd, path + strlen(path));
    return replace_process((launch){.file = path, .arguments = arguments, .descriptor = &fd},
                           environment);
}

INP_EXPORTED int execl(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(path, false, false, first, rest);
    va_end(rest);
    return result;
}

INP_EXPORTED int execle(const char *path, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(path, false, true, first, rest);
    va_end(rest);
    return result;
}

INP_EXPORTED int execlp(const char *file, const char *first, ...) {
    va_list rest;
    va_start(rest, first);
    int result = exec_list(file, true, false, first, rest);
    va_end(rest);
    return result;
}

INP_EXPORTED int posix_spawn(pid_t *pid, const char *path,
                             const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const arguments[],
                             char *const environment[]) {
    return spawn((launch){path, false, arguments, NULL, pid, actions, attributes}, environment);
}

INP_EXPORTED int posix_spawnp(pid_t *pid, const char *file,
                              const posix_spawn_file_actions_t *actions,
                              const posix_spawnattr_t *attributes, char *const arguments[],
                              char *const environment[]) {
    return spawn((launch){file, true, arguments, NULL, pid, actions, attributes}, environment);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
