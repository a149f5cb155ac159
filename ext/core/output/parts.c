#include "output/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/file.h"
#include "files/linux/file_lock.h"
#include "output/membership.h"
#include "recording/file_names.h"

#define LOCK_FILE ".lock"
#define SHARED_MARK ".shared"
#define NATIVE_MARK ".native"

/* Directories are numbered, so that processes which start at once come to the same one. */
enum { DIGITS = 6, MOST_NUMBERS = 1000000 };

static inp_path path_in(const char *directory, const char *name) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.*s/%.64s", INP_LONGEST_DIRECTORY, directory, name);
    return path;
}

static int open_own(const inp_output *output, const char *name) {
    return open(path_in(output->directory, name).text,
                O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
}

inp_path inp_parts_lock_path(const inp_output *output) {
    return path_in(output->directory, LOCK_FILE);
}

static void make_mark(const inp_output *output, const char *name) {
    int mark = open_own(output, name);
    if (mark >= 0) close(mark);
}

void inp_parts_link_to_output(const inp_output *output) {
    if (symlink(output->file, path_in(output->directory, INP_PARTS_LINK).text) != 0) errno = 0;
}

/* The lock file is made by the first who needs it, and one that is root's must open to the users
 * whom root has become. */
static int lock_parts(const inp_output *output, inp_lock lock) {
    int parts_lock = open_own(output, LOCK_FILE);
    if (parts_lock < 0) return -1;
    struct stat held, named, directory;
    if ((inp_file_lock(parts_lock, lock) || errno != EAGAIN) && fstat(parts_lock, &held) == 0 &&
        lstat(inp_parts_lock_path(output).text, &named) == 0 && held.st_ino == named.st_ino) {
        if (held.st_uid == 0 && held.st_nlink == 1 && held.st_size == 0 &&
            lstat(output->directory, &directory) == 0 && directory.st_uid != 0 &&
            fchown(parts_lock, directory.st_uid, (gid_t)-1) != 0)
            errno = 0;
        return parts_lock;
    }
    close(parts_lock);
    errno = EAGAIN;
    return -1;
}

int inp_parts_lock_shared(const inp_output *output) {
    return lock_parts(output, INP_SHARED);
}

/* A child that was forked meanwhile has the descriptor too, so closing it is not enough. */
void inp_parts_unlock(int parts_lock) {
    if (parts_lock < 0) return;
    inp_file_lock(parts_lock, INP_UNLOCKED);
    close(parts_lock);
}

bool inp_parts_are_in_use(const char *directory) {
    DIR *files = inp_directory_open(AT_FDCWD, directory);
    bool are = false;
    for (const struct dirent *entry; files && !are && (entry = readdir(files));)
        are = *entry->d_name == '.' && inp_text_ends_with(inp_text_of(entry->d_name), ".tree") &&
              inp_tree_file_is_in_use(path_in(directory, entry->d_name).text);
    if (files) closedir(files);
    return are;
}

/* A file system without locks shares no directory, so there the claim holds. */
bool inp_parts_upgrade_lock(const inp_output *output, int parts_lock) {
    return parts_lock >= 0 && !inp_parts_are_in_use(output->directory) &&
           (inp_file_lock(parts_lock, INP_EXCLUSIVE) || errno != EAGAIN) &&
           !inp_parts_are_in_use(output->directory);
}

/* Two that each shared the parts lock first would keep each other from claiming it. */
int inp_parts_lock_alone(const inp_output *output) {
    if (!inp_parts_are_in_use(output->directory)) {
        int parts_lock = lock_parts(output, INP_EXCLUSIVE);
        if (parts_lock < 0 || !inp_parts_are_in_use(output->directory)) return parts_lock;
        inp_parts_unlock(parts_lock);
    }
    errno = EBUSY;
    return -1;
}

bool inp_parts_are_shared(const inp_output *output) {
    return access(path_in(output->directory, SHARED_MARK).text, F_OK) == 0;
}

void inp_parts_note_native_frames(const inp_output *output) {
    if (output->kind != INP_OUTPUT_DIRECTORY) make_mark(output, NATIVE_MARK);
}

bool inp_parts_have_native_frames(const inp_output *output) {
    return access(path_in(output->directory, NATIVE_MARK).text, F_OK) == 0;
}

/* Anyone can make a directory of such a name in /tmp. But root gives its own to the user whom it
 * becomes, and then its link still shows who made it. */
static bool is_ours(const inp_output *output) {
    struct stat directory, link;
    if (lstat(output->directory, &directory) != 0 || !S_ISDIR(directory.st_mode)) return false;
    if (directory.st_uid == geteuid() || directory.st_uid == 0) return true;
    inp_path path = path_in(output->directory, INP_PARTS_LINK), target;
    ssize_t size = readlink(path.text, target.text, sizeof target.text);
    if (size > 0 && inp_text_is((inprof_text){target.text, (size_t)size}, output->file) &&
        lstat(path.text, &link) == 0 && link.st_uid == 0 && link.st_nlink == 1)
        return true;
    /* Whoever may write beside the file, without a sticky bit, can replace it anyway. */
    return stat(path_in(output->directory, "..").text, &directory) == 0 &&
           !(directory.st_mode & S_ISVTX) && geteuid() != 0;
}

static void set_number(inp_output *output, unsigned number) {
    snprintf(output->directory, PATH_MAX, "%.*s" INP_PARTS_INFIX "%0*u", INP_LONGEST_DIRECTORY,
             output->file, DIGITS, number);
}

/* A tree is in use before it records, so recordings that none uses are those of a killed one. */
static int enter(const inp_output *output, bool must_be_in_use) {
    if (!is_ours(output)) return -1;
    bool has_past = inp_parts_measure(output->directory).files > 0;
    if ((must_be_in_use || has_past) && !inp_parts_are_in_use(output->directory)) return -1;
    return inp_parts_lock_shared(output);
}

/* It need not have the lowest number that is free, since a user may have removed an older one. */
static int enter_one_in_use(inp_output *output) {
    inp_path parent;
    const char *name = strrchr(output->file, '/') + 1;
    snprintf(parent.text, sizeof parent.text, "%.*s", (int)(name - output->file), output->file);
    DIR *siblings = opendir(parent.text);
    int parts_lock = -1;
    for (const struct dirent *entry; siblings && parts_lock < 0 && (entry = readdir(siblings));) {
        inprof_text rest = inp_text_of(entry->d_name);
        if (!inp_text_starts_with(rest, name)) continue;
        rest = inp_text_from(rest, strlen(name));
        uint32_t number;
        if (rest.size != strlen(INP_PARTS_INFIX) + DIGITS ||
            !inp_text_starts_with(rest, INP_PARTS_INFIX) ||
            !inp_parse_count(rest.data + strlen(INP_PARTS_INFIX), &number))
            continue;
        set_number(output, number);
        parts_lock = enter(output, true);
    }
    if (siblings) closedir(siblings);
    return parts_lock;
}

/* A directory that root gave to another user stays behind when that user has emptied it. */
static void clear_if_empty(const inp_output *output) {
    struct stat directory;
    if (geteuid() == 0 && lstat(output->directory, &directory) == 0 && directory.st_uid != 0)
        rmdir(output->directory);
}

int inp_parts_choose(inp_output *output, inprof_error *error) {
    int parts_lock = enter_one_in_use(output);
    bool is_new = false;
    for (unsigned number = 0, tries = 0; parts_lock < 0 && tries < MOST_NUMBERS; tries++) {
        set_number(output, number);
        clear_if_empty(output);
        is_new = mkdir(output->directory, inp_output_directory_mode(output)) == 0;
        if (!is_new && errno != EEXIST) break;
        parts_lock = is_new ? inp_parts_lock_shared(output) : enter(output, false);
        if (parts_lock < 0 && is_new && errno != EAGAIN && errno != ENOENT) break;
        /* If it has just been removed, the others that are starting take the same number. */
        struct stat taken;
        if (parts_lock < 0 && lstat(output->directory, &taken) == 0) number++;
    }
    if (parts_lock < 0) {
        inp_fail_errno(error,
                       "cannot write the output %s (choose a place that exists and can be written)",
                       output->file);
        if (is_new) rmdir(output->directory);
        return -1;
    }
    if (!is_new) make_mark(output, SHARED_MARK);
    inp_parts_link_to_output(output);
    return parts_lock;
}
