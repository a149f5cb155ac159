/* Finds the interpreters, runs the self-tests side by side, and judges what they print. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/doctor/findings.h"
#include "cli/doctor/workloads.h"
#include "files/linux/programs.h"
#include "os/capture/system.h"
#include "report/text/numbers.h"
#include "subprocess/subprocess.h"

enum { PYTHON, RUBY, C, LANGUAGE_COUNT };
enum { PATIENCE_SECONDS = 4, TOLERANCE_PERCENT = 25 };

static const struct language {
    const char *name, *test;
    void (*job)(const void *path);
    const char *supported, *installer;
} languages[] = {[PYTHON] = {"python", "python test", inp_try_python,
                             "CPython 3.11 to 3.15, or 3.14t", "its pip"},
                 [RUBY] = {"ruby", "ruby test", inp_try_ruby, "CRuby 3.1 or later",
                           "its gem, or in the Gemfile"},
                 [C] = {"C", "C test", .job = inp_try_c}};

typedef struct trial {
    const struct language *language;
    inp_buffer path; /* This is empty if there is no interpreter. */
    bool was_named;
    bool has_started;
    inprof_error error; /* This says why it could not be started. */
    inp_subprocess subprocess;
} trial;

typedef struct answer {
    bool is_given;
    char text[1024];
} answer;

static answer answer_to(const trial *self, const char *word) {
    answer found = {0};
    char start[32];
    snprintf(start, sizeof start, "\ninprof:%s", word);
    const char *at =
        self->subprocess.output.data ? strstr(self->subprocess.output.data, start) : NULL;
    if (!at) return found;
    at += strlen(start);
    at += *at == ' ';
    snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(at, "\n"), at);
    found.is_given = true;
    return found;
}

/* Returns why a test stopped short of an answer. */
static answer how_it_ended(const trial *self) {
    answer end = answer_to(self, "error");
    const char *output = self->subprocess.output.data ? self->subprocess.output.data : "";
    while (*(output += strspn(output, "\n")) && strncmp(output, "inprof:", 7) == 0)
        output += strcspn(output, "\n");
    if (end.is_given) return end;
    if (!self->has_started)
        snprintf(end.text, sizeof end.text, "%s", self->error.message);
    else if (self->subprocess.is_late)
        snprintf(end.text, sizeof end.text, "no answer in %d s", PATIENCE_SECONDS);
    else if (self->subprocess.signal)
        snprintf(end.text, sizeof end.text, "it died: %s", strsignal(self->subprocess.signal));
    else
        snprintf(end.text, sizeof end.text, "%.*s", *output ? (int)strcspn(output, "\n") : 100,
                 *output ? output : "it ended without a word");
    return end;
}

static void judge_result(inp_findings *findings, const char *subject, char *result) {
    uint64_t clock = strtoull(result, &result, 10), sampled = strtoull(result, &result, 10),
             rate = strtoull(result, &result, 10);
    if (sampled == 0) {
        inp_found(findings, INP_BROKEN, subject, "%s of CPU gave no samples of the code that ran",
                  inp_format_time(clock).text);
        inp_found_remedy(findings,
                         "if the signal is blocked, choose another with INPROF_SIGNAL; or "
                         "else try another timer with INPROF_TIMER");
        return;
    }
    uint64_t gap = sampled > clock ? sampled - clock : clock - sampled;
    bool is_true = gap <= clock / 100 * TOLERANCE_PERCENT;
    inp_found(findings, is_true ? INP_FINE : INP_LIMITED, subject,
              "sampled %s of %s on the clock, at %s Hz with%s", inp_format_time(sampled).text,
              inp_format_time(clock).text, inp_format_count(rate).text, result);
    if (!is_true)
        inp_found_remedy(findings, "try again while the machine is idle. If they still differ, try "
                                   "another timer with INPROF_TIMER");
}

static void judge_test(inp_findings *findings, const trial *self) {
    const char *subject = self->language->test;
    answer result = answer_to(self, "result");
    if (result.is_given) {
        judge_result(findings, subject, result.text);
        return;
    }
    /* A self-test that is slow, or could not be started, proves nothing. */
    bool is_unknown = self->subprocess.is_late || !self->has_started;
    inp_found(findings, is_unknown ? INP_LIMITED : INP_BROKEN, subject, "%s",
              how_it_ended(self).text);
    if (is_unknown)
        inp_found_remedy(findings, "try again while the machine is idle");
    else if (!answer_to(self, "error").is_given)
        inp_found_remedy(findings,
                         "install inprof again. If that does not help, report it as a bug");
}

