/* A line is "PID REASON". A pool's worker that is older than the tree writes "PID=CPU" as it joins.
 */
#include "tree/unsampled.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "files/file.h"

/* The shims in lib/boot add no more to a file of this size. */
enum { LARGEST_TREE_FILE = 1 << 20 };

void inp_tree_note_other_unsampled(const inp_tree *tree, pid_t pid, const char *reason) {
    int fd = open(inp_tree_file_path(tree).text,
                  O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return;
    inp_buffer line = {0};
    struct stat file;
    if (fstat(fd, &file) == 0 && file.st_size < LARGEST_TREE_FILE &&
        inp_buffer_printf(&line, "%d %s\n", pid, reason))
        inp_file_write_at(fd, (uint64_t)file.st_size, inp_buffer_text(&line));
    inp_buffer_free(&line);
    close(fd);
}

void inp_tree_note_unsampled(const inp_tree *tree, const char *reason) {
    inp_tree_note_other_unsampled(tree, getpid(), reason);
}

bool inp_tree_read_file(const inp_tree *tree, inp_buffer *lines) {
    return inp_tree_has_file(tree) &&
           inp_file_read(inp_tree_file_path(tree).text, LARGEST_TREE_FILE, lines);
}

/* Returns what follows the pid and the mark on the first line that begins with them, or NULL. */
static const char *find_line(const inp_buffer *lines, pid_t pid, char mark) {
    char head[16];
    size_t size = (size_t)snprintf(head, sizeof head, "\n%d%c", pid, mark);
    const char *line = lines->size ? memmem(lines->data, lines->size, head, size) : NULL;
    return line ? line + size : NULL;
}

inp_tree_note inp_tree_note_of(const inp_buffer *lines, pid_t pid) {
    const char *cpu = find_line(lines, pid, '=');
    return (inp_tree_note){.is_unsampled = find_line(lines, pid, ' ') != NULL,
                           .has_joined = cpu != NULL,
                           .cpu = cpu ? strtoull(cpu, NULL, 10) : 0};
}

/* A process may be noted twice, as by the shims of two installations. */
void inp_tree_count_unsampled(const inp_tree *tree, inp_unsampled *unsampled) {
    inp_buffer lines = {0};
    *unsampled = (inp_unsampled){0};
    inp_tree_read_file(tree, &lines);
    inprof_text previous = inp_text_of("");
    for (size_t at = 0; at < lines.size;) {
        const char *end = memchr(lines.data + at, '\n', lines.size - at);
        if (!end) break;
        inprof_text line = {lines.data + at, (size_t)(end - lines.data) - at};
        const char *space = memchr(line.data, ' ', line.size);
        inprof_text pid = {line.data, space ? (size_t)(space - line.data) : 0};
        if (space && !inp_text_equal(pid, previous) && unsampled->count++ == 0)
            snprintf(unsampled->first_reason, sizeof unsampled->first_reason, "%.*s",
                     (int)(end - space - 1), space + 1);
        if (space) previous = pid;
        at += line.size + 1;
    }
    inp_buffer_free(&lines);
}

void inp_unsampled_log(const inp_unsampled *unsampled) {
    if (unsampled->count == 1) inp_log("missed 1 process: %s", unsampled->first_reason);
    if (unsampled->count > 1)
        inp_log("missed %" PRIu64 " processes. The first: %s", unsampled->count,
                unsampled->first_reason);
}
