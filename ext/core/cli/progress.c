#include "cli/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/terminal.h"

enum { FIRST_DELAY = 500 * 1000 * 1000, REDRAW_DELAY = 100 * 1000 * 1000 }; /* nanoseconds */
enum { MOST_CELLS = 40, LEAST_CELLS = 5, LINE_SIZE = 128 };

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

static void describe_amount(char *line, uint64_t done) {
    uint64_t tenths = done / (1024 * 1024 / 10);
    snprintf(line, LINE_SIZE, "reading %" PRIu64 ".%" PRIu64 " MiB", tenths / 10, tenths % 10);
}

static void describe_share(char *line, double share, size_t width) {
    const size_t words = strlen("reading 100% []");
    size_t cells = width > words ? width - words : 0;
    if (cells > MOST_CELLS) cells = MOST_CELLS;
    char bar[MOST_CELLS];
    memset(bar, '-', cells);
    memset(bar, '#', (size_t)(share * (double)cells));
    if (cells < LEAST_CELLS)
        snprintf(line, LINE_SIZE, "%3d%%", (int)(share * 100));
    else
        snprintf(line, LINE_SIZE, "reading %3d%% [%.*s]", (int)(share * 100), (int)cells, bar);
}

void inp_progress_show(uint64_t done, uint64_t total, void *bar) {
    inp_progress *self = bar;
    if (!self->is_wanted || now() < self->next_draw) return;
    self->next_draw = now() + REDRAW_DELAY;
    /* The window may have been resized. Its last column stays free, or the line would wrap. */
    unsigned width = inp_terminal_at(STDERR_FILENO).width;
    if (width-- == 0) return;
    char line[LINE_SIZE];
    if (total)
        describe_share(line, done < total ? (double)done / (double)total : 1, width);
    else
        describe_amount(line, done);
    fprintf(stderr, "\r%.*s" ERASE_REST, width < LINE_SIZE ? (int)width : LINE_SIZE, line);
    fflush(stderr);
    self->is_shown = true;
}

void inp_progress_erase(inp_progress *bar) {
    if (!bar->is_shown) return;
    fputs("\r" ERASE_REST, stderr);
    fflush(stderr);
    bar->is_shown = false;
}
