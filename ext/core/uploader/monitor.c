#include "uploader/monitor.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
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

/* It looks at its files this often, and more often for a while after news of a change of user. */
enum { LOOK_MILLISECONDS = 250, QUICK_LOOK_MILLISECONDS = 25 };

/* An uploader that keeps dying within so many windows of its start is given up on. */
enum { MOST_EARLY_DEATHS = 5, EARLY_WINDOWS = 6 };

typedef struct monitor {
    inp_uploader uploader; /* as each child begins with it */
    inp_uploader_files files;
    const char *path;     /* of the directory, as the host knows it */
    char title[PATH_MAX]; /* the command line of a child */

    pid_t child;
    int socket; /* to the child */
    inp_uploader_report last;
    uint64_t child_began;
    bool has_asked_to_leave;
    unsigned early_deaths;

    uint64_t next_inventory, quick_until;
    bool has_let_go; /* of stderr */
} monitor;

static void rename_process(const char *name, const char *title) {
    prctl(PR_SET_NAME, name);
    inp_process_retitle(inp_text_of(title));
}

static bool fork_uploader(monitor *self) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    self->last = (inp_uploader_report){.tally = self->uploader.sender.tally};
    self->has_asked_to_leave = false;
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

static void tell(const monitor *self, char order) {
    send(self->socket, &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void let_go_of_stderr(monitor *self) {
    self->has_let_go = true;
    inp_detached_let_go_of_stderr();
}

static void follow_host(monitor *self, const inp_identity *host) {
    uid_t user = host->user[INP_EFFECTIVE];
    if (geteuid() == 0 && user != 0) {
        inp_path place;
        bool has_place = inp_writers_admit(&self->uploader, host, &place);
        inp_uploader_files_hand_over(&self->files, user, has_place ? place.text : NULL);
    }
    inp_uploader_become(&self->uploader, host);
    /* The user's own directory may be all that is left within reach. */
    char place[PATH_MAX + 32];
    snprintf(place, sizeof place, "%s/" INP_USER_PREFIX "%u", self->uploader.directory, geteuid());
    self->files.is_in_place &= access(place, F_OK) == 0;
}

/* An uploader that has given up its privileges can only be replaced. */
static void look_at_users(monitor *self) {
    inp_identity wanted, actual;
    if (inp_uploader_find_host(&self->uploader, &wanted)) follow_host(self, &wanted);
    bool is_reader = inp_uploader_find_reader(&self->uploader, &wanted);
    if (self->has_asked_to_leave || (!is_reader && !inp_identity_read(0, &wanted)) ||
        !inp_identity_read(self->child, &actual) || inp_identity_equals(&wanted, &actual))
        return;
    if (inp_identity_can_change(&actual)) {
        tell(self, INP_ORDER_CHECK_USER);
        return;
    }
    uid_t user = wanted.user[INP_EFFECTIVE];
    bool is_other_user = user != actual.user[INP_EFFECTIVE] && user != INP_NOBODY;
    if (!is_reader && inp_identity_can_change(&wanted)) {
        /* It never gets all its privileges back, but it must be able to read. */
        self->has_asked_to_leave =
            !actual.capabilities &&
            inp_writers_shut_out(&self->uploader, actual.user[INP_EFFECTIVE]);
    } else {
        self->has_asked_to_leave =
            !is_reader || is_other_user || wanted.capabilities & ~actual.capabilities;
    }
    if (self->has_asked_to_leave) tell(self, INP_ORDER_LEAVE);
}

static void take_order(monitor *self) {
    char order;
    if (read(self->files.fifo, &order, 1) != 1) return;
    uint64_t now = inp_monotonic_time();
    /* The change comes just after the news of it. */
    if (order == INP_ORDER_CHECK_USER) {
        if (now >= self->quick_until)
            self->next_inventory = now + QUICK_LOOK_MILLISECONDS * INP_MILLISECOND;
        self->quick_until = now + INP_SECOND / 2;
    }
    if (order != INP_ORDER_FINISH && order != INP_ORDER_GO_ON_FOR_SURVIVORS) return;
    self->uploader.order = order;
    look_at_users(self);
    tell(self, order);
}

static void keep_files(monitor *self) {
    inp_uploader_files_keep(&self->files, &self->uploader.sender.tally, self->uploader.order);
}

/* The last survivor may already be waiting on the same FIFO as the first process. */
static void release_root(monitor *self) {
    self->uploader.order = 0;
    self->uploader.root_has_ended = true;
    struct pollfd fifo = {.fd = self->files.fifo, .events = POLLIN};
    while (!self->uploader.order && poll(&fifo, 1, 0) > 0)
        take_order(self);
    if (!self->uploader.order) inp_uploader_files_renew_fifo(&self->files);
}

/* Returns false once the uploader has ended. */
static bool take_report(monitor *self) {
    inp_uploader_report news;
    ssize_t size = recv(self->socket, &news, sizeof news, 0);
    /* One that ends with orders unread causes this error, ahead of its last reports. */
    if (size < 0 && errno == ECONNRESET) return true;
    if (size != sizeof news) return false;
    bool has_released =
        news.stage == INP_UPLOADER_SERVES_SURVIVORS && self->last.stage != news.stage;
    self->last = news;
    self->uploader.sender.tally = news.tally;
    keep_files(self);
    if (news.has_let_go) let_go_of_stderr(self);
    if (has_released) release_root(self);
    return news.stage != INP_UPLOADER_IS_DONE;
}

static void do_chores(monitor *self) {
    uint64_t now = inp_monotonic_time(), cpu_before = inp_thread_cpu(0);
    pid_t root_pid = self->uploader.orders.root_pid;
    bool has_root = inp_process_birth(root_pid) == self->uploader.root_birth;
    keep_files(self);
    inp_identity host;
    if (now < self->next_inventory && !(has_root && inp_uploader_find_host(&self->uploader, &host)))
        return;
    look_at_users(self);
    if (!self->has_let_go && has_root && inp_process_has_other_stderr(root_pid)) {
        let_go_of_stderr(self);
        tell(self, INP_ORDER_LET_GO_OF_STDERR);
    }
    if (now >= self->quick_until)
        self->next_inventory =
            now + inp_pacing_delay(cpu_before, LOOK_MILLISECONDS * INP_MILLISECOND, INP_SECOND);
}

static void watch_uploader(monitor *self) {
    for (;; do_chores(self)) {
        struct pollfd sources[] = {
            {.fd = self->socket, .events = POLLIN},
            {.fd = self->uploader.order ? -1 : self->files.fifo, .events = POLLIN}};
        bool is_quick = inp_monotonic_time() < self->quick_until;
        poll(sources, 2, is_quick ? QUICK_LOOK_MILLISECONDS : LOOK_MILLISECONDS);
        if (sources[1].revents) take_order(self);
        if (sources[0].revents && !take_report(self)) return;
    }
}

static bool replace_uploader(monitor *self) {
    close(self->socket);
    waitpid(self->child, NULL, 0);
    for (inp_fate fate = 0; fate < INP_FATE_COUNT; fate++)
        self->uploader.sender.tally.windows[fate] -= self->last.waiting.windows[fate];
    if (self->last.stage != INP_UPLOADER_LEAVES) {
        uint64_t age = inp_monotonic_time() - self->child_began;
        bool is_early = age < EARLY_WINDOWS * self->uploader.orders.timing.window;
        self->early_deaths = is_early ? self->early_deaths + 1 : 1;
        if (self->early_deaths > MOST_EARLY_DEATHS) return false;
        if (self->early_deaths == 1)
            inp_log(INP_UPLOADER_PROGRAM " has been killed, and is started again");
    }
    return fork_uploader(self);
}

/* A descriptor may be the only way to it that is open to this user. */
static void remove_directory(const monitor *self) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/..%s", self->uploader.directory, strrchr(self->path, '/'));
    inp_directory_remove(strcmp(self->uploader.directory, self->path) == 0 ? self->path : path);
}

/* If it gives up, it leaves a FIFO without a reader, from which the host learns of that. */
static void serve(monitor *self) {
    for (watch_uploader(self); self->last.stage != INP_UPLOADER_IS_DONE; watch_uploader(self))
        if (!replace_uploader(self)) return;
    const inp_uploader *uploader = &self->uploader;
    if (uploader->orders.is_temporary && uploader->order != INP_ORDER_FINISH)
        remove_directory(self);
    inp_detached_let_go_of_stderr();
    inp_uploader_files_remove(&self->files, uploader->order == INP_ORDER_FINISH);
}

static bool prepare(monitor *self, inprof_error *error) {
    self->path = self->uploader.orders.directory;
    self->files =
        (inp_uploader_files){self->uploader.directory, self->uploader.orders.tree, -1, .tally = -1};
    snprintf(self->title, sizeof self->title, "%s", program_invocation_name);
    if (!inp_uploader_prepare(&self->uploader, error)) return false;
    if (!inp_uploader_files_keep(&self->files, &self->uploader.sender.tally, false))
        return inp_fail_errno(error, "cannot make a FIFO in %s (choose an output on a local disk)",
                              self->path);
    if (chdir("/") != 0) errno = 0;
    rename_process(OWN_NAME, OWN_NAME);
    return fork_uploader(self) || inp_fail_errno(error, "cannot start " INP_UPLOADER_PROGRAM);
}

int inp_monitor_main(void) {
    static monitor self;
    static inp_buffer storage;
    if (!inp_orders_receive(STDIN_FILENO, &self.uploader.orders, &storage)) {
        fputs(INP_UPLOADER_PROGRAM " is started by inprof " INPROF_VERSION ". Use `inprof push`.\n",
              stderr);
        return 2;
    }
    inp_detached_settle();
    inp_remember_stderr();
    inprof_error error;
    bool is_ready = prepare(&self, &error);
    if (!is_ready) inp_uploader_files_remove(&self.files, false);
    bool is_wanted = inp_orders_answer(STDIN_FILENO, is_ready ? NULL : &error);
    dup2(STDOUT_FILENO, STDIN_FILENO);
    if (is_ready && is_wanted) serve(&self);
    if (is_ready && !is_wanted) inp_uploader_files_remove(&self.files, false);
    _exit(!is_ready);
}
