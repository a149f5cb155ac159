#include "attach/attachment.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "attach/approach.h"
#include "base/error.h"
#include "base/text.h"
#include "format/file_names.h"
#include "format/load.h"
#include "os/channel.h"
#include "os/file.h"
#include "os/process.h"
#include "os/thread.h"
#include "sampler/lease.h"

enum { SEARCH_SHARE = 50, ID_LENGTH = 16 };

typedef struct member {
    pid_t pid;
    inp_way way;
    bool is_interpreter;
    inp_remote_call call;
    char name[64];
    inprof_error refusal; /* if there is no way */
} member;

struct inp_attachment {
    inp_family family;
    inp_attach_site site;
    inp_buffer members; /* the first is the one that was named */
    inp_buffer paths;   /* char *, owned: the directories of those that sample by themselves */
    inp_buffer ids;     /* of all that is to be read, between spaces */
    int64_t start, end; /* microseconds since the Unix epoch; the second is 0 until the stop */
    uint64_t next_search;
};

#define FOR_EACH_MEMBER(each, self)                                                                \
    for (member * (each) = INP_ITEMS((self)->members, member);                                     \
         (each) &&                                                                                 \
         (each) < INP_ITEMS((self)->members, member) + INP_COUNT((self)->members, member);         \
         (each)++)

/* The file is named PID-ID and more. */
static void note_recording(inp_attachment *self, const inp_target *target) {
    const char *path = target->recording.text, *name = strrchr(path, '/'), *id = strchr(name, '-');
    char root[32] = "", *directory = NULL;
    if (access(path, F_OK) != 0) snprintf(root, sizeof root, "/proc/%d/root", target->pid);
    if (!id || asprintf(&directory, "%s%.*s", root, (int)(name - path), path) < 0) return;
    inp_buffer_printf(&self->ids, " %.*s", ID_LENGTH, id + 1);
    if (!inp_buffer_append(&self->paths, (const void *)&directory, sizeof directory))
        free(directory);
}

static void approach(inp_attachment *self, member *known, bool is_first_search) {
    inp_target target;
    if (!inp_target_inspect(known->pid, &target)) return;
    known->way = inp_approach(&target, &self->site, &self->family,
                              is_first_search && known == INP_ITEMS(self->members, member),
                              &known->call, &known->refusal);
    if (known->way != INP_NO_WAY) known->refusal = (inprof_error){0};
    known->is_interpreter = target.language != INP_OTHER_LANGUAGE;
    memcpy(known->name, target.name, sizeof known->name);
    if (known->way == INP_WAY_READ) note_recording(self, &target);
    inp_debug("process %d (%s): %s", known->pid, known->name,
              (const char *const[]){known->refusal.message, "samples already", "stood by",
                                    "was sent a script"}[known->way]);
}

/* One with no way in is tried again, since it may have been starting, or may exec. */
static void search(inp_attachment *self, bool is_first) {
    uint64_t cpu_before = inp_thread_cpu(0);
    inp_buffer pids = {0};
    FOR_EACH_MEMBER(each, self) {
        if (inp_target_is_alive(each->pid)) inp_buffer_append(&pids, &each->pid, sizeof each->pid);
    }
    size_t known = INP_COUNT(pids, pid_t);
    if (self->family.options.subprocesses) inp_target_add_descendants(&pids);
    for (size_t i = known; i < INP_COUNT(pids, pid_t); i++)
        inp_buffer_append(&self->members, &(member){.pid = INP_ITEMS(pids, pid_t)[i]},
                          sizeof(member));
    inp_buffer_free(&pids);
    size_t kept = 0;
    FOR_EACH_MEMBER(each, self) {
        if (each->way == INP_NO_WAY) approach(self, each, is_first);
        if (kept == 0 || each->way || each->is_interpreter || inp_target_is_alive(each->pid))
            INP_ITEMS(self->members, member)[kept++] = *each;
    }
    self->members.size = kept * sizeof(member);
    self->next_search =
        inp_monotonic_time() + INP_SECOND / 2 + (inp_thread_cpu(0) - cpu_before) * SEARCH_SHARE;
}

