#include "uploader/uploader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "files/linux/file_lock.h"
#include "os/detached.h"
#include "os/process.h"
#include "os/thread.h"
#include "output/membership.h"
#include "push/http/certificates.h"
#include "push/http/http.h"
#include "push/registry/registry.h"
#include "recording/file_names.h"
#include "tree/members.h"
#include "uploader/loop.h"
#include "uploader/user.h"

/* This is the uploader's side of its exchange with the monitor. */
static struct {
    int socket; /* It is -1 once the monitor has been killed. */
    inp_uploader_report report, sent;
    bool must_restart;
} monitor;

/* While a request is under way, the uploader neither restarts nor changes its user. */
static bool is_posting;

static void report(const inp_uploader *self) {
    inp_uploader_report *latest = &monitor.report;
    latest->counters = self->sender.counters;
    latest->pending = self->sender.pending;
    if (memcmp(latest, &monitor.sent, sizeof *latest) == 0) return;
    monitor.sent = *latest;
    send(monitor.socket, latest, sizeof *latest, MSG_NOSIGNAL);
}

static void enter_stage(const inp_uploader *self, inp_uploader_stage stage) {
    monitor.report.stage = stage;
    report(self);
}

static void release_stderr(void) {
    inp_detached_let_go_of_stderr();
    monitor.report.has_released_stderr = true;
}

/* This must be called just before anything that may read a recording. */
static void give_up_privileges(inp_uploader *self) {
    inp_identity identity;
    if (inp_uploader_find_host(self, &identity)) inp_uploader_switch_user(self, &identity);
    if (inp_uploader_find_reader(self, &identity)) inp_uploader_switch_user(self, &identity);
}

/* Where another user may write, a file can have appeared since the last check. */
static void before_reading(void *context, int fd) {
    static bool has_tried;
    struct stat file;
    if (has_tried || geteuid() != 0 || fstat(fd, &file) != 0 || file.st_uid == 0) return;
    has_tried = true;
    give_up_privileges(context);
    inp_identity nobody = inp_identity_of_user(INP_NOBODY);
    if (geteuid() == 0) inp_uploader_switch_user(context, &nobody);
}

/* An older process can have the same pid, if the member is in another namespace. */
static bool has_ended(const inp_uploader *self, inp_followed *process) {
    process->has_ended = process->has_ended || inp_process_birth(process->pid) < self->root_birth;
    return process->has_ended;
}

static bool has_orphans(inp_uploader *self) {
    inp_directory_scan *directory_scan = &self->follower.directory_scan;
    inp_followed *process;
    INP_EACH_MEMBER (*directory_scan, process)
        if (process->pid != self->config.root_pid && !has_ended(self, process)) return true;
    return false;
}

/* The locks also tell of a child that has no files yet, or none any more. */
static bool is_tree_held(const inp_uploader *self) {
    const inp_uploader_config *config = &self->config;
    char tree_file[PATH_MAX + 32];
    snprintf(tree_file, sizeof tree_file, "%s/" INP_TREE_NAME, config->directory, config->tree);
    return inp_number_is_locked(config->tree) ||
           (access(tree_file, R_OK) == 0 && inp_tree_file_is_in_use(tree_file));
}

static bool has_living_members(inp_uploader *self) {
    if (is_tree_held(self) || has_orphans(self)) return true;
    give_up_privileges(self);
    return (inp_directory_scan_update(&self->follower.directory_scan) && has_orphans(self)) ||
           inp_members_are_starting(self->config.tree) || is_tree_held(self);
}

/* A process holds no lock for a moment while it execs. */
static bool wait_for_living_member(inp_uploader *self) {
    enum { POLL_MILLISECONDS = 200 };
    for (uint64_t waited = 0; !has_living_members(self);
         waited += POLL_MILLISECONDS * INP_MILLISECOND) {
        if (waited >= self->sender.timing.finish / 8) return false;
        poll(NULL, 0, POLL_MILLISECONDS);
    }
    return true;
}

static void check_tree(inp_uploader *self) {
    const inp_push_timing *timing = &self->sender.timing;
    uint64_t now = inp_push_now(&self->sender.clock);
    if (self->tree_has_ended || self->end_message || now < self->next_check) return;
    self->next_check = now + inp_push_step(timing);
    uint64_t birth = self->root_has_ended ? 0 : inp_process_birth(self->config.root_pid);
    self->root_has_ended = birth != self->root_birth && birth != UINT64_MAX;
    if (!self->root_has_ended) return;
    bool has_any = wait_for_living_member(self);
    if (has_any) release_stderr();
    self->tree_has_ended = !has_any;
    if (self->tree_has_ended) inp_sender_set_deadline(&self->sender, timing->finish);
}

