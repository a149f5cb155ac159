#include "attach/strategy.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "os/capture/system.h"
#include "os/channel.h"
#include "output/attach_lock.h"
#include "tree/child_config.h"

#define STANDBY_ADVICE "Restart it under `inprof run --standby`, or with the option `standby`"

enum { ANSWER_MILLISECONDS = 600, RETRY_MILLISECONDS = 10 };

/* A target runs this script. What is formatted into it has no quotes or control characters. */
#define SCRIPT                                                                                     \
    "try:\n"                                                                                       \
    "    from inprof._sampling import attach\n"                                                    \
    "    attach('%s')\n"                                                                           \
    "except Exception as error:\n"                                                                 \
    "    if isinstance(error, ImportError):\n"                                                     \
    "        error = f'inprof is not installed there, or is too old ({error}): install it'\n"      \
    "    try:\n"                                                                                   \
    "        with open('%s/%d-call" INP_REFUSAL_SUFFIX "', 'wb') as file:\n"                       \
    "            file.write(str(error).encode(errors='replace'))\n"                                \
    "    except OSError:\n"                                                                        \
    "        pass\n"

static inp_path script_in(const inp_path *top, pid_t pid) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.200s/%d.py", top->text, pid);
    return path;
}

static bool call_python(const inp_target *target, const inp_workdir *workdir,
                        const char *user_directory, const char *child_config, inp_pep768_call *call,
                        inprof_error *error) {
    inp_buffer script = {0};
    inp_path path = script_in(&workdir->top.ours, target->pid);
    unlink(path.text);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    bool is_written =
        fd >= 0 && inp_buffer_printf(&script, SCRIPT, child_config, user_directory, target->pid) &&
        inp_file_write_at(fd, 0, inp_buffer_text(&script)) &&
        (geteuid() != 0 || fchown(fd, target->user, target->group) == 0);
    if (!is_written) inp_fail_errno(error, "the script for it cannot be written");
    if (fd >= 0) close(fd);
    inp_buffer_free(&script);
    return is_written &&
           inp_pep768_call_make(target, script_in(&workdir->top.theirs, target->pid).text, call,
                                error);
}

bool inp_attach_withdraw_script(const inp_workdir *workdir, const inp_pep768_call *call) {
    return inp_pep768_call_withdraw(call, script_in(&workdir->top.theirs, call->pid).text);
}

static bool is_older(const inp_target *target, int major, int minor) {
    return target->major &&
           (target->major != major ? target->major < major : target->minor < minor);
}

static bool is_in_other_namespace(const inp_target *target, const char *kind) {
    char path[64], own_path[64];
    struct stat its, own;
    snprintf(path, sizeof path, "/proc/%d/ns/%s", target->pid, kind);
    snprintf(own_path, sizeof own_path, "/proc/self/ns/%s", kind);
    return stat(path, &its) == 0 && stat(own_path, &own) == 0 && its.st_ino != own.st_ino;
}

/* Returns whether PEP 768 is worth a try. If not, the error says why a process that does not stand
 * by cannot be sampled. */
static bool supports_pep768(const inp_target *target, inprof_error *error) {
    const char *language = target->language == INP_PYTHON ? "Python" : "Ruby";
    if (!target->is_inspectable)
        return inp_fail(error, INPROF_SYSTEM,
                        "it is not standing by, and there is no ptrace permission for it, as it "
                        "has changed its user or is not dumpable. Use sudo");
    if (!target->language && target->is_static)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "it is a static binary, into which nothing can be loaded. If it holds "
                        "Python or Ruby, use a build that is linked dynamically");
    if (!target->language)
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "it is not Python or Ruby, and nor is any child of it. Check the pid, or "
                        "use a native profiler such as perf");
    if (is_older(target, 3, target->language == INP_PYTHON ? 11 : 1))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "it is %s %d.%d, and inprof supports Python from 3.11 and Ruby from 3.1. "
                        "Run the program on one of those",
                        language, target->major, target->minor);
    bool has_to_stand_by = target->language == INP_RUBY || is_older(target, 3, 14);
    if (has_to_stand_by && is_in_other_namespace(target, "net"))
        return inp_fail(
            error, INPROF_BAD_STATE,
            "it has a network namespace of its own. If it stands by, use `nsenter -n -t "
            "%d inprof attach %d`",
            target->pid, target->pid);
    if (has_to_stand_by)
        return inp_fail(error, INPROF_BAD_STATE,
                        "it is not standing by, which %s has to. " STANDBY_ADVICE,
                        target->language == INP_RUBY ? "Ruby" : "Python before 3.14");
    return true;
}

