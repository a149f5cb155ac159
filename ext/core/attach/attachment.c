#include "attach/attachment.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "attach/followed.h"
#include "attach/strategy.h"
#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "load/load.h"
#include "os/capture/steady_clock.h"
#include "os/channel.h"
#include "os/process.h"
#include "os/thread.h"
#include "output/attach_lock.h"
#include "recording/file_names.h"

enum { SEARCH_COST_FACTOR = 50 };

/* If a signal is what wakes the main thread, CPython runs its handler inside our script, and drops
 * what that raises. So no call is left pending for long. This is enough for a loop that wakes each
 * second. */
#define LONGEST_PENDING (1100 * INP_MILLISECOND)

typedef struct member {
    pid_t pid;
    inp_attach_method method;
    bool is_interpreter;
    bool was_reached; /* It was sampled earlier, so a refusal as it exits is no miss. */
    bool is_gone;     /* its pid may be another process's by now */
    inp_pep768_call call;
    uint64_t called_at;     /* 0 once the call has been withdrawn */
    unsigned long switches; /* of its main thread, by then */
    char name[64];
    inprof_error refusal; /* if no method worked */
} member;

struct inp_attachment {
    inp_tree tree;
    inp_workdir workdir;
    inp_buffer members; /* the first is the one that was named */
    inp_followed followed;
    inp_buffer users;    /* inp_user: those that the sampled processes have run as */
    inp_buffer owners;   /* inp_user: the same, but with their true ids even in a container */
    uint64_t start, end; /* These are monotonic times. `end` is 0 until the stop. */
    uint64_t next_search;
};

#define FOR_EACH_MEMBER(each, self)                                                                \
    for (member * (each) = INP_ITEMS((self)->members, member);                                     \
         (each) &&                                                                                 \
         (each) < INP_ITEMS((self)->members, member) + INP_COUNT((self)->members, member);         \
         (each)++)

/* Returns whether to try a process again. It may have begun or ended sampling of its own, or have
 * exec'd. */
static bool is_due(const inp_attachment *self, member *known, const inp_target *target) {
    if (known->method != INP_METHOD_PEP768)
        return target->is_inspectable || known->method == INP_METHOD_NONE;
    if (known->refusal.kind) return false;
    if (!known->called_at) return target->switches != known->switches;
    if (inp_monotonic_time() - known->called_at > LONGEST_PENDING &&
        inp_attach_withdraw_script(&self->workdir, &known->call)) {
        known->called_at = 0;
        known->switches = target->switches;
    }
    return false;
}

static inp_users users_in(const inp_buffer *users) {
    return (inp_users){INP_ITEMS(*users, inp_user), INP_COUNT(*users, inp_user)};
}

static void add_user(inp_buffer *users, const inp_user *user) {
    for (size_t i = 0; i < INP_COUNT(*users, inp_user); i++)
        if (INP_ITEMS(*users, inp_user)[i].id == user->id) return;
    inp_buffer_append(users, user, sizeof *user);
}

static void note_user(inp_attachment *self, const inp_target *target) {
    inp_user owner = target->reader;
    owner.id = target->user;
    add_user(&self->users, &target->reader);
    add_user(&self->owners, &owner);
}

static void try_to_attach(inp_attachment *self, member *known, bool is_first_search) {
    inp_target target;
    if (!inp_target_inspect(known->pid, &target)) return;
    if (known->method != INP_METHOD_NONE) note_user(self, &target); /* it may have become another */
    if (!is_due(self, known, &target)) return;
    inp_attach_method before = known->method;
    known->was_reached |= before == INP_METHOD_STANDBY || before == INP_METHOD_FOLLOW;
    known->called_at = inp_monotonic_time();
    known->method = inp_attach_process(&target, &self->workdir, &self->tree,
                                       is_first_search && known == INP_ITEMS(self->members, member),
                                       &known->call, &known->refusal);
    if (known->method != INP_METHOD_NONE) memset(&known->refusal, 0, sizeof known->refusal);
    if (known->method != INP_METHOD_NONE) note_user(self, &target);
    known->is_interpreter = target.language != INP_OTHER_LANGUAGE;
    memcpy(known->name, target.name, sizeof known->name);
    if (known->method == INP_METHOD_FOLLOW) inp_followed_update(&self->followed, &target);
    if (is_first_search || known->method != before)
        inp_debug("process %d (%s): %s", known->pid, known->name,
                  (const char *const[]){known->refusal.message, "samples already", "stood by",
                                        "was sent a script"}[known->method]);
}

static void add_descendants(inp_attachment *self) {
    inp_buffer pids = {0};
    FOR_EACH_MEMBER(each, self) {
        each->is_gone = each->is_gone || !inp_target_is_alive(each->pid);
        if (!each->is_gone) inp_buffer_append(&pids, &each->pid, sizeof each->pid);
    }
    size_t known = INP_COUNT(pids, pid_t);
    if (self->tree.options.subprocesses) inp_target_add_descendants(&pids);
    for (size_t i = known; i < INP_COUNT(pids, pid_t); i++)
        inp_buffer_append(&self->members, &(member){.pid = INP_ITEMS(pids, pid_t)[i]},
                          sizeof(member));
    inp_buffer_free(&pids);
}

