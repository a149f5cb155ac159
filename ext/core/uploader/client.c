#include "uploader/client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "files/linux/programs.h"
#include "os/detached.h"
#include "uploader/config.h"
#include "uploader/files.h"

/* The host waits this much longer than the uploader may take. */
#define MARGIN (200 * INP_MILLISECOND)

/* These durations are kept from the start, since another thread may be changing the environment
 * later. */
static _Atomic uint64_t window = INP_USUAL_WINDOW, time_to_finish = INP_TIME_TO_FINISH;

/* These counters stand in while their file is missing. No thread waits for `is_in_use`. */
static struct {
    atomic_flag is_in_use;
    uint64_t tree;
    inp_push_counters counters;
} last_read = {.is_in_use = ATOMIC_FLAG_INIT};

/* The uploader's files move into the directory of its user, if it may not write the one above. */
static inp_path find_file(const inp_tree *tree, bool is_fifo) {
    inp_path path = inp_uploader_file(tree->output.directory, NULL, tree->id, is_fifo);
    if (access(path.text, F_OK) == 0) return path;
    inp_path moved =
        inp_uploader_file(tree->output.directory, &(uid_t){geteuid()}, tree->id, is_fifo);
    return access(moved.text, F_OK) == 0 ? moved : path;
}

inp_path inp_uploader_client_fifo(const inp_tree *tree) {
    return find_file(tree, true);
}

static bool start_uploader(const char *program, const inp_uploader_config *config,
                           inprof_error *error) {
    int socket = inp_detached_start(program, error);
    if (socket < 0) return false;
    inp_uploader_config_send(socket, config); /* if that fails, no answer comes */
    bool is_ready = inp_uploader_await_readiness(socket, error);
    close(socket);
    return is_ready;
}

bool inp_uploader_client_begin(inp_tree *tree, int64_t since, inprof_error *error) {
    const inp_output *output = &tree->output;
    tree->pushes = false;
    if (!tree->options.destination.server) return true;
    inp_destination_keep_secrets(&tree->options.destination);
    /* The checkpoint goes where `inprof push` will look for it, when it is given the output. */
    inp_path checkpoint_directory;
    memcpy(checkpoint_directory.text, output->file, PATH_MAX);
    if (output->kind == INP_OUTPUT_FILE) strrchr(checkpoint_directory.text, '/')[1] = '\0';
    const inp_uploader_config config = {
        .destination = tree->options.destination,
        .directory = output->directory,
        .checkpoint_directory = output->kind == INP_OUTPUT_NONE ? NULL : checkpoint_directory.text,
        .timing = inp_push_timing_read(INP_TIME_TO_FINISH),
        .tree = tree->id,
        .since = since,
        .root_pid = getpid(),
        .kind = output->kind,
        .has_native_frames = tree->options.native,
        .is_shared = output->kind != INP_OUTPUT_NONE,
        .is_temporary = output->kind == INP_OUTPUT_NONE};
    window = config.timing.window;
    time_to_finish = config.timing.finish;
    inp_buffer program = {0};
    /* The uploader's parent may be a copy of this process, and nobody is to wait for that. */
    inp_membership_hide(&tree->membership, true);
    tree->pushes = inp_program_companion(INP_UPLOADER_PROGRAM, &program) ||
                           inp_program_on_path(INP_UPLOADER_PROGRAM, &program)
                       ? start_uploader(program.data, &config, error)
                       : inp_fail(error, INPROF_UNSUPPORTED,
                                  INP_UPLOADER_PROGRAM " is missing: install inprof again");
    inp_membership_hide(&tree->membership, false);
    inp_buffer_free(&program);
    return tree->pushes;
}

