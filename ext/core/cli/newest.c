#include "cli/newest.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "recording/file_names.h"

typedef struct search {
    inp_path path;
    int64_t changed; /* It is 0 until one has been found. */
    bool is_parts;
} search;

static inp_path join(const char *directory, const char *name) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.3800s/%.255s", directory, name);
    return path;
}

static void consider(search *self, const char *path, int64_t changed, bool is_parts) {
    if (changed <= self->changed) return;
    *self = (search){.changed = changed, .is_parts = is_parts};
    snprintf(self->path.text, sizeof self->path.text, "%s", path);
}

/* Returns whether a file is one process's part, whose name begins PID-ID. */
static bool is_of_process(const char *name) {
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && name[digits] == '-' && strspn(name + digits + 1, "0123456789abcdef") == 16;
}

/* Returns when a recording in the directory last changed, or 0 if it has only saved profiles. */
static int64_t last_change_in(const char *directory) {
    DIR *files = opendir(directory);
    int64_t changed = 0;
    bool is_recorded_into = false;
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        is_recorded_into |= is_of_process(entry->d_name);
        if (!inp_text_starts_with(inp_text_of(entry->d_name), INP_USER_PREFIX)) continue;
        int64_t of_user = inp_parts_measure(join(directory, entry->d_name).text).newest;
        if (of_user > changed) changed = of_user;
    }
    if (files) closedir(files);
    int64_t own = is_recorded_into ? inp_parts_measure(directory).newest : 0;
    return own > changed ? own : changed;
}

static void look_here(search *self) {
    consider(self, ".", last_change_in("."), false);
    DIR *files = opendir(".");
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        const char *name = entry->d_name;
        struct stat file;
        if (*name == '.' || is_of_process(name) || stat(name, &file) != 0) continue;
        if (S_ISDIR(file.st_mode))
            consider(self, name, last_change_in(name), strstr(name, INP_PARTS_INFIX) != NULL);
        else if (S_ISREG(file.st_mode) &&
                 inp_text_ends_with(inp_text_of(name), INP_RECORDING_SUFFIX))
            consider(self, name, inp_change_time(&file), false);
    }
    if (files) closedir(files);
}

/* Returns whether the directory's link leads to the working directory. Anyone can make one in /tmp,
 * so the link must belong to this user, the working directory's owner or root. */
static bool was_begun_here(const char *directory) {
    inp_path link = join(directory, INP_PARTS_LINK), file = {""};
    struct stat here, maker, there;
    if (stat(".", &here) != 0 || lstat(link.text, &maker) != 0 ||
        (maker.st_uid != geteuid() && maker.st_uid != here.st_uid && maker.st_uid != 0) ||
        readlink(link.text, file.text, sizeof file.text - 1) <= 0 || *file.text != '/')
        return false;
    strrchr(file.text, '/')[1] = '\0';
    return stat(file.text, &there) == 0 && there.st_dev == here.st_dev &&
           there.st_ino == here.st_ino;
}

static void look_among_temporary(search *self, const char *place) {
    DIR *files = place ? opendir(place) : NULL;
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        if (!inp_text_starts_with(inp_text_of(entry->d_name), INP_TEMPORARY_PREFIX)) continue;
        inp_path path = join(place, entry->d_name);
        if (was_begun_here(path.text))
            consider(self, path.text, inp_parts_measure(path.text).newest, true);
    }
    if (files) closedir(files);
}

bool inp_newest_recording(inp_path *path) {
    search self = {0};
    look_here(&self);
    for (size_t i = 0; i < INP_TEMPORARY_PARENTS; i++)
        look_among_temporary(&self, inp_temporary_parent(i));
    if (!self.changed) return false;
    *path = self.path;
    inp_log("reading %s, the newest recording made from here (%s)", path->text,
            inp_timestamp_of(self.changed / 1000).text);
    if (self.is_parts) inp_log("%s", inp_explain_unfinished(path->text));
    return true;
}
