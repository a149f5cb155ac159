#include "uploader/monitor.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "files/file.h"
#include "os/detached.h"
#include "os/pacing.h"
#include "os/process.h"
#include "recording/file_names.h"
#include "uploader/files.h"
#include "uploader/recording_users.h"
#include "uploader/uploader.h"
#include "uploader/user.h"

#define OWN_NAME "inprof-monitor"

/* The monitor checks its files this often, and more often for a while after INP_MESSAGE_CHECK_USER.
 */
enum { POLL_MILLISECONDS = 250, QUICK_POLL_MILLISECONDS = 25 };

/* An uploader that keeps dying within this many windows of its start is given up on. */
enum { MOST_EARLY_DEATHS = 5, EARLY_WINDOWS = 6 };

typedef struct monitor {
    inp_uploader uploader; /* Each child begins with a copy of this. */
    inp_uploader_files files;
    const char *path;     /* The host knows the directory by this path. */
    char title[PATH_MAX]; /* A child has this command line. */

    pid_t child;
    int socket; /* This leads to the child. */
    inp_uploader_report last;
    uint64_t child_began;
    bool has_asked_to_restart;
    unsigned early_deaths;

    uint64_t next_user_check, quick_until;
    bool has_released_stderr;
} monitor;

static void rename_process(const char *name, const char *title) {
    prctl(PR_SET_NAME, name);
    inp_process_retitle(inp_text_of(title));
}

static bool fork_uploader(monitor *self) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    self->last = (inp_uploader_report){.counters = self->uploader.sender.counters};
    self->has_asked_to_restart = false;
    self->child_began = inp_monotonic_time();
    self->child = fork();
    if (self->child == 0) {
        rename_process(INP_UPLOADER_PROGRAM, self->title);
        dup2(STDOUT_FILENO, STDIN_FILENO);
        close(ends[0]);
        if (self->files.fifo >= 0) close(self->files.fifo);
        inp_uploader_run(&self->uploader, ends[1]);
    }
    close(ends[1]);
    self->socket = ends[0];
    return self->child > 0;
}

