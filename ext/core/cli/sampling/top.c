/* Reads the last seconds of a recording again and again, and shows them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/sampling/flags.h"
#include "cli/sampling/screen.h"
#include "cli/sampling/top_loader.h"
#include "report/text/top.h"
#include "terminal/terminal.h"

#define LONGEST_WAIT (250 * INP_MILLISECOND)
#define SHORTEST_INTERVAL (10 * INP_MILLISECOND)

enum { WINDOW, INTERVAL, COUNT, BY, LINES, SORT, FIRST_SAMPLING_FLAG };
enum { CORE_SHARE = 4, USUAL_MAX_SIZE = 8 << 20, END_OF_INPUT = 4 };

typedef struct top {
    inp_top_loader loader;
    inp_screen screen;
    inp_top_view view;
    inprof_profile *profile; /* This is the one that is shown, or NULL. */
    char subject[32];
    uint64_t interval;
    uint32_t pages_left; /* This is 0 for no limit. */
    uint64_t due;        /* The next load is due at this monotonic time. */
    uint64_t asked_at, cpu_when_asked;
    bool is_last_load;
    bool is_done;
    inprof_error error;
} top;

static bool show(top *self) {
    if (self->screen.is_full_screen) {
        /* Erasing the rest of a full line would take its last character too. */
        self->view.width = self->screen.width - (self->screen.width > 1);
        self->view.height = self->screen.height;
    }
    inp_buffer page = {0};
    inp_top_page(&self->view, self->profile, &page);
    bool good = page.failed ? inp_fail_memory(&self->error)
                            : inp_screen_show(&self->screen, inp_buffer_text(&page), &self->error);
    inp_buffer_free(&page);
    return good;
}

static bool begin_load(top *self) {
    self->asked_at = inp_monotonic_time();
    self->cpu_when_asked = inp_process_cpu();
    return inp_top_loader_begin(&self->loader, &self->error);
}

static bool take_load(top *self) {
    inprof_profile *profile;
    if (!inp_top_loader_take(&self->loader, &profile, &self->error)) return false;
    if (self->loader.load) return true;
    inp_top_view *view = &self->view;
    view->has_ended = self->is_last_load && !view->is_paused;
    /* What a process recorded may have gone with it. */
    if (view->is_paused || (view->has_ended && !profile)) {
        inprof_profile_free(profile);
    } else {
        inprof_profile_free(self->profile);
        self->profile = profile;
        view->time = inp_wall_time();
        view->is_loading = false;
    }
    view->is_loading &= !view->has_ended;
    uint64_t pace = (inp_process_cpu() - self->cpu_when_asked) * CORE_SHARE;
    view->slowed_to = pace > self->interval ? pace : 0;
    bool good = show(self);
    pace = (inp_process_cpu() - self->cpu_when_asked) * CORE_SHARE;
    self->due = self->asked_at + (pace > self->interval ? pace : self->interval);
    self->is_done = self->pages_left == 1 || (view->has_ended && !self->screen.is_full_screen);
    if (self->pages_left) self->pages_left--;
    return good;
}

static bool handle_event(top *self, int event) {
    inp_top_view *view = &self->view;
    self->is_done =
        event == INP_SCREEN_END || event == 'q' || event == 'Q' || event == END_OF_INPUT;
    if (self->is_done || event == INP_SCREEN_QUIET) return true;
    if (event == INP_SCREEN_REDRAW) return show(self);
    if (view->shows_help || event == 'h' || event == '?')
        view->shows_help = !view->shows_help;
    else if (event == 's')
        view->by_total = !view->by_total;
    else if (event == 'g' || event == '\t')
        inp_top_next_grouping(view, self->profile);
    else if (event == 'p' || event == ' ')
        view->is_paused = !view->is_paused;
    return show(self);
}