/* Settles those that were sent a script, and returns whether none is left to hear from. */
static bool hear_answers(void *argument) {
    inp_attachment *self = argument;
    bool has_heard_all = true;
    FOR_EACH_MEMBER(each, self) {
        inp_path path;
        inp_buffer reason = {0};
        if (each->way != INP_WAY_CALLED) continue;
        if (inp_site_has_file(&self->site, each->pid, INP_RECORDING_SUFFIX, NULL))
            each->way = INP_WAY_STANDBY;
        else if (inp_site_has_file(&self->site, each->pid, INP_REFUSAL_SUFFIX, &path) &&
                 inp_file_read(path.text, 512, &reason) && reason.size > 0)
            inp_fail(&each->refusal, INPROF_UNSUPPORTED, "%s", reason.data);
        else
            has_heard_all = false;
        inp_buffer_free(&reason);
    }
    return has_heard_all;
}

static bool is_refused(const member *each) {
    return each->way == INP_NO_WAY ||
           (each->way == INP_WAY_CALLED && each->refusal.kind == INPROF_UNSUPPORTED);
}

static size_t count_by_way(const inp_attachment *self, inp_way way) {
    size_t count = 0;
    FOR_EACH_MEMBER(each, self) count += each->way == way && !is_refused(each);
    return count;
}

/* An interpreter's reason says more than that of the shell which started it. */
static bool fail_for_all(const inp_attachment *self, inprof_error *error) {
    const member *telling = INP_ITEMS(self->members, member);
    FOR_EACH_MEMBER(each, self) {
        if (!telling->is_interpreter && each->is_interpreter) telling = each;
    }
    return inp_fail(error, telling->refusal.kind ? telling->refusal.kind : INPROF_BAD_STATE,
                    "cannot attach to process %d (%s): %.800s", telling->pid, telling->name,
                    telling->refusal.kind ? telling->refusal.message : "it has ended");
}

static bool begin(inp_attachment *self, pid_t pid, inprof_error *error) {
    inp_target target;
    if (!inp_target_inspect(pid, &target))
        return inp_fail(error, INPROF_BAD_ARGUMENT,
                        "there is no process %d. Find its pid with ps or pgrep", pid);
    if (!inp_buffer_printf(&self->ids, "%016" PRIx64, self->family.id) ||
        !inp_buffer_append(&self->members, &(member){.pid = pid}, sizeof(member)))
        return inp_fail_memory(error);
    search(self, true);
    inp_wait_until(hear_answers, self, 700 * INP_MILLISECOND);
    size_t read = count_by_way(self, INP_WAY_READ), asleep = count_by_way(self, INP_WAY_CALLED);
    if (read + asleep + count_by_way(self, INP_WAY_STANDBY) == 0) return fail_for_all(self, error);
    if (read) inp_say("reading along with sampling that is on already, with its own options");
    if (asleep) inp_say("a process's main thread is asleep: it is sampled from when that wakes");
    return true;
}

inp_attachment *inp_attachment_begin(pid_t pid, const inp_options *options, inprof_error *error) {
    inp_attachment *self = calloc(1, sizeof *self);
    if (!self) {
        inp_fail_memory(error);
        return NULL;
    }
    inp_remember_stderr();
    self->family = (inp_family){.id = inp_random(),
                                .pid_namespace = inp_pid_namespace(),
                                .options = *options,
                                .output.kind = INP_OUTPUT_DIRECTORY,
                                .is_guest = true};
    inprof_tags_retain(options->tags);
    self->start = inp_wall_time();
    if (begin(self, pid, error)) return self;
    inp_attachment_free(self);
    return NULL;
}