static void search(inp_attachment *self, bool is_first) {
    uint64_t cpu_before = inp_thread_cpu(0);
    add_descendants(self);
    size_t kept = 0;
    FOR_EACH_MEMBER(each, self) {
        if (!each->is_gone) try_to_attach(self, each, is_first);
        if (kept == 0 || each->method || each->is_interpreter || !each->is_gone)
            INP_ITEMS(self->members, member)[kept++] = *each;
    }
    self->members.size = kept * sizeof(member);
    self->next_search = inp_monotonic_time() + INP_SECOND / 2 +
                        (inp_thread_cpu(0) - cpu_before) * SEARCH_COST_FACTOR;
}

/* Reads why a script failed. The target's user may have put anything at that path. */
static bool read_reason(const char *path, char *text, size_t capacity) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0) close(fd);
    if (size > 0) text[size] = '\0';
    return size > 0;
}

/* Settles those that were sent a script, and returns whether none is left to hear from. */
static bool collect_answers(void *argument) {
    inp_attachment *self = argument;
    bool have_all_answered = true;
    FOR_EACH_MEMBER(each, self) {
        inp_path path;
        char reason[512];
        if (each->method != INP_METHOD_PEP768 || each->refusal.kind) continue;
        inp_target target;
        if (inp_target_inspect(each->pid, &target) &&
            inp_workdir_holds(&self->workdir, target.recording.text))
            each->method = INP_METHOD_STANDBY;
        else if (inp_workdir_has_file(&self->workdir, each->pid, INP_REFUSAL_SUFFIX, &path) &&
                 read_reason(path.text, reason, sizeof reason))
            inp_fail(&each->refusal, INPROF_UNSUPPORTED, "%s", reason);
        else
            have_all_answered = false;
    }
    return have_all_answered;
}

static bool is_refused(const member *each) {
    return each->method == INP_METHOD_NONE ||
           (each->method == INP_METHOD_PEP768 && each->refusal.kind == INPROF_UNSUPPORTED);
}

static size_t count_by_method(const inp_attachment *self, inp_attach_method method) {
    size_t count = 0;
    FOR_EACH_MEMBER(each, self) count += each->method == method && !is_refused(each);
    return count;
}

/* An interpreter's reason says more than that of the shell which started it. */
static bool fail_for_all(const inp_attachment *self, inprof_error *error) {
    const member *clearest = INP_ITEMS(self->members, member);
    FOR_EACH_MEMBER(each, self) {
        if (!clearest->is_interpreter && each->is_interpreter) clearest = each;
    }
    return inp_fail(error, clearest->refusal.kind ? clearest->refusal.kind : INPROF_BAD_STATE,
                    "cannot attach to process %d (%s): %.800s", clearest->pid, clearest->name,
                    clearest->refusal.kind ? clearest->refusal.message : "it has ended");
}

static bool begin(inp_attachment *self, pid_t pid, inprof_error *error) {
    inp_target target;
    if (!inp_target_inspect(pid, &target))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "there is no process %d. Find its pid with ps or pgrep", pid);
    if (!inp_buffer_append(&self->members, &(member){.pid = pid}, sizeof(member)))
        return inp_fail_memory(error);
    search(self, true);
    inp_wait_until(collect_answers, self, 700 * INP_MILLISECOND);
    size_t read = count_by_method(self, INP_METHOD_FOLLOW),
           asleep = count_by_method(self, INP_METHOD_PEP768);
    if (read + asleep + count_by_method(self, INP_METHOD_STANDBY) == 0)
        return fail_for_all(self, error);
    if (read) inp_log("reading along with sampling that is on already, with its own options");
    if (asleep) inp_log("a process's main thread is asleep: it is sampled from when that wakes");
    return true;
}

inp_attachment *inp_attachment_begin(pid_t pid, const inp_options *options, inprof_error *error) {
    inp_attachment *self = calloc(1, sizeof *self);
    if (!self) {
        inp_fail_memory(error);
        return NULL;
    }
    inp_remember_stderr();
    self->tree = (inp_tree){.id = inp_random(),
                            .pid_namespace = inp_pid_namespace(),
                            .options = *options,
                            .output.kind = INP_OUTPUT_DIRECTORY,
                            .origin = INP_ATTACHED,
                            .stop_source.file = INP_ATTACH_LOCK};
    inprof_tags_retain(options->tags);
    self->start = inp_monotonic_time();
    if (begin(self, pid, error)) return self;
    inp_attachment_free(self);
    return NULL;
}

