#include "cli/sampling/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "os/capture/signal_pipe.h"
#include "os/thread.h"

/* This switches to the alternate screen and hides the cursor. It turns wrapping off too, in case a
 * character is wider than we think. */
#define TAKE "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK "\033[?7h\033[?25h\033[?1049l"

enum { USUAL_WIDTH = 80, USUAL_HEIGHT = 24, ESCAPE = 27 };

static bool ends(int signal) {
    const int endings[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                           SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < INP_LENGTH(endings); i++)
        if (signal == endings[i]) return true;
    return false;
}

static bool is_caught(const inp_screen *screen, int signal) {
    return ends(signal) || (screen->is_full_screen &&
                            (signal == SIGWINCH || signal == SIGTSTP || signal == SIGCONT));
}

/* A signal that ends this process must also interrupt a write to a pipe that nobody reads. */
static void catch_signal(int signal) {
    const struct sigaction action = {.sa_sigaction = inp_pipe_signal,
                                     .sa_flags = SA_SIGINFO | (ends(signal) ? 0 : SA_RESTART)};
    sigaction(signal, &action, NULL);
}

static bool has_signal(const inp_screen *screen) {
    return poll(&(struct pollfd){.fd = screen->signals, .events = POLLIN}, 1, 0) > 0;
}

static bool put(const inp_screen *screen, inprof_text text) {
    while (text.size && (screen->is_full_screen || !has_signal(screen))) {
        ssize_t written = write(STDOUT_FILENO, text.data, text.size);
        if (written >= 0)
            text = inp_text_from(text, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else
            return errno == EINTR || has_signal(screen);
    }
    return true;
}

static void measure(inp_screen *screen) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    screen->width = size.ws_col ? size.ws_col : USUAL_WIDTH;
    screen->height = size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

static bool is_in_background(void) {
    pid_t owner = tcgetpgrp(STDOUT_FILENO);
    return owner > 0 && owner != getpgrp();
}

static void take(inp_screen *screen) {
    measure(screen);
    if (is_in_background()) {
        screen->is_taken = false;
        return;
    }
    if (!screen->is_taken)
        screen->has_keys = tcgetattr(STDIN_FILENO, &screen->settings_before) == 0;
    screen->is_taken = true;
    struct termios settings = screen->settings_before;
    settings.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    settings.c_cc[VMIN] = 1;
    settings.c_cc[VTIME] = 0;
    if (screen->has_keys) tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    put(screen, inp_text_of(TAKE));
}

/* Ctrl-Z stops a script that has started us too, and its shell may have taken the terminal already.
 * Then the modes are the shell's. */
static void give_back(inp_screen *screen) {
    if (!screen->is_taken) return;
    screen->is_taken = false;
    if (screen->has_keys && !is_in_background())
        tcsetattr(STDIN_FILENO, TCSANOW, &screen->settings_before);
    put(screen, inp_text_of(GIVE_BACK));
}

bool inp_screen_open(inp_screen *screen, bool is_full_screen, inprof_error *error) {
    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return inp_fail_errno(error, "cannot make a pipe");
    *screen = (inp_screen){.is_full_screen = is_full_screen, .signals = pipe_ends[0]};
    inp_signal_pipe = pipe_ends[1];
    for (int signal = 1; signal < NSIG; signal++) {
        if (!is_caught(screen, signal)) continue;
        sigaction(signal, NULL, &screen->actions_before[signal]);
        if (screen->actions_before[signal].sa_handler != SIG_IGN) catch_signal(signal);
    }
    if (is_full_screen) take(screen);
    return true;
}

static void suspend(inp_screen *screen) {
    give_back(screen);
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(SIGTSTP);
    catch_signal(SIGTSTP);
}

static int handle_signal(inp_screen *screen, int signal) {
    if (ends(signal)) {
        screen->ending_signal = signal;
        return INP_SCREEN_END;
    }
    if (signal == SIGTSTP) suspend(screen);
    /* After SIGSTOP, which we never see, the shell has set modes of its own. */
    if (signal == SIGWINCH)
        measure(screen);
    else if (signal == SIGCONT)
        take(screen);
    return INP_SCREEN_REDRAW;
}

static int read_key(void) {
    unsigned char key;
    ssize_t size = read(STDIN_FILENO, &key, 1);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return INP_SCREEN_QUIET;
    if (size <= 0) return INP_SCREEN_END; /* The terminal has hung up. */
    /* The letters of an arrow's or a function key's sequence are no keys. */
    if (key == ESCAPE) tcflush(STDIN_FILENO, TCIFLUSH);
    return key;
}

int inp_screen_wait(inp_screen *screen, uint64_t timeout) {
    /* A shell sends no signal when it brings a running job to the foreground. */
    if (screen->is_full_screen && !screen->is_taken && !has_signal(screen) && !is_in_background()) {
        take(screen);
        return INP_SCREEN_REDRAW;
    }
    struct pollfd inputs[] = {
        {.fd = screen->signals, .events = POLLIN},
        {.fd = screen->is_taken && screen->has_keys ? STDIN_FILENO : -1, .events = POLLIN}};
    struct timespec left = inp_timespec(timeout);
    ppoll(inputs, INP_LENGTH(inputs), &left, NULL);
    inp_caught caught;
    if (read(screen->signals, &caught, sizeof caught) == sizeof caught)
        return handle_signal(screen, caught.signal);
    return inputs[1].revents ? read_key() : INP_SCREEN_QUIET;
}

/* Each line is written over the old one, since clearing first would flicker. The last has no
 * newline, which would scroll the screen. */
static void paint(inprof_text page, inp_buffer *out) {
    inp_buffer_printf(out, "\033[H");
    for (size_t at = 0; at < page.size; at++)
        if (page.data[at] != '\n')
            inp_buffer_append(out, page.data + at, 1);
        else if (at + 1 < page.size)
            inp_buffer_printf(out, "\033[K\r\n");
    inp_buffer_printf(out, "\033[J");
}

bool inp_screen_show(inp_screen *screen, inprof_text page, inprof_error *error) {
    if (screen->is_full_screen && !screen->is_taken) return true;
    inp_buffer painted = {0};
    if (screen->is_full_screen) paint(page, &painted);
    bool good = painted.failed
                    ? inp_fail_memory(error)
                    : put(screen, screen->is_full_screen ? inp_buffer_text(&painted) : page) ||
                          inp_fail_errno(error, "cannot write to standard output");
    inp_buffer_free(&painted);
    return good;
}

void inp_screen_close(inp_screen *screen) {
    give_back(screen);
    for (int signal = 1; signal < NSIG; signal++)
        if (is_caught(screen, signal)) sigaction(signal, &screen->actions_before[signal], NULL);
    for (inp_caught caught; read(screen->signals, &caught, sizeof caught) == sizeof caught;)
        if (ends(caught.signal) && !screen->ending_signal) screen->ending_signal = caught.signal;
    close(atomic_exchange(&inp_signal_pipe, -1));
    close(screen->signals);
}
