#include "missed.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "child_environment.h"
#include "decimal.h"
#include "tree/preload_protocol.h"

/* The file's reader takes no more than this. */
enum { LARGEST_TREE_FILE = 1 << 20 };

static struct iovec first_line_of(const char *text) {
    return (struct iovec){(void *)text, strcspn(text, "\n")};
}

static void log_missed(const char *program, const char *reason) {
    const struct iovec line[] = {first_line_of("inprof: cannot stand by in "),
                                 first_line_of(program),
                                 {": ", 2},
                                 first_line_of(reason),
                                 {"\n", 1}};
    syscall(SYS_writev, STDERR_FILENO, line, sizeof line / sizeof *line);
}

void inp_note_missed(pid_t pid, const char *program, const char *reason) {
    /* The file moves when its owner changes its user, and the variable follows it. */
    const char *tree = inp_variable_in(environ, "_INPROF_TREE");
    if (!tree || !*inp_self()->tree_file) tree = inp_self()->tree_file;
    if (strcmp(tree, INP_TREE_IS_STDERR) == 0) {
        log_missed(program, reason);
        return;
    }
    long fd = syscall(SYS_openat, AT_FDCWD, tree,
                      O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return;
    char number[INP_DECIMAL_SIZE];
    inp_put_decimal((unsigned)pid, number);
    const struct iovec line[] = {first_line_of(number), {" ", 1}, first_line_of(program), {": ", 2},
                                 first_line_of(reason), {"\n", 1}};
    if (syscall(SYS_lseek, fd, 0, SEEK_END) < LARGEST_TREE_FILE)
        syscall(SYS_writev, fd, line, sizeof line / sizeof *line);
    syscall(SYS_close, fd);
}
