#include "tree/older_children.h"

#include <stdio.h>

#include "base/text.h"
#include "os/capture/clock.h"
#include "os/descendants.h"
#include "os/pacing.h"
#include "os/process.h"
#include "tree/members.h"
#include "tree/unsampled.h"

/* An idle interpreter uses less than this as it wakes or ends. */
#define LEAST_WORK (30 * INP_MILLISECOND)

/* A worker that has joined may have used this much as it started and read its first job. */
#define LEAST_WORK_BEFORE_JOINING (250 * INP_MILLISECOND)

#define SHORTEST_DELAY (20 * INP_MILLISECOND)

/* The polls grow rarer, so that what a process does after the last is this part of the whole. */
enum { DELAYS_IN_WHOLE = 50 };

typedef struct older_child {
    inp_proc_stat process;
    uint64_t birth;
    uint64_t cpu_at_start;
    uint64_t cpu;        /* It is as of the last poll. */
    bool is_interpreter; /* A wrapper may become one by exec. */
    bool has_ended;
} older_child;

/* The uploader of an earlier start comes back to a process that adopts orphans. */
static bool only_serves(const inp_proc_stat *process) {
    return inp_text_starts_with(inp_text_of(process->name), "inprof") ||
           inp_member_is_helper(process->pid);
}

void inp_older_children_find(inp_older_children *self) {
    inp_buffer found = {0};
    inp_descendants_list(&found);
    for (size_t i = 0; i < INP_COUNT(found, inp_proc_stat); i++) {
        older_child child = {.process = INP_ITEMS(found, inp_proc_stat)[i]};
        child.birth = inp_process_birth(child.process.pid);
        if (!child.birth || only_serves(&child.process) ||
            !inp_descendant_cpu(child.process.pid, &child.cpu))
            continue;
        child.cpu_at_start = child.cpu;
        child.is_interpreter = inp_member_is_interpreter(child.process.pid);
        inp_buffer_append(&self->all, &child, sizeof child);
    }
    inp_buffer_free(&found);
    self->began = inp_monotonic_time();
    self->next_poll = self->all.size ? self->began + SHORTEST_DELAY : 0;
}

/* A clock that has gone back is that of another process, which has been given the pid. */
static void poll_child(older_child *child) {
    uint64_t cpu;
    child->has_ended =
        child->has_ended || !inp_descendant_cpu(child->process.pid, &cpu) || cpu < child->cpu;
    if (child->has_ended || cpu == child->cpu) return;
    child->cpu = cpu;
    if (!child->is_interpreter)
        child->is_interpreter = inp_member_is_interpreter(child->process.pid);
}

/* Returns whether any still lives. */
static bool poll_all(inp_older_children *self) {
    bool any_lives = false;
    for (size_t i = 0; i < INP_COUNT(self->all, older_child); i++) {
        older_child *child = INP_ITEMS(self->all, older_child) + i;
        poll_child(child);
        any_lives |= !child->has_ended;
    }
    return any_lives;
}

uint64_t inp_older_children_poll(inp_older_children *self) {
    if (!self->all.size) return UINT64_MAX;
    uint64_t now = inp_monotonic_time();
    if (now < self->next_poll) return self->next_poll;
    uint64_t cpu_before = inp_thread_cpu(0), rest = (now - self->began) / DELAYS_IN_WHOLE;
    if (rest < SHORTEST_DELAY) rest = SHORTEST_DELAY;
    bool any_lives = poll_all(self);
    self->next_poll =
        any_lives ? now + inp_pacing_delay(cpu_before, rest, rest + INP_SECOND) : UINT64_MAX;
    return self->next_poll;
}

static bool is_replaced(const older_child *child) {
    uint64_t birth = child->has_ended ? 0 : inp_process_birth(child->process.pid);
    return birth && birth != child->birth;
}

/* Returns why it counts as unsampled, or NULL if it does not or has been counted. */
static const char *reason_for(const older_child *child, const inp_buffer *lines) {
    uint64_t used = child->cpu - child->cpu_at_start;
    if (!child->is_interpreter || used < LEAST_WORK) return NULL;
    inp_tree_note note = inp_tree_note_of(lines, child->process.pid);
    if (note.is_unsampled || is_replaced(child)) return NULL;
    if (!note.has_joined) return "it is older than start, and worked without being sampled";
    uint64_t unsampled = note.cpu > child->cpu_at_start ? note.cpu - child->cpu_at_start : 0;
    return unsampled >= LEAST_WORK_BEFORE_JOINING && unsampled >= used / 4
               ? "it was not sampled until it had done the work that it was given before start"
               : NULL;
}

void inp_older_children_note_unsampled(inp_older_children *self, const inp_tree *tree) {
    if (!self->all.size) return;
    poll_all(self);
    inp_buffer lines = {0};
    bool is_read = inp_tree_read_file(tree, &lines);
    for (size_t i = 0; is_read && i < INP_COUNT(self->all, older_child); i++) {
        const older_child *child = INP_ITEMS(self->all, older_child) + i;
        const char *reason = reason_for(child, &lines);
        if (!reason) continue;
        char text[160];
        snprintf(text, sizeof text, "pid %d (%s): %s", child->process.pid, child->process.name,
                 reason);
        for (char *end; (end = strchr(text, '\n'));)
            *end = ' ';
        inp_tree_note_other_unsampled(tree, child->process.pid, text);
    }
    inp_buffer_free(&lines);
}

void inp_older_children_free(inp_older_children *self) {
    inp_buffer_free(&self->all);
}
