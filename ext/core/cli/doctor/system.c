/* Checks what this machine allows. Each check tries the call that sampling would make. */
#include <errno.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/doctor/findings.h"
#include "cli/sampling/preloading.h"
#include "files/file.h"
#include "native/walk.h"
#include "os/permissions.h"
#include "os/thread.h"
#include "recorder/live_file.h"
#include "recording/file_names.h"
#include "report/text/numbers.h"
#include "symbols/elf/libdw.h"
#include "timers/timer.h"
#include "tree/child_env.h"

enum { HIGH_RATE = 1000, HIGHEST_RATE = 10000, TRIAL_RING = 64 << 10 };

/* Returns why that kind of timer is unavailable, with the remedy. */
static inprof_error refusal_of(inp_timer_kind kind, const inp_options *options) {
    inp_timer_plan plan;
    inprof_error error = {.message = "it was refused a moment ago"};
    inp_timer_choose(kind, HIGH_RATE, options->signal, &plan, &error);
    return error;
}

/* Returns false if no timer is available. */
static bool examine_timer(inp_findings *findings, const inp_options *options, uint32_t rate) {
    inp_timer_plan plan;
    inprof_error error;
    inp_formatted asked = inp_format_count(rate);
    if (!inp_timer_choose(options->timer, rate, options->signal, &plan, &error)) {
        inp_found(findings, INP_BROKEN, "timer", "%s Hz: none can be had", asked.text);
        inp_found_remedy(findings, "%s", error.message);
        return false;
    }
    bool is_auto = options->timer == INP_TIMER_AUTO, is_last_resort = plan.kind == INP_TIMER_ITIMER;
    bool is_slow = plan.kind != INP_TIMER_PERF && plan.period < plan.tick;
    const char *reason = !is_auto                      ? "INPROF_TIMER says so"
                         : is_last_resort              ? "no timer for each thread can be had"
                         : plan.kind == INP_TIMER_PERF ? "it is the most exact"
                         : inp_timer_may_try_perf(&plan)
                             ? "perf cannot be had"
                             : "a filter of system calls is in force, and the tick is fast enough";
    char rate_limit[64] = "";
    if (is_slow)
        snprintf(rate_limit, sizeof rate_limit, ". It gives only %s Hz",
                 inp_format_count(inp_timer_top_rate(&plan)).text);
    inp_found(findings, is_slow || is_last_resort ? INP_LIMITED : INP_FINE, "timer",
              "%s Hz: %s, since %s%s%s", asked.text, inp_timer_names[plan.kind], reason, rate_limit,
              is_last_resort ? ". A program that is exec'd from C may be killed by SIGPROF" : "");
    if (is_slow || is_last_resort)
        inp_found_remedy(
            findings, "%s",
            is_auto
                ? refusal_of(is_last_resort ? INP_TIMER_THREAD : INP_TIMER_PERF, options).message
                : "unset INPROF_TIMER");
    return true;
}

static void examine_rate(inp_findings *findings, const inp_options *options) {
    inp_timer_plan plan;
    if (!inp_timer_choose(options->timer, HIGHEST_RATE, options->signal, &plan, NULL)) return;
    uint32_t top = inp_timer_top_rate(&plan);
    long throttle = inp_kernel_setting("kernel/perf_event_max_sample_rate", top);
    bool is_throttled = plan.kind == INP_TIMER_PERF && throttle < top;
    inp_found(findings, is_throttled ? INP_LIMITED : INP_FINE, "rate",
              "up to %s Hz for each thread; the kernel ticks at %s Hz",
              inp_format_count(is_throttled ? (uint64_t)throttle : top).text,
              inp_format_count((INP_SECOND + plan.tick / 2) / plan.tick).text);
    if (is_throttled)
        inp_found_remedy(findings, "for more, sysctl kernel.perf_event_max_sample_rate=%d",
                         HIGHEST_RATE);
}

static void examine_timers(inp_findings *findings) {
    inp_options options;
    inprof_error error;
    if (!inp_options_read(NULL, 0, NULL, &options, &error)) {
        inp_found(findings, INP_BROKEN, "options", "%s", error.message);
        inp_found_remedy(findings, "correct or unset that variable");
        options = inp_default_options;
    }
    if (examine_timer(findings, &options, options.rate)) {
        if (options.rate != HIGH_RATE) examine_timer(findings, &options, HIGH_RATE);
        examine_rate(findings, &options);
    }
    inprof_tags_release(options.tags);
}

static void examine_native(inp_findings *findings) {
    inprof_error error;
    if (inp_walk_load(&error)) {
        inp_found(findings, INP_FINE, "libunwind", "native frames can be recorded");
    } else {
        inp_found(findings, INP_LIMITED, "libunwind", "no native frames: %s", error.message);
        inp_found_remedy(findings, "install libunwind (libunwind8 on Debian)");
    }
    const char *failure = inp_libdw_load();
    if (!failure) {
        inp_found(findings, INP_FINE, "libdw", "native frames get names and lines");
    } else {
        inp_found(findings, INP_LIMITED, "libdw", "native frames get no names: %s", failure);
        inp_found_remedy(findings, "install elfutils (libdw1 on Debian)");
    }
}