static bool is_within_reach(const inp_target *target, inprof_error *error) {
    if (geteuid() != 0 && target->is_setuid)
        return inp_fail(error, INPROF_SYSTEM,
                        "it runs setuid or setgid, so only root may profile it. Use sudo");
    if (geteuid() != 0 && target->user != geteuid())
        return inp_fail(error, INPROF_SYSTEM,
                        "it belongs to another user (uid %u). Run inprof as that user, or use sudo",
                        target->user);
    if (is_in_other_namespace(target, "pid"))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "it runs in another container. Run inprof inside that, as with `docker "
                        "exec`");
    return true;
}

static bool ask(pid_t pid, const char *request, char answer[INP_LONGEST_ANSWER], bool is_patient) {
    uint64_t start = inp_monotonic_time();
    while (!inp_channel_ask(pid, request, answer, ANSWER_MILLISECONDS)) {
        bool listens = errno != ECONNREFUSED;
        uint64_t patience = listens      ? 300 * INP_MILLISECOND
                            : is_patient ? 150 * INP_MILLISECOND
                                         : 0;
        if (inp_monotonic_time() - start >= patience) return false;
        poll(NULL, 0, RETRY_MILLISECONDS);
    }
    return true;
}

static inp_attach_method request_session(const inp_target *target, const inp_workdir *workdir,
                                         const char *user_directory, const char *request,
                                         bool is_patient, inp_pep768_call *call,
                                         inprof_error *error) {
    char answer[INP_LONGEST_ANSWER];
    bool can_be_called = supports_pep768(target, error);
    is_patient &= !can_be_called && (target->language || !target->is_inspectable);
    if (ask(target->pid, request, answer, is_patient)) {
        if (strcmp(answer, INP_ANSWER_DONE) == 0) return INP_METHOD_STANDBY;
        bool is_busy = !inp_text_starts_with(inp_text_of(answer), INP_ANSWER_REFUSED);
        inp_fail(error, INPROF_BAD_STATE, "%s",
                 is_busy ? "it is sampling already, into files that cannot be found. Try again, "
                           "or use sudo"
                         : answer + strlen(INP_ANSWER_REFUSED));
        return INP_METHOD_NONE;
    }
    if (errno != ECONNREFUSED) {
        inp_fail_errno(error, "it stands by, but does not answer (is it stopped?)");
        return INP_METHOD_NONE;
    }
    return can_be_called && call_python(target, workdir, user_directory,
                                        request + strlen(INP_REQUEST_TO_HOST), call, error)
               ? INP_METHOD_PEP768
               : INP_METHOD_NONE;
}

/* An attach that was killed a moment ago leaves sampling that is about to end. */
static bool has_own_recording(const inp_target *target) {
    inp_output output;
    snprintf(output.directory, sizeof output.directory, "%s", target->recording.text);
    char *slash = strrchr(output.directory, '/');
    if (!slash) return false;
    *slash = '\0';
    return !strstr(output.directory, "/" INP_ATTACH_PREFIX) ||
           inp_attach_lock_state(&output) == INP_ATTACH_LOCK_HELD;
}

inp_attach_method inp_attach_process(const inp_target *target, inp_workdir *workdir, inp_tree *tree,
                                     bool is_patient, inp_pep768_call *call, inprof_error *error) {
    inp_workdir_paths user_directory;
    if (!is_within_reach(target, error)) return INP_METHOD_NONE;
    if (inp_workdir_holds(workdir, target->recording.text))
        return INP_METHOD_STANDBY; /* by a fork */
    if (has_own_recording(target)) return INP_METHOD_FOLLOW;
    if (!inp_workdir_prepare(workdir, target, &user_directory, error)) return INP_METHOD_NONE;
    memcpy(tree->output.directory, user_directory.theirs.text, PATH_MAX);
    inp_buffer request = {0};
    inp_buffer_printf(&request, INP_REQUEST_TO_HOST);
    inp_child_config_write(tree, (inp_parent){.id = tree->id}, &request);
    inp_attach_method method = request.failed
                                   ? (inp_attach_method)inp_fail_memory(error)
                                   : request_session(target, workdir, user_directory.theirs.text,
                                                     request.data, is_patient, call, error);
    inp_buffer_free(&request);
    return method;
}
