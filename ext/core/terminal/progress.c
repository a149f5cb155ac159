#include "terminal/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "terminal/terminal.h"

enum { FIRST_DELAY = 500 * 1000 * 1000, REDRAW_DELAY = 100 * 1000 * 1000 }; /* in nanoseconds */
enum { MOST_CELLS = 40, LEAST_CELLS = 5, LINE_SIZE = 256 };

#define ERASE_REST "\033[K"

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

inp_progress inp_progress_begin(void) {
    return (inp_progress){.next_draw = now() + FIRST_DELAY,
                          .is_wanted = inp_terminal_at(STDERR_FILENO).has_controls};
}

/* Returns the width to draw in, or 0 if it is not time to draw. The last column stays free, or the
 * line would wrap. */
static unsigned width_if_due(inp_progress *bar) {
    if (!bar->is_wanted || now() < bar->next_draw) return 0;
    bar->next_draw = now() + REDRAW_DELAY;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    unsigned width = inp_terminal_at(STDERR_FILENO).width; /* The window may have been resized. */
    return width > 0 && (foreground < 0 || foreground == getpgrp()) ? width - 1 : 0;
}

static void draw(inp_progress *bar, const char *line, int size) {
    fprintf(stderr, "\r%.*s" ERASE_REST, size, line);
    fflush(stderr);
    bar->is_shown = true;
}

static void draw_share(inp_progress *bar, unsigned width, const char *what, uint64_t done,
                       uint64_t total, const char *after) {
    double share = done < total ? (double)done / (double)total : 1;
    size_t words = strlen(what) + strlen(" 100% []") + strlen(after);
    size_t cells = width > words ? width - words : 0;
    if (cells > MOST_CELLS) cells = MOST_CELLS;
    char line[LINE_SIZE];
    if (cells < LEAST_CELLS) {
        snprintf(line, sizeof line, "%3d%%", (int)(share * 100));
        draw(bar, line, (int)width);
        return;
    }
    int size = snprintf(line, sizeof line, "%s %3d%% [", what, (int)(share * 100));
    for (size_t cell = 0; cell < cells; cell++) {
        bool is_full = cell < (size_t)(share * (double)cells);
        size += snprintf(line + size, sizeof line - (size_t)size, "%s",
                         bar->has_blocks ? (is_full ? "\u2588" : "\u2591") : (is_full ? "#" : "-"));
    }
    snprintf(line + size, sizeof line - (size_t)size, "]%s", after);
    draw(bar, line, LINE_SIZE);
}

void inp_progress_show(uint64_t done, uint64_t total, void *bar) {
    unsigned width = width_if_due(bar);
    if (width && total) draw_share(bar, width, "reading", done, total, "");
    if (!width || total) return;
    char line[LINE_SIZE];
    uint64_t tenths = done / (1024 * 1024 / 10);
    snprintf(line, LINE_SIZE, "reading %" PRIu64 ".%" PRIu64 " MiB", tenths / 10, tenths % 10);
    draw(bar, line, (int)width);
}

void inp_progress_show_time(inp_progress *bar, uint64_t done, uint64_t total) {
    unsigned width = width_if_due(bar);
    if (!width) return;
    char left[48];
    uint64_t seconds = done < total ? (total - done + 999999999) / 1000000000 : 0;
    snprintf(left, sizeof left, " %" PRIu64 ":%02" PRIu64 " left", seconds / 60, seconds % 60);
    bar->has_blocks = inp_locale_is_utf8();
    draw_share(bar, width, "sampling", done, total, left);
}

void inp_progress_erase(inp_progress *bar) {
    if (!bar->is_shown) return;
    fputs("\r" ERASE_REST, stderr);
    fflush(stderr);
    bar->is_shown = false;
}