/* Returns the errno of its failure, or 0. */
static int try_live_file(const inp_tree *tree) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/trial" INP_LIVE_SUFFIX, tree->output.directory);
    inp_live_plan plan = {tree, .packed_process = inp_text_of(""), .ring_capacity = TRIAL_RING};
    inp_live_file live;
    int cause = inp_live_init(&live, &plan) && inp_live_create_file(&live, path) ? 0 : errno;
    inp_live_free(&live);
    return cause;
}

static const char *why_no_live_file(const char *directory, int cause) {
    struct statfs system;
    if (cause == ENOTSUP && statfs(directory, &system) == 0 &&
        system.f_type == OVERLAYFS_SUPER_MAGIC)
        return "it is on an overlay, as a container's own files are";
    if (cause == ENOTSUP) return "its file system cannot reserve the space";
    if (cause == ENOSPC) return "it has too little free space";
    return cause == ENOSYS ? "the sandbox refuses a system call" : strerror(cause);
}

static void examine_directory(inp_findings *findings) {
    inp_tree tree = {0};
    inprof_error error;
    if (!inp_output_prepare(NULL, &tree.output, &error)) {
        inp_found(findings, INP_LIMITED, "live file", "%s", error.message);
        return;
    }
    const char *directory = tree.output.directory;
    int cause = try_live_file(&tree);
    const char *reason = why_no_live_file(directory, cause);
    inp_output_remove_parts(&tree.output);
    const char *slash = strrchr(directory, '/');
    int size = slash ? (int)(slash - directory) : 0;
    if (!cause) {
        inp_found(findings, INP_FINE, "live file",
                  "%.*s allows one, so a killed process loses no samples", size, directory);
        return;
    }
    inp_found(findings, INP_LIMITED, "live file",
              "%.*s allows none (%s), so a killed process loses about its last 40 ms", size,
              directory, reason);
    inp_found_remedy(
        findings,
        "put TMPDIR and outputs on ext4, XFS or tmpfs with room to spare (in a container, "
        "on a volume), and let the sandbox allow fallocate and process_vm_readv");
}

static void *try_isolation(void *works) {
    *(bool *)works = inp_thread_isolate_descriptors();
    return NULL;
}

static void examine_standby(inp_findings *findings) {
    bool works = false;
    pthread_t thread;
    if (inp_thread_spawn(&thread, try_isolation, &works)) pthread_join(thread, NULL);
    if (works) {
        inp_found(findings, INP_FINE, "attach", "to a process that stands by");
        return;
    }
    inp_found(findings, INP_LIMITED, "attach", "no process can stand by, for want of close_range");
    inp_found_remedy(findings, "use Linux 5.9 or later, and let the sandbox allow close_range");
}

static void examine_ptrace(inp_findings *findings) {
    enum { ANY, DESCENDANTS, PRIVILEGED, NONE };
    long scope = inp_kernel_setting("kernel/yama/ptrace_scope", ANY);
    if (!inp_has_remote_memory_calls()) {
        inp_found(findings, INP_LIMITED, "attach",
                  "not to an unprepared Python 3.14 or later, whose memory cannot be reached");
        inp_found_remedy(findings, "let the sandbox allow process_vm_readv and process_vm_writev "
                                   "(in Docker, --cap-add SYS_PTRACE), or use the standby option");
    } else if (scope == ANY || (scope < NONE && inp_has_ptrace_capability())) {
        inp_found(findings, INP_FINE, "attach",
                  "to an unprepared Python 3.14 or later that has inprof installed");
    } else {
        inp_found(
            findings, INP_LIMITED, "attach",
            "not to an unprepared Python 3.14 or later, since kernel.yama.ptrace_scope is %ld",
            scope);
        inp_found_remedy(findings, "%s",
                         scope < NONE ? "attach with CAP_SYS_PTRACE, as under sudo, or set that to "
                                        "0, or use the standby option"
                                      : "use the standby option: only a reboot lowers that");
    }
}

static void examine_preloading(inp_findings *findings) {
    if (*inp_preloaded_library().text) {
        inp_found(findings, INP_FINE, "frozen", "`run` reaches PyInstaller and embedded Pythons");
        return;
    }
    inp_found(findings, INP_LIMITED, "frozen", "the library that `run` preloads is missing");
    inp_found_remedy(findings, "install inprof again");
}

void inp_examine_system(inp_findings *findings) {
    examine_timers(findings);
    examine_native(findings);
    examine_directory(findings);
    if (!inp_child_env_has_shims()) {
        inp_found(findings, INP_LIMITED, "run",
                  "the files that start inprof in an interpreter are missing");
        inp_found_remedy(findings, "install inprof again, under a path without a colon");
    }
    examine_preloading(findings);
    examine_standby(findings);
    examine_ptrace(findings);
}
