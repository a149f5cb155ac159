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
#include "recording/file_names.h"
#include "tree/members.h"
#include "uploader/loop.h"
#include "uploader/user.h"

/* This is the uploader's side of its exchange with the monitor. */
static struct {
    int socket; /* -1 once the monitor has been killed */
    inp_uploader_report report, sent;
    bool is_to_leave;
} monitor;

/* While a request is under way, the uploader neither leaves nor changes its user. */
static bool is_posting;

static void report(const inp_uploader *self) {
    inp_uploader_report *news = &monitor.report;
    news->tally = self->sender.tally;
    news->waiting = self->sender.at_end;
    if (memcmp(news, &monitor.sent, sizeof *news) == 0) return;
    monitor.sent = *news;
    send(monitor.socket, news, sizeof *news, MSG_NOSIGNAL);
}

static void reach(const inp_uploader *self, inp_uploader_stage stage) {
    monitor.report.stage = stage;
    report(self);
}

static void let_go_of_stderr(void) {
    inp_detached_let_go_of_stderr();
    monitor.report.has_let_go = true;
}

/* Whatever may read a recording comes straight after this. */
static void give_up_privileges(inp_uploader *self) {
    inp_identity identity;
    if (inp_uploader_find_host(self, &identity)) inp_uploader_become(self, &identity);
    if (inp_uploader_find_reader(self, &identity)) inp_uploader_become(self, &identity);
}

/* Where another user may write, a file can have appeared since the last look. */
static void before_reading(void *context, int fd) {
    static bool has_tried;
    struct stat file;
    if (has_tried || geteuid() != 0 || fstat(fd, &file) != 0 || file.st_uid == 0) return;
    has_tried = true;
    give_up_privileges(context);
    inp_identity nobody = inp_identity_of_user(INP_NOBODY);
    if (geteuid() == 0) inp_uploader_become(context, &nobody);
}

/* An older process can have the same pid, if the member is in another namespace. */
static bool has_ended(const inp_uploader *self, inp_followed *process) {
    process->has_ended = process->has_ended || inp_process_birth(process->pid) < self->root_birth;
    return process->has_ended;
}

static bool has_survivors(inp_uploader *self) {
    inp_directory_scan *directory_scan = &self->follower.directory_scan;
    inp_followed *process;
    INP_EACH_MEMBER (*directory_scan, process)
        if (process->pid != self->orders.root_pid && !has_ended(self, process)) return true;
    return false;
}

/* The locks also tell of a child that has no files yet, or none any more. */
static bool is_tree_held(const inp_uploader *self) {
    const inp_orders *orders = &self->orders;
    char tree_file[PATH_MAX + 32];
    snprintf(tree_file, sizeof tree_file, "%s/" INP_TREE_NAME, orders->directory, orders->tree);
    return inp_number_is_locked(orders->tree) ||
           (access(tree_file, R_OK) == 0 && inp_tree_file_is_in_use(tree_file));
}

static bool has_living_members(inp_uploader *self) {
    if (is_tree_held(self) || has_survivors(self)) return true;
    give_up_privileges(self);
    return (inp_directory_scan_update(&self->follower.directory_scan) && has_survivors(self)) ||
           inp_members_are_starting(self->orders.tree) || is_tree_held(self);
}

/* A process holds no lock for a moment while it execs. */
static bool wait_for_living_member(inp_uploader *self) {
    enum { LOOK_MILLISECONDS = 200 };
    for (uint64_t waited = 0; !has_living_members(self);
         waited += LOOK_MILLISECONDS * INP_MILLISECOND) {
        if (waited >= self->sender.timing.finish / 8) return false;
        poll(NULL, 0, LOOK_MILLISECONDS);
    }
    return true;
}

static void look_at_tree(inp_uploader *self) {
    const inp_push_timing *timing = &self->sender.timing;
    uint64_t now = inp_push_now(&self->sender.clock);
    if (self->is_alone || self->order || now < self->next_look) return;
    self->next_look = now + inp_push_step(timing);
    uint64_t birth = self->root_has_ended ? 0 : inp_process_birth(self->orders.root_pid);
    self->root_has_ended = birth != self->root_birth && birth != UINT64_MAX;
    if (!self->root_has_ended) return;
    bool has_any = wait_for_living_member(self);
    if (has_any) let_go_of_stderr();
    self->is_alone = !has_any;
    if (self->is_alone) inp_sender_hurry(&self->sender, timing->finish);
}