/* Does what is due, and waits for a key until more is. */
static bool step(top *self) {
    if (!self->is_last_load && !inp_top_loader_update(&self->loader)) {
        self->is_last_load = true;
        self->due = 0;
    }
    uint64_t now = inp_monotonic_time(), wait = LONGEST_WAIT;
    bool goes_on = !self->view.is_paused && !self->view.has_ended;
    if (goes_on && !self->loader.load && now >= self->due && !begin_load(self)) return false;
    if (self->loader.load) {
        if (!take_load(self)) return false;
        wait = 0;
    } else if (goes_on && self->due - now < wait) {
        wait = self->due - now;
    }
    return self->is_done || handle_event(self, inp_screen_wait(&self->screen, wait));
}

static bool run_screen(top *self) {
    inp_terminal terminal = inp_terminal_at(STDOUT_FILENO);
    bool is_full_screen = terminal.has_controls && !self->pages_left;
    self->view.width = terminal.width;
    self->view.has_color = terminal.has_color;
    self->view.has_utf8 = inp_locale_is_utf8();
    self->view.absence = self->loader.absence.message;
    self->view.window = self->loader.window;
    self->view.time = inp_wall_time();
    self->view.is_loading = true;
    /* A process that has just begun to sample has nothing to show. */
    if (self->loader.attachment && !is_full_screen)
        self->due = inp_monotonic_time() + self->interval;
    if (!inp_screen_open(&self->screen, is_full_screen, &self->error)) return false;
    bool good = !is_full_screen || show(self);
    while (good && !self->is_done)
        good = step(self);
    inp_screen_close(&self->screen);
    return good;
}

static int read_flags(const inp_call *call, top *self) {
    const char *const *values = call->values;
    if (values[WINDOW] && strcmp(values[WINDOW], "all") == 0)
        self->loader.window = 0;
    else if (values[WINDOW] &&
             (!inp_parse_duration(values[WINDOW], &self->loader.window) || !self->loader.window))
        return inp_cli_wrong_call(
            call->command, "--window must be like 10s or 5m, or all, not '%s'", values[WINDOW]);
    if (values[INTERVAL] && (!inp_parse_duration(values[INTERVAL], &self->interval) ||
                             self->interval < SHORTEST_INTERVAL))
        return inp_cli_wrong_call(call->command,
                                  "--interval must be like 2 or 500ms, and 10ms or more, not '%s'",
                                  values[INTERVAL]);
    if (values[COUNT] && (!inp_parse_count(values[COUNT], &self->pages_left) || !self->pages_left))
        return inp_cli_wrong_call(call->command, "--count must be 1 or more, not '%s'",
                                  values[COUNT]);
    self->view.by_total = values[SORT] && strcmp(values[SORT], "total") == 0;
    if (values[SORT] && !self->view.by_total && strcmp(values[SORT], "self") != 0)
        return inp_cli_wrong_call(call->command, "--sort must be self or total, not '%s'",
                                  values[SORT]);
    if (values[LINES] && strcmp(values[LINES], "true") == 0)
        self->view.grouping = INP_BY_LINE;
    else if (values[LINES] && strcmp(values[LINES], "false") != 0)
        return inp_cli_wrong_call(call->command, "--lines must be true or false, not '%s'",
                                  values[LINES]);
    if (values[BY] && self->view.grouping == INP_BY_LINE)
        return inp_cli_wrong_call(call->command, "give --by or --lines, not both");
    if (values[BY]) inp_top_group_by(&self->view, values[BY]);
    return INP_EXIT_SUCCESS;
}

static int open_directory(const inp_call *call, top *self) {
    const char *path = self->view.subject = self->loader.directory = call->operands[0];
    for (size_t i = FIRST_SAMPLING_FLAG; i < INP_MOST_FLAGS; i++)
        if (call->values[i])
            return inp_cli_wrong_call(call->command, "%s is for a PID: a directory is only read",
                                      call->command->flags[i].name);
    struct stat status;
    if (stat(path, &status) != 0)
        inp_fail_errno(&self->error, "cannot read %s", path);
    else if (!S_ISDIR(status.st_mode))
        inp_fail(&self->error, INPROF_BAD_ARGUMENT,
                 "%s is not a directory: `inprof report` shows a file", path);
    else
        return INP_EXIT_SUCCESS;
    return inp_cli_fail(&self->error);
}

