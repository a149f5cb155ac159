/* The progress of a load, and the command's bar on a terminal. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load/load.h"
#include "support/recordings.h"
#include "terminal/progress.h"

#define ERASED "\r\033[K"

static void note(uint64_t done, uint64_t total, void *context) {
    inp_buffer_printf(context, "%d/%d ", (int)done, (int)total);
}

static void a_load_tells_its_bytes(void **state) {
    (void)state;
    rec_write_file("a.folded", REC_BYTES("a;b 1\n"));
    rec_write_file("b.folded", REC_BYTES("c 2\n"));
    inp_buffer heard = {0};
    const inp_load_options options = {.progress = note, .progress_context = &heard};
    inprof_profile_free(inp_load((const char *[]){"."}, 1, &options, NULL));
    inprof_profile_free(inp_load((const char *[]){"a.folded", "/dev/null"}, 2, &options, NULL));
    assert_string_equal(heard.data, "6/10 10/10 6/0 ");
    inp_buffer_free(&heard);
}

/* Runs `work` with stderr on a terminal. Its stdin gets lines until a bar shows. */
static inp_buffer on_terminal(const char *kind, unsigned short width, int (*work)(void)) {
    int screen = posix_openpt(O_RDWR | O_NOCTTY), lines[2] = {-1, -1};
    assert_true(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0 && pipe(lines) == 0);
    assert_int_equal(ioctl(screen, TIOCSWINSZ, &(struct winsize){.ws_col = width}), 0);
    int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("TERM", kind, 1);
        unsetenv("COLUMNS");
        close(lines[1]);
        _exit(lines[0] < 0 || terminal < 0 || dup2(lines[0], STDIN_FILENO) < 0 ||
              dup2(terminal, STDERR_FILENO) < 0 || work());
    }
    close(terminal);
    while (poll(&(struct pollfd){screen, .events = POLLIN}, 1, 20) == 0)
        assert_int_equal(write(lines[1], "a;b 1\n", 6), 6);
    close(lines[1]);
    inp_buffer shown = {0};
    char bytes[256];
    for (ssize_t size; (size = read(screen, bytes, sizeof bytes)) > 0;)
        inp_buffer_append(&shown, bytes, (size_t)size);
    inp_buffer_printf(&shown, "%s", "");
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    close(lines[0]);
    close(screen);
    return shown;
}

static int export_stdin(void) {
    return inprof_main(5, (char *[]){"inprof", "export", "/dev/stdin", "-o", "out.folded", NULL});
}

static void a_slow_pipe_shows_a_bar_that_is_erased(void **state) {
    (void)state;
    inp_buffer shown = on_terminal("xterm", 80, export_stdin);
    assert_contains(shown.data, "\rreading 0.0 MiB\033[K");
    assert_true(inp_text_ends_with(inp_buffer_text(&shown), ERASED));
    inp_buffer_free(&shown);
}

static int show_half_when_due(int64_t due) {
    inp_progress bar = inp_progress_begin();
    bar.next_draw = due;
    inp_progress_show(50, 100, &bar);
    inp_progress_erase(&bar);
    return 0;
}

static int show_half(void) {
    return show_half_when_due(0);
}

static int finish_early(void) {
    return show_half_when_due(INT64_MAX);
}

static void assert_shows(inp_buffer shown, const char *wanted) {
    assert_string_equal(shown.data, wanted);
    inp_buffer_free(&shown);
}

static void the_bar_fits_the_terminal_or_stays_away(void **state) {
    (void)state;
    assert_shows(on_terminal("xterm", 26, show_half), "\rreading  50% [#####-----]\033[K" ERASED);
    assert_shows(on_terminal("xterm", 10, show_half), "\r 50%\033[K" ERASED);
    assert_shows(on_terminal("dumb", 80, show_half), "");
    assert_shows(on_terminal("xterm", 80, finish_early), "");
}

int main(void) {
    alarm(60); /* a bar that never shows fails the run */
    const struct CMUnitTest tests[] = {
        rec_test(a_load_tells_its_bytes),
        rec_test(a_slow_pipe_shows_a_bar_that_is_erased),
        rec_test(the_bar_fits_the_terminal_or_stays_away),
    };
    return cmocka_run_group_tests_name("progress", tests, NULL, NULL);
}