static void take_order(inp_uploader *self) {
    char order = 0;
    if (recv(monitor.socket, &order, 1, 0) != 1) monitor.socket = -1;
    if (order == INP_ORDER_LET_GO_OF_STDERR) let_go_of_stderr();
    monitor.is_to_leave |= order == INP_ORDER_LEAVE;
    if (order == INP_ORDER_FINISH || order == INP_ORDER_GO_ON_FOR_SURVIVORS) self->order = order;
    if (self->order || monitor.socket < 0)
        inp_sender_hurry(&self->sender, self->sender.timing.finish);
}

static void leave_if_asked(inp_uploader *self) {
    if (!monitor.is_to_leave) return;
    reach(self, INP_UPLOADER_LEAVES);
    _exit(0);
}

static void pause_for(void *context, uint64_t timeout) {
    inp_uploader *self = context;
    bool is_between_requests = !is_posting;
    if (is_between_requests) leave_if_asked(self);
    report(self);
    struct timespec wait = inp_timespec(timeout < INP_SECOND ? timeout : INP_SECOND);
    struct pollfd source = {.fd = monitor.socket, .events = POLLIN};
    bool has_order = ppoll(&source, 1, &wait, NULL) > 0;
    if (has_order) take_order(self);
    if (is_between_requests) leave_if_asked(self);
    look_at_tree(self);
    if (is_between_requests && (has_order || timeout <= INP_SECOND || self->is_alone))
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
    inp_uploader_push_until_hurried(self);
    inp_uploader_push_the_rest(self);
}

void inp_uploader_run(inp_uploader *self, int socket) {
    monitor.socket = socket;
    give_up_privileges(self);
    if (self->order) inp_sender_hurry(&self->sender, self->sender.timing.finish);
    push_to_the_end(self);
    if (self->order == INP_ORDER_GO_ON_FOR_SURVIVORS && has_living_members(self)) {
        let_go_of_stderr();
        reach(self, INP_UPLOADER_SERVES_SURVIVORS);
        self->order = 0;
        self->sender.deadline = 0;
        self->root_has_ended = true;
        if (monitor.socket >= 0) push_to_the_end(self);
    }
    if (inp_sender_has_lost_any(&self->sender)) inp_sender_log_tally(&self->sender);
    inp_sender_release(&self->sender);
    inp_detached_let_go_of_stderr();
    reach(self, INP_UPLOADER_IS_DONE);
    _exit(0); /* a resolver's thread may still be in use */
}

/* A temporary directory goes at the end, so what is still unsent then is left beside it. */
static bool open_ledger(inp_uploader *self, inprof_error *error) {
    const inp_orders *orders = &self->orders;
    if (!inp_sender_add_ledger(&self->sender, orders->ledger ? orders->ledger : orders->directory,
                               &orders->destination, error))
        return false;
    char path[PATH_MAX];
    return !orders->is_temporary || !realpath(orders->directory, path) ||
           inp_sender_set_refuge(&self->sender, dirname(path)) || inp_fail_memory(error);
}

bool inp_uploader_prepare(inp_uploader *self, inprof_error *error) {
    inp_orders *orders = &self->orders;
    snprintf(self->directory, sizeof self->directory, "%s", orders->directory);
    orders->directory = self->directory;
    self->first_directory = open(self->directory, O_PATH | O_CLOEXEC);
    self->root_birth = inp_process_birth(orders->root_pid);
    self->sender = (inp_sender){inp_push_system_clock(pause_for, self),
                                orders->timing,
                                {post, .context = self},
                                .is_patient = true};
    self->follower =
        (inp_follower){&self->sender,
                       {orders->directory, .tree = orders->is_shared ? orders->tree : 0},
                       .since = orders->since,
                       .owns_ledger = orders->is_temporary};
    self->follower.directory_scan.tails.archives.hook = (inp_reading_hook){before_reading, self};
    inp_certificates_resolve();
    return inp_http_open(&orders->destination, orders->timing.answer, &self->http, error) &&
           inp_sender_open(&self->sender, &orders->destination, error) && open_ledger(self, error);
}