/* Returns whether inprof is there to be tested. */
static bool judge_interpreter(inp_findings *findings, const trial *self) {
    const struct language *language = self->language;
    const char *name = language->name, *path = self->path.data;
    answer version = answer_to(self, "version"), installed = answer_to(self, "installed");
    if (!self->path.size) {
        inp_found(findings, INP_ABSENT, name, "none on PATH; --%s names one", name);
    } else if (!version.is_given) {
        inp_found(findings, self->was_named && !self->subprocess.is_late ? INP_BROKEN : INP_LIMITED,
                  name, "%s does not run: %s", path, how_it_ended(self).text);
        inp_found_remedy(findings, "repair it, or name another with --%s", name);
    } else if (answer_to(self, "unsupported").is_given && !answer_to(self, "result").is_given) {
        inp_found(findings, self->was_named || installed.is_given ? INP_BROKEN : INP_LIMITED, name,
                  "%s at %s is not supported", version.text, path);
        inp_found_remedy(findings, "use %s", language->supported);
    } else if (installed.is_given) {
        bool is_same = strcmp(installed.text, INPROF_VERSION) == 0;
        inp_found(findings, is_same ? INP_FINE : INP_LIMITED, name,
                  "%s at %s is supported, and has inprof %s", version.text, path, installed.text);
        if (!is_same)
            inp_found_remedy(findings, "install " INPROF_VERSION " there, to match this command");
        return true;
    } else if (answer_to(self, "error").is_given || self->subprocess.signal) {
        inp_found(findings, self->subprocess.is_late ? INP_LIMITED : INP_BROKEN, name,
                  "%s at %s cannot load inprof: %s", version.text, path, how_it_ended(self).text);
        inp_found_remedy(findings, "install inprof again, with %s", language->installer);
    } else {
        inp_found(findings, self->was_named ? INP_BROKEN : INP_LIMITED, name,
                  "%s at %s is supported, but inprof is not installed there", version.text, path);
        inp_found_remedy(findings, "to profile its programs, install inprof with %s",
                         language->installer);
    }
    return false;
}

static void find_interpreters(trial *python, trial *ruby) {
    inp_buffer own_ruby = {0}, *path = &python->path;
    bool is_in_ruby = inp_program_own("ruby_init", &own_ruby);
    if (!ruby->was_named && is_in_ruby) inp_buffer_printf(&ruby->path, "%s", own_ruby.data);
    if (!ruby->was_named && !is_in_ruby) inp_program_on_path("ruby", &ruby->path);
    inp_buffer_free(&own_ruby);
    if (python->was_named || inp_program_own("Py_Initialize", path) ||
        (!is_in_ruby && inp_program_beside("python3", path)) ||
        inp_program_on_path("python3", path))
        return;
    inp_program_on_path("python", path);
}

void inp_examine_languages(inp_findings *findings, const char *python, const char *ruby) {
    const char *const named[LANGUAGE_COUNT] = {[PYTHON] = python, [RUBY] = ruby};
    trial trials[LANGUAGE_COUNT];
    for (size_t i = 0; i < LANGUAGE_COUNT; i++) {
        trials[i] = (trial){&languages[i], .was_named = named[i] != NULL};
        if (named[i]) inp_buffer_printf(&trials[i].path, "%s", named[i]);
    }
    find_interpreters(&trials[PYTHON], &trials[RUBY]);
    uint64_t deadline = inp_monotonic_time() + PATIENCE_SECONDS * INP_SECOND;
    for (trial *each = trials; each < trials + LANGUAGE_COUNT; each++)
        each->has_started = (each->path.size || each == &trials[C]) &&
                            inp_subprocess_start(&each->subprocess, each->language->job,
                                                 each->path.data, &each->error);
    for (trial *each = trials; each < trials + LANGUAGE_COUNT; each++) {
        if (each->has_started) inp_subprocess_finish(&each->subprocess, deadline);
        if (each == &trials[C] || judge_interpreter(findings, each)) judge_test(findings, each);
        findings->writer.out.failed |= each->path.failed || each->subprocess.output.failed;
        inp_buffer_free(&each->path);
        inp_buffer_free(&each->subprocess.output);
    }
}