static int open_fifo(const inp_tree *tree) {
    return open(inp_uploader_client_fifo(tree).text,
                O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_running(const inp_tree *tree) {
    int fifo = open_fifo(tree);
    if (fifo >= 0) close(fifo);
    return fifo >= 0 || errno != ENXIO;
}

static bool read_counters(const inp_tree *tree, inp_push_counters *counters) {
    int fd = open(find_file(tree, false).text, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    inp_push_counters found;
    bool is_read = fd >= 0 && read(fd, &found, sizeof found) == sizeof found;
    if (fd >= 0) close(fd);
    if (is_read) *counters = found;
    if (atomic_flag_test_and_set(&last_read.is_in_use)) return is_read;
    if (is_read) {
        last_read.tree = tree->id;
        last_read.counters = found;
    } else if (last_read.tree == tree->id) {
        *counters = last_read.counters;
    }
    atomic_flag_clear(&last_read.is_in_use);
    return is_read;
}

inp_push_counters inp_uploader_client_counters(const inp_tree *tree) {
    inp_push_counters counters = {0};
    read_counters(tree, &counters);
    return counters;
}

void inp_uploader_client_check(const inp_tree *tree, uint64_t *next_check) {
    uint64_t now = inp_monotonic_time();
    if (!tree->pushes || now < *next_check) return;
    *next_check = now + window;
    inp_uploader_client_counters(tree);
    if (is_running(tree)) return;
    *next_check = UINT64_MAX;
    inp_log("pushing has ended: its process has been killed. The recording goes on in %s",
            tree->output.directory);
}

void inp_uploader_client_before_user_change(const inp_tree *tree) {
    int fifo = tree->pushes ? open_fifo(tree) : -1;
    if (fifo < 0) return;
    inp_write_harmlessly(fifo, &(char){INP_MESSAGE_CHECK_USER}, 1);
    close(fifo);
}

/* The monitor soon makes a FIFO that has been removed again, and opens it to a new user, unless
 * that would mean giving an output directory away. */
static int wait_for_fifo(const inp_tree *tree, uint64_t end) {
    enum { POLL_MILLISECONDS = 20 };
    int needed = tree->output.kind == INP_OUTPUT_DIRECTORY ? X_OK : F_OK;
    for (;; poll(NULL, 0, POLL_MILLISECONDS)) {
        int fifo = open_fifo(tree), cause = errno;
        bool may_come = fifo < 0 && (cause == ENOENT || cause == EACCES) &&
                        faccessat(AT_FDCWD, tree->output.directory, needed, AT_EACCESS) == 0;
        errno = cause;
        if (!may_come || inp_monotonic_time() >= end) return fifo;
    }
}

/* A FIFO without a reader shows an error. */
static bool wait_for_release(int fifo, uint64_t end) {
    for (uint64_t now; (now = inp_monotonic_time()) < end;)
        if (poll(&(struct pollfd){.fd = fifo}, 1, (int)((end - now) / INP_MILLISECOND) + 1) > 0)
            return true;
    return false;
}

bool inp_uploader_client_end(const inp_tree *tree, bool may_have_orphans,
                             inp_push_counters *counters) {
    if (!tree->pushes) return false;
    uint64_t start = inp_monotonic_time();
    int fifo = wait_for_fifo(tree, start + time_to_finish / 2);
    /* An uploader that this user cannot reach sends the rest in its own time. */
    bool is_alive = fifo >= 0 || errno == EACCES;
    if (fifo >= 0) {
        char message = may_have_orphans ? INP_MESSAGE_ROOT_EXITS : INP_MESSAGE_FINISH;
        inp_write_harmlessly(fifo, &message, 1);
        if (!wait_for_release(fifo, start + time_to_finish + MARGIN))
            inp_log("the last window may not have been pushed: time ran out");
        close(fifo);
    } else if (errno == ENXIO) {
        inp_log("the last window was not pushed: " INP_UPLOADER_PROGRAM " has been killed");
    } else if (!is_alive) {
        inp_log("the last window may not have been pushed: cannot reach " INP_UPLOADER_PROGRAM
                " in %s: %s",
                tree->output.directory, strerror(errno));
    }
    if (counters) *counters = inp_uploader_client_counters(tree);
    if (!may_have_orphans || !is_alive) {
        unlink(find_file(tree, true).text);
        unlink(find_file(tree, false).text);
    }
    return is_alive && may_have_orphans && tree->output.kind == INP_OUTPUT_NONE;
}

void inp_push_counters_visit(const inp_push_counters *counters, inprof_stat_visitor *visit,
                             void *context) {
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        visit(&(inprof_stat){"push", inp_push_outcome_name(outcome),
                             .count = counters->windows[outcome]},
              context);
    visit(&(inprof_stat){"push", "retries", .count = counters->retries}, context);
}