bool inp_attachment_update(inp_attachment *self) {
    collect_answers(self);
    if (inp_monotonic_time() >= self->next_search) search(self, false);
    FOR_EACH_MEMBER(each, self) {
        if ((each->is_interpreter || !is_refused(each)) && !each->is_gone &&
            inp_target_is_alive(each->pid))
            return true;
    }
    return false;
}

inprof_profile *inp_attachment_read(inp_attachment *self, int64_t since, bool totals_only,
                                    inprof_error *error) {
    inp_buffer paths = {0}, ids = {0};
    const char *top = self->workdir.top.ours.text;
    if (inp_workdir_has_file(&self->workdir, 0, INP_RECORDING_SUFFIX, NULL))
        inp_buffer_append(&paths, (const void *)&top, sizeof top);
    inp_followed_list(&self->followed, &paths);
    inp_buffer_printf(&ids, "%016" PRIx64 "%s", self->tree.id,
                      self->followed.ids.size ? self->followed.ids.data : "");
    int64_t start = inp_time_of_day_at(self->start);
    const inp_load_options options = {
        .since = since > start ? since : start,
        .until = self->end ? inp_time_of_day_at(self->end) : 0,
        .totals_only = totals_only,
        .tree = ids.data,
        .users = users_in(&self->users),
        /* A process that samples already chooses the directory that is read. */
        .entitled = self->followed.ids.size ? users_in(&self->owners) : (inp_users){0}};
    inprof_profile *profile = NULL;
    if (paths.failed || ids.failed || self->users.failed || self->owners.failed)
        inp_fail_memory(error);
    else if (paths.size > 0)
        profile =
            inp_load(INP_ITEMS(paths, const char *), INP_COUNT(paths, char *), &options, error);
    else
        inp_fail(
            error, INPROF_BAD_FILE,
            "nothing was sampled, since its main thread has not woken. Give it work, or restart "
            "it with the option `standby`");
    inp_buffer_free(&ids);
    inp_buffer_free(&paths);
    return profile;
}

/* A process that was killed leaves its live file, so those are known by their pids. */
static bool samples_for_us(const inp_attachment *self, pid_t pid) {
    inp_target target;
    return inp_target_inspect(pid, &target) &&
           (target.is_inspectable
                ? inp_workdir_holds(&self->workdir, target.recording.text)
                : inp_workdir_has_file(&self->workdir, pid, INP_LIVE_SUFFIX, NULL));
}

static bool all_have_ended(void *argument) {
    const inp_attachment *self = argument;
    FOR_EACH_MEMBER(each, self) {
        if (each->method >= INP_METHOD_STANDBY && samples_for_us(self, each->pid)) return false;
    }
    return true;
}

/* Processes forked since the last search have inherited the sampling. Once the attach lock has
 * ended, no more can. */
static void add_latest_forks(inp_attachment *self) {
    size_t known = INP_COUNT(self->members, member);
    add_descendants(self);
    for (size_t i = known; i < INP_COUNT(self->members, member); i++) {
        member *forked = &INP_ITEMS(self->members, member)[i];
        if (samples_for_us(self, forked->pid)) forked->method = INP_METHOD_STANDBY;
    }
}

void inp_attachment_stop(inp_attachment *self, inp_unsampled *missed) {
    *missed = (inp_unsampled){0};
    collect_answers(self);
    if (*self->workdir.top.ours.text) inp_attach_lock_end(self->workdir.attach_lock);
    self->end = inp_monotonic_time();
    add_latest_forks(self);
    FOR_EACH_MEMBER(each, self) {
        char answer[INP_LONGEST_ANSWER];
        if (each->method == INP_METHOD_STANDBY)
            inp_channel_ask(each->pid, INP_REQUEST_TO_TIDY, answer, 200);
        if (each->method == INP_METHOD_PEP768 &&
            (!each->called_at || inp_attach_withdraw_script(&self->workdir, &each->call)))
            inp_fail(&each->refusal, INPROF_UNSUPPORTED, "its main thread did not wake");
        bool has_left = each->was_reached && (each->is_gone || !inp_target_is_alive(each->pid));
        if (is_refused(each) && each->is_interpreter && !has_left && missed->count++ == 0)
            snprintf(missed->first_reason, sizeof missed->first_reason, "%d (%s): %.400s",
                     each->pid, each->name, each->refusal.message);
    }
    if (count_by_method(self, INP_METHOD_FOLLOW)) poll(NULL, 0, 300); /* for its next pass */
    inp_wait_until(all_have_ended, self, INP_SECOND);
}

void inp_attachment_free(inp_attachment *self) {
    if (!self) return;
    inp_unsampled missed;
    if (!self->end) inp_attachment_stop(self, &missed);
    inp_workdir_remove(&self->workdir);
    inp_followed_free(&self->followed);
    inp_buffer_free(&self->members);
    inp_buffer_free(&self->users);
    inp_buffer_free(&self->owners);
    inprof_tags_release(self->tree.options.tags);
    free(self);
}
