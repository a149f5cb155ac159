#include "attach/followed.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "recording/file_names.h"

enum { ID_LENGTH = 16, MOST_HELD = 512 };

static void hold(inp_followed *self, const char *path) {
    size_t size = strlen(path) + 1;
    if (self->files.count == MOST_HELD || inp_table_find(&self->files, path, size) != INP_NO_INDEX)
        return;
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) return;
    char handle[32];
    int length = snprintf(handle, sizeof handle, "/proc/self/fd/%d", fd);
    if (inp_table_intern(&self->handles, handle, (size_t)length + 1, NULL) != INP_NO_INDEX)
        inp_table_intern(&self->files, path, size, NULL);
}

/* The names of a process's files begin with PID-ID. */
void inp_followed_update(inp_followed *self, const inp_target *target) {
    const char *path = target->recording.text, *name = strrchr(path, '/') + 1;
    const char *dash = strchr(name, '-');
    char id[ID_LENGTH + 2], root[32] = "";
    if (!dash) return;
    snprintf(id, sizeof id, " %s", dash + 1);
    if (!self->ids.size || !strstr(self->ids.data, id)) inp_buffer_printf(&self->ids, "%s", id);
    if (access(path, F_OK) != 0) snprintf(root, sizeof root, "/proc/%d/root", target->pid);

    inp_buffer prefix = {0};
    if (!inp_buffer_printf(&prefix, "%s%.*s", root, (int)(name - path), path)) return;
    size_t size = prefix.size;
    inp_table_intern(&self->directories, prefix.data, size + 1, NULL);
    DIR *files = opendir(prefix.data);
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        prefix.size = size;
        if (strstr(entry->d_name, id + 1) &&
            inp_text_ends_with(inp_text_of(entry->d_name), INP_RECORDING_SUFFIX) &&
            inp_buffer_printf(&prefix, "%s", entry->d_name))
            hold(self, prefix.data);
    }
    if (files) closedir(files);
    inp_buffer_free(&prefix);
}

static bool is_there(const inp_table *paths, uint32_t index) {
    return access(inp_table_key(paths, index).data, F_OK) == 0;
}

static void add(inp_buffer *paths, const inp_table *table, uint32_t index) {
    const char *path = inp_table_key(table, index).data;
    inp_buffer_append(paths, (const void *)&path, sizeof path);
}

void inp_followed_list(const inp_followed *self, inp_buffer *paths) {
    for (uint32_t i = 0; i < self->directories.count; i++)
        if (is_there(&self->directories, i)) add(paths, &self->directories, i);
    for (uint32_t i = 0; i < self->files.count; i++)
        if (!is_there(&self->files, i)) add(paths, &self->handles, i);
}

void inp_followed_free(inp_followed *self) {
    for (uint32_t i = 0; i < self->handles.count; i++)
        close((int)strtol(strrchr(inp_table_key(&self->handles, i).data, '/') + 1, NULL, 10));
    inp_buffer_free(&self->ids);
    inp_table_free(&self->directories);
    inp_table_free(&self->files);
    inp_table_free(&self->handles);
}
