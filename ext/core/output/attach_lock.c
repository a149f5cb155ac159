#include "output/attach_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"

static inp_path attach_lock_in(const char *top) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.*s/lease", INP_LONGEST_DIRECTORY, top);
    return path;
}

inp_path inp_attach_directory_of(const inp_output *output) {
    inp_path top;
    memcpy(top.text, output->directory, sizeof top.text);
    char *last = strrchr(top.text, '/');
    if (last) *last = '\0';
    const char *name = strrchr(top.text, '/');
    if (!name || !inp_text_starts_with(inp_text_of(name + 1), INP_ATTACH_PREFIX)) *top.text = '\0';
    return top;
}

int inp_attach_lock_take(const char *top) {
    int fd = open(attach_lock_in(top).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || (flock(fd, LOCK_EX) == 0 && fchmod(fd, 0644) == 0)) return fd;
    close(fd);
    return -1;
}

void inp_attach_lock_end(int attach_lock) {
    if (ftruncate(attach_lock, 1) != 0) flock(attach_lock, LOCK_UN);
}

inp_attach_lock inp_attach_lock_state(const inp_output *output) {
    inp_path top = inp_attach_directory_of(output);
    if (!*top.text) return INP_ATTACH_LOCK_ABANDONED;
    int fd = open(attach_lock_in(top.text).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == EMFILE || errno == ENOMEM ? INP_ATTACH_LOCK_HELD
                                                  : INP_ATTACH_LOCK_ABANDONED;
    struct stat file = {0};
    bool is_held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    fstat(fd, &file);
    close(fd);
    return !is_held       ? INP_ATTACH_LOCK_ABANDONED
           : file.st_size ? INP_ATTACH_LOCK_ENDED
                          : INP_ATTACH_LOCK_HELD;
}

void inp_attach_directory_remove(const inp_output *output) {
    inp_path top = inp_attach_directory_of(output);
    if (!*top.text) return;
    inp_directory_remove(output->directory);
    inp_directory_remove(top.text);
}