static void take_message(inp_uploader *self) {
    char message = 0;
    if (recv(monitor.socket, &message, 1, 0) != 1) monitor.socket = -1;
    if (message == INP_MESSAGE_RELEASE_STDERR) release_stderr();
    monitor.must_restart |= message == INP_MESSAGE_RESTART;
    if (message == INP_MESSAGE_FINISH || message == INP_MESSAGE_ROOT_EXITS)
        self->end_message = message;
    if (self->end_message || monitor.socket < 0)
        inp_sender_set_deadline(&self->sender, self->sender.timing.finish);
}

static void restart_if_asked(inp_uploader *self) {
    if (!monitor.must_restart) return;
    enter_stage(self, INP_UPLOADER_RESTARTS);
    _exit(0);
}

static void pause_for(void *context, uint64_t timeout) {
    inp_uploader *self = context;
    bool is_between_requests = !is_posting;
    if (is_between_requests) restart_if_asked(self);
    report(self);
    struct timespec wait = inp_timespec(timeout < INP_SECOND ? timeout : INP_SECOND);
    struct pollfd source = {.fd = monitor.socket, .events = POLLIN};
    bool has_message = ppoll(&source, 1, &wait, NULL) > 0;
    if (has_message) take_message(self);
    if (is_between_requests) restart_if_asked(self);
    check_tree(self);
    if (is_between_requests && (has_message || timeout <= INP_SECOND || self->tree_has_ended))
        give_up_privileges(self);
}

/* A request can take long, and the next window is read straight after it. */
static void post(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks) {
    inp_uploader *self = context;
    report(self);
    is_posting = true;
    self->http.post(self->http.context, posts, count, hooks);
    is_posting = false;
    give_up_privileges(self);
}

static void push_to_the_end(inp_uploader *self) {
    inp_uploader_push_until_deadline_is_set(self);
    inp_uploader_push_the_rest(self);
}

void inp_uploader_run(inp_uploader *self, int socket) {
    monitor.socket = socket;
    give_up_privileges(self);
    if (self->end_message) inp_sender_set_deadline(&self->sender, self->sender.timing.finish);
    push_to_the_end(self);
    if (self->end_message == INP_MESSAGE_ROOT_EXITS && has_living_members(self)) {
        release_stderr();
        enter_stage(self, INP_UPLOADER_SERVES_ORPHANS);
        self->end_message = 0;
        self->sender.deadline = 0;
        self->root_has_ended = true;
        if (monitor.socket >= 0) push_to_the_end(self);
    }
    if (inp_sender_has_lost_any(&self->sender)) inp_sender_log_counters(&self->sender);
    inp_sender_release(&self->sender);
    inp_detached_let_go_of_stderr();
    enter_stage(self, INP_UPLOADER_IS_DONE);
    _exit(0); /* a resolver's thread may still be in use */
}

/* A temporary directory goes at the end, so what is still unsent then is left beside it. */
static bool open_checkpoint(inp_uploader *self, inprof_error *error) {
    const inp_uploader_config *config = &self->config;
    if (!inp_sender_add_checkpoint(&self->sender,
                                   config->checkpoint_directory ? config->checkpoint_directory
                                                                : config->directory,
                                   &config->destination, error))
        return false;
    char path[PATH_MAX];
    return !config->is_temporary || !realpath(config->directory, path) ||
           inp_sender_set_fallback_directory(&self->sender, dirname(path)) ||
           inp_fail_memory(error);
}

bool inp_uploader_prepare(inp_uploader *self, inprof_error *error) {
    inp_uploader_config *config = &self->config;
    snprintf(self->directory, sizeof self->directory, "%s", config->directory);
    config->directory = self->directory;
    self->first_directory = open(self->directory, O_PATH | O_CLOEXEC);
    self->root_birth = inp_process_birth(config->root_pid);
    self->sender = (inp_sender){inp_push_system_clock(pause_for, self),
                                config->timing,
                                {post, .context = self},
                                inp_exporter_find(NULL),
                                .is_continuous = true};
    self->follower =
        (inp_follower){&self->sender,
                       {config->directory, .tree = config->is_shared ? config->tree : 0},
                       .since = config->since,
                       .owns_checkpoint = config->is_temporary};
    self->follower.directory_scan.readers.archives.hook = (inp_reading_hook){before_reading, self};
    inp_certificates_resolve();
    return inp_http_open(self->sender.exporter, &config->destination, config->timing.answer,
                         &self->http, error) &&
           inp_sender_open(&self->sender, &config->destination, error) &&
           open_checkpoint(self, error);
}