bool inp_attachment_tend(inp_attachment *self) {
    if (inp_monotonic_time() >= self->next_search) search(self, false);
    hear_answers(self);
    FOR_EACH_MEMBER(each, self) {
        if (!is_refused(each) && inp_target_is_alive(each->pid)) return true;
    }
    return false;
}

inprof_profile *inp_attachment_read(inp_attachment *self, int64_t since, bool totals_only,
                                    inprof_error *error) {
    inp_buffer paths = {0};
    const char *top = self->site.top.ours.text;
    if (inp_site_has_file(&self->site, 0, INP_RECORDING_SUFFIX, NULL))
        inp_buffer_append(&paths, (const void *)&top, sizeof top);
    for (size_t i = 0; i < INP_COUNT(self->paths, char *); i++)
        if (access(INP_ITEMS(self->paths, char *)[i], F_OK) == 0)
            inp_buffer_append(&paths, (const void *)&INP_ITEMS(self->paths, char *)[i], sizeof top);
    const inp_load_options options = {.since = since > self->start ? since : self->start,
                                      .until = self->end,
                                      .totals_only = totals_only,
                                      .family = self->ids.data};
    inprof_profile *profile = NULL;
    if (paths.size > 0)
        profile =
            inp_load(INP_ITEMS(paths, const char *), INP_COUNT(paths, char *), &options, error);
    else
        inp_fail(error, INPROF_BAD_FILE, "%s",
                 self->paths.size ? "the process's own sampling has ended meanwhile, and has taken "
                                    "its samples along: see its output"
                                  : "nothing was sampled, since its main thread has not woken. "
                                    "Give it work, or restart it with the option `standby`");
    inp_buffer_free(&paths);
    return profile;
}

/* A process that was killed leaves its live file, so those are known by their pids. */
static bool all_have_ended(void *argument) {
    const inp_attachment *self = argument;
    FOR_EACH_MEMBER(each, self) {
        inp_target target;
        if (each->way >= INP_WAY_STANDBY && inp_target_inspect(each->pid, &target) &&
            (target.is_open ? inp_site_holds(&self->site, target.recording.text)
                            : inp_site_has_file(&self->site, each->pid, INP_LIVE_SUFFIX, NULL)))
            return false;
    }
    return true;
}

void inp_attachment_stop(inp_attachment *self, inp_missed *missed) {
    *missed = (inp_missed){0};
    hear_answers(self);
    if (*self->site.top.ours.text) inp_lease_end(self->site.lease);
    self->end = inp_wall_time();
    FOR_EACH_MEMBER(each, self) {
        char answer[INP_LONGEST_ANSWER];
        if (each->way == INP_WAY_STANDBY)
            inp_channel_ask(each->pid, INP_REQUEST_TO_TIDY, answer, 200);
        if (each->way == INP_WAY_CALLED && inp_approach_withdraw(&self->site, &each->call))
            inp_fail(&each->refusal, INPROF_UNSUPPORTED, "its main thread did not wake");
        if (is_refused(each) && each->is_interpreter && missed->count++ == 0)
            snprintf(missed->first_reason, sizeof missed->first_reason, "%d (%s): %.400s",
                     each->pid, each->name, each->refusal.message);
    }
    if (count_by_way(self, INP_WAY_READ)) poll(NULL, 0, 300); /* for its next pass */
    inp_wait_until(all_have_ended, self, INP_SECOND);
}

void inp_attachment_free(inp_attachment *self) {
    if (!self) return;
    inp_missed missed;
    if (!self->end) inp_attachment_stop(self, &missed);
    inp_site_remove(&self->site);
    for (size_t i = 0; i < INP_COUNT(self->paths, char *); i++)
        free(INP_ITEMS(self->paths, char *)[i]);
    inp_buffer_free(&self->paths);
    inp_buffer_free(&self->members);
    inp_buffer_free(&self->ids);
    inprof_tags_release(self->family.options.tags);
    free(self);
}