static bool is_size_given(const inp_call *call) {
    for (size_t i = FIRST_SAMPLING_FLAG; i < INP_MOST_FLAGS; i++)
        if (call->values[i] && strcmp(call->command->flags[i].name, "--max-size") == 0) return true;
    const char *variable = getenv("INPROF_MAX_SIZE");
    return variable && *variable;
}

static int open_process(const inp_call *call, top *self, inp_options *options) {
    uint32_t pid;
    if (!inp_parse_count(call->operands[0], &pid) || pid == 0 || pid > INT32_MAX)
        return inp_cli_wrong_call(call->command, "'%s' is not a pid", call->operands[0]);
    inp_options read;
    if (!inp_sampling_flags_read(call, FIRST_SAMPLING_FLAG, &read, &self->error))
        return inp_cli_wrong_call(call->command, "%s", self->error.message);
    *options = read;
    options->output = NULL;
    if (!is_size_given(call)) options->max_size = USUAL_MAX_SIZE;
    snprintf(self->subject, sizeof self->subject, "pid %u", pid);
    self->view.subject = self->subject;
    inp_remember_stderr();
    self->loader.attachment = inp_attachment_begin((pid_t)pid, options, &self->error);
    return self->loader.attachment ? INP_EXIT_SUCCESS : inp_cli_fail(&self->error);
}

static int run(const inp_call *call) {
    if (call->operand_count != 1)
        return inp_cli_wrong_call(call->command, "one PID or DIRECTORY is needed");
    inp_filter filter;
    inp_options options = {0};
    top self = {.loader = {.filter = &filter, .window = 10 * INP_SECOND}, .interval = INP_SECOND};
    const char *operand = call->operands[0];
    bool is_pid = *operand && !operand[strspn(operand, "0123456789")];
    int status = inp_input_filter_read(call, &filter);
    if (status == INP_EXIT_SUCCESS) status = read_flags(call, &self);
    if (status == INP_EXIT_SUCCESS)
        status = is_pid ? open_process(call, &self, &options) : open_directory(call, &self);
    if (status == INP_EXIT_SUCCESS && !run_screen(&self)) status = inp_cli_fail(&self.error);
    inp_top_loader_close(&self.loader);
    inprof_profile_free(self.profile);
    inp_buffer_free(&self.view.key);
    inprof_tags_release(options.tags);
    inp_input_filter_free(&filter);
    if (!self.screen.ending_signal) return status;
    raise(self.screen.ending_signal);
    return 128 + self.screen.ending_signal;
}

const inp_command inp_top_command = {
    .name = "top",
    .usage = "PID|DIRECTORY [FILTERS] [--by KEY] [--window TIME] [-n COUNT] [OPTIONS]",
    .summary = "Show where the time is going, live",
    .details = "  --window TIME          show the last TIME (10s), or `all`\n"
               "  --interval TIME        between refreshes (1s)\n"
               "  -n, --count N          print N snapshots, and end\n"
               "  --by KEY               begin grouped by a tag, pid, thread_id or thread_state\n"
               "  --lines                begin with lines, not functions\n"
               "  --sort ORDER           self or total\n"
               "\nKeys: s sorts, g groups, p pauses, h helps and q quits. In a pipe it prints "
               "snapshots.\n"
               "\nOPTIONS, for a process that is not sampling yet, which keeps 8MiB unless "
               "told:\n" INP_SAMPLING_DETAILS,
    .flags = {[WINDOW] = {.name = "--window"},
              [INTERVAL] = {.name = "--interval"},
              [COUNT] = {"--count", .letter = "-n"},
              [BY] = {.name = "--by"},
              [LINES] = {"--lines", .is_switch = true},
              [SORT] = {.name = "--sort"},
              INP_SAMPLING_FLAGS},
    .takes_filters = true,
    .run = run,
};