static void send_message(const monitor *self, char message) {
    send(self->socket, &message, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void release_stderr(monitor *self) {
    self->has_released_stderr = true;
    inp_detached_let_go_of_stderr();
}

static void follow_host(monitor *self, const inp_identity *host) {
    uid_t user = host->user[INP_EFFECTIVE];
    if (geteuid() == 0 && user != 0) {
        inp_path user_directory;
        bool has_user_directory = inp_recording_user_admit(&self->uploader, host, &user_directory);
        inp_uploader_files_hand_over(&self->files, user,
                                     has_user_directory ? user_directory.text : NULL);
    }
    inp_uploader_switch_user(&self->uploader, host);
    /* The user's own directory may be all that is left within reach. */
    char user_directory[PATH_MAX + 32];
    snprintf(user_directory, sizeof user_directory, "%s/" INP_USER_PREFIX "%u",
             self->uploader.directory, geteuid());
    self->files.is_in_user_directory &= access(user_directory, F_OK) == 0;
}

/* An uploader that has given up its privileges can only be replaced. */
static void check_users(monitor *self) {
    inp_identity wanted, actual;
    if (inp_uploader_find_host(&self->uploader, &wanted)) follow_host(self, &wanted);
    bool is_reader = inp_uploader_find_reader(&self->uploader, &wanted);
    if (self->has_asked_to_restart || (!is_reader && !inp_identity_read(0, &wanted)) ||
        !inp_identity_read(self->child, &actual) || inp_identity_equals(&wanted, &actual))
        return;
    if (inp_identity_can_change(&actual)) {
        send_message(self, INP_MESSAGE_CHECK_USER);
        return;
    }
    uid_t user = wanted.user[INP_EFFECTIVE];
    bool is_other_user = user != actual.user[INP_EFFECTIVE] && user != INP_NOBODY;
    if (!is_reader && inp_identity_can_change(&wanted)) {
        /* It never gets all its privileges back, but it must be able to read. */
        self->has_asked_to_restart =
            !actual.capabilities &&
            inp_recordings_are_closed_to(&self->uploader, actual.user[INP_EFFECTIVE]);
    } else {
        self->has_asked_to_restart =
            !is_reader || is_other_user || wanted.capabilities & ~actual.capabilities;
    }
    if (self->has_asked_to_restart) send_message(self, INP_MESSAGE_RESTART);
}

static void take_message(monitor *self) {
    char message;
    if (read(self->files.fifo, &message, 1) != 1) return;
    uint64_t now = inp_monotonic_time();
    /* The change comes just after the message. */
    if (message == INP_MESSAGE_CHECK_USER) {
        if (now >= self->quick_until)
            self->next_user_check = now + QUICK_POLL_MILLISECONDS * INP_MILLISECOND;
        self->quick_until = now + INP_SECOND / 2;
    }
    if (message != INP_MESSAGE_FINISH && message != INP_MESSAGE_ROOT_EXITS) return;
    self->uploader.end_message = message;
    check_users(self);
    send_message(self, message);
}

static void keep_files(monitor *self) {
    inp_uploader_files_keep(&self->files, &self->uploader.sender.counters,
                            self->uploader.end_message);
}

/* The last orphan may already be waiting on the same FIFO as the root process. */
static void release_root(monitor *self) {
    self->uploader.end_message = 0;
    self->uploader.root_has_ended = true;
    struct pollfd fifo = {.fd = self->files.fifo, .events = POLLIN};
    while (!self->uploader.end_message && poll(&fifo, 1, 0) > 0)
        take_message(self);
    if (!self->uploader.end_message) inp_uploader_files_renew_fifo(&self->files);
}

/* Returns false once the uploader has ended. */
static bool take_report(monitor *self) {
    inp_uploader_report report;
    ssize_t size = recv(self->socket, &report, sizeof report, 0);
    /* An uploader that ends with messages unread causes this error, ahead of its last reports. */
    if (size < 0 && errno == ECONNRESET) return true;
    if (size != sizeof report) return false;
    bool has_released =
        report.stage == INP_UPLOADER_SERVES_ORPHANS && self->last.stage != report.stage;
    self->last = report;
    self->uploader.sender.counters = report.counters;
    keep_files(self);
    if (report.has_released_stderr) release_stderr(self);
    if (has_released) release_root(self);
    return report.stage != INP_UPLOADER_IS_DONE;
}

static void do_periodic_checks(monitor *self) {
    uint64_t now = inp_monotonic_time(), cpu_before = inp_thread_cpu(0);
    pid_t root_pid = self->uploader.config.root_pid;
    bool has_root = inp_process_birth(root_pid) == self->uploader.root_birth;
    keep_files(self);
    inp_identity host;
    if (now < self->next_user_check &&
        !(has_root && inp_uploader_find_host(&self->uploader, &host)))
        return;
    check_users(self);
    if (!self->has_released_stderr && has_root && inp_process_has_other_stderr(root_pid)) {
        release_stderr(self);
        send_message(self, INP_MESSAGE_RELEASE_STDERR);
    }
    if (now >= self->quick_until)
        self->next_user_check =
            now + inp_pacing_delay(cpu_before, POLL_MILLISECONDS * INP_MILLISECOND, INP_SECOND);
}

static void supervise(monitor *self) {
    for (;; do_periodic_checks(self)) {
        struct pollfd sources[] = {
            {.fd = self->socket, .events = POLLIN},
            {.fd = self->uploader.end_message ? -1 : self->files.fifo, .events = POLLIN}};
        bool is_quick = inp_monotonic_time() < self->quick_until;
        poll(sources, 2, is_quick ? QUICK_POLL_MILLISECONDS : POLL_MILLISECONDS);
        if (sources[1].revents) take_message(self);
        if (sources[0].revents && !take_report(self)) return;
    }
}

static bool replace_uploader(monitor *self) {
    close(self->socket);
    waitpid(self->child, NULL, 0);
    for (inp_push_outcome outcome = 0; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        self->uploader.sender.counters.windows[outcome] -= self->last.pending.windows[outcome];
    if (self->last.stage != INP_UPLOADER_RESTARTS) {
        uint64_t age = inp_monotonic_time() - self->child_began;
        bool is_early = age < EARLY_WINDOWS * self->uploader.config.timing.window;
        self->early_deaths = is_early ? self->early_deaths + 1 : 1;
        if (self->early_deaths > MOST_EARLY_DEATHS) return false;
        if (self->early_deaths == 1)
            inp_log(INP_UPLOADER_PROGRAM " has been killed, and is started again");
    }
    return fork_uploader(self);
}

/* A descriptor may be the only way to the directory that is open to this user. */
static void remove_directory(const monitor *self) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/..%s", self->uploader.directory, strrchr(self->path, '/'));
    inp_directory_remove(strcmp(self->uploader.directory, self->path) == 0 ? self->path : path);
}

/* If the monitor gives up, it leaves a FIFO without a reader, from which the host learns of that.
 */
static void serve(monitor *self) {
    for (supervise(self); self->last.stage != INP_UPLOADER_IS_DONE; supervise(self))
        if (!replace_uploader(self)) return;
    const inp_uploader *uploader = &self->uploader;
    if (uploader->config.is_temporary && uploader->end_message != INP_MESSAGE_FINISH)
        remove_directory(self);
    inp_detached_let_go_of_stderr();
    inp_uploader_files_remove(&self->files, uploader->end_message == INP_MESSAGE_FINISH);
}

static bool prepare(monitor *self, inprof_error *error) {
    self->path = self->uploader.config.directory;
    self->files = (inp_uploader_files){self->uploader.directory, self->uploader.config.tree, -1,
                                       .counters = -1};
    snprintf(self->title, sizeof self->title, "%s", program_invocation_name);
    if (!inp_uploader_prepare(&self->uploader, error)) return false;
    if (!inp_uploader_files_keep(&self->files, &self->uploader.sender.counters, false))
        return inp_fail_errno(error, "cannot make a FIFO in %s (choose an output on a local disk)",
                              self->path);
    if (chdir("/") != 0) errno = 0;
    rename_process(OWN_NAME, OWN_NAME);
    return fork_uploader(self) || inp_fail_errno(error, "cannot start " INP_UPLOADER_PROGRAM);
}

int inp_monitor_main(void) {
    static monitor self;
    static inp_buffer storage;
    if (!inp_uploader_config_receive(STDIN_FILENO, &self.uploader.config, &storage)) {
        fputs(INP_UPLOADER_PROGRAM " is started by inprof " INPROF_VERSION ". Use `inprof push`.\n",
              stderr);
        return 2;
    }
    inp_detached_settle();
    inp_remember_stderr();
    inprof_error error;
    bool is_ready = prepare(&self, &error);
    if (!is_ready) inp_uploader_files_remove(&self.files, false);
    bool is_wanted = inp_uploader_send_readiness(STDIN_FILENO, is_ready ? NULL : &error);
    dup2(STDOUT_FILENO, STDIN_FILENO);
    if (is_ready && is_wanted) serve(&self);
    if (is_ready && !is_wanted) inp_uploader_files_remove(&self.files, false);
    _exit(!is_ready);
}
