#include "uploader/recording_users.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "files/linux/statx.h"
#include "os/process.h"
#include "output/ownership.h"
#include "recording/file_names.h"

/* This is one file that a process has recorded. */
typedef struct recorded_file {
    inp_path path;
    pid_t pid; /* This is the pid in the file's name, or 0 for an archive. */
    struct statx file;
    const struct stat *directory; /* The file lies in this directory. */
    const struct stat *top;
} recorded_file;

typedef void file_visitor(const recorded_file *each, void *context);

static void visit_directory(const char *path, DIR *files, const struct stat *top,
                            file_visitor *visit, void *context) {
    struct stat directory;
    int at = files ? dirfd(files) : -1;
    bool is_open = at >= 0 && fstat(at, &directory) == 0;
    for (const struct dirent *entry; is_open && (entry = readdir(files));) {
        inprof_text name = inp_text_of(entry->d_name);
        inp_file_name parsed = inp_file_name_parse(name.data);
        recorded_file each = {
            .pid = parsed.pid, .directory = &directory, .top = top ? top : &directory};
        if (snprintf(each.path.text, PATH_MAX, "%s/%s", path, name.data) >= PATH_MAX) continue;
        if (!top && inp_text_starts_with(name, INP_USER_PREFIX))
            visit_directory(each.path.text, inp_directory_open(at, name.data), &directory, visit,
                            context);
        else if (parsed.kind != INP_FILE_OTHER &&
                 statx(at, name.data, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME,
                       &each.file) == 0)
            visit(&each, context);
    }
    if (files) closedir(files);
}

static void visit_files(const inp_uploader *self, file_visitor *visit, void *context) {
    const char *directory = self->config.directory;
    visit_directory(directory, opendir(directory), NULL, visit, context);
}

/* Returns whether the file was made after a process with that start time began. */
static bool is_younger(const recorded_file *each, uint64_t birth) {
    enum { SLACK = 20000 }; /* microseconds, since both clocks go in ticks */
    struct statx_timestamp made =
        each->file.stx_mask & STATX_BTIME ? each->file.stx_btime : each->file.stx_mtime;
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t boot = inp_wall_time() - up.tv_sec * 1000000 - up.tv_nsec / 1000;
    int64_t began = boot + (int64_t)(birth - 1) * 1000000 / sysconf(_SC_CLK_TCK);
    return birth != UINT64_MAX && made.tv_sec * 1000000 + made.tv_nsec / 1000 + SLACK >= began;
}

/* A process that is older than the tree, or younger than the file, merely has the same pid. */
static bool find_writer(const inp_uploader *self, const recorded_file *each, inp_identity *writer) {
    uint64_t birth = each->pid > 0 ? inp_process_birth(each->pid) : 0;
    return birth >= self->root_birth && birth && is_younger(each, birth) &&
           inp_identity_read(each->pid, writer);
}

static bool allows(uid_t owner, mode_t mode, uid_t user, mode_t wanted_of_others) {
    return owner == user || (mode & wanted_of_others) == wanted_of_others;
}

static bool opens_to(const char *directory, uid_t user, mode_t wanted_of_others) {
    struct stat file;
    return stat(directory, &file) != 0 || allows(file.st_uid, file.st_mode, user, wanted_of_others);
}

bool inp_recording_user_admit(const inp_uploader *self, const inp_identity *user,
                              inp_path *user_directory) {
    inp_output output = {.kind = self->config.kind};
    snprintf(output.directory, sizeof output.directory, "%s", self->config.directory);
    gid_t own_group = getegid();
    bool has_group = setegid(user->group[INP_EFFECTIVE]) == 0;
    bool has_user_directory =
        inp_output_open_to_user(&output, user->user[INP_EFFECTIVE], user_directory);
    return (!has_group || setegid(own_group) == 0) && has_user_directory;
}

/* The process knows its files by their paths, so they move only if those are closed to it. */
static void hand_over(const inp_uploader *self, const recorded_file *each,
                      const inp_identity *writer) {
    uid_t user = writer->user[INP_EFFECTIVE];
    inp_path user_directory, tree_file;
    bool moves = inp_recording_user_admit(self, writer, &user_directory) &&
                 !opens_to(self->config.directory, user, S_IROTH | S_IXOTH);
    inp_give_file_to_user(each->path.text, user, moves ? user_directory.text : NULL);
    if (each->pid != self->config.root_pid) return;
    snprintf(tree_file.text, PATH_MAX, "%s/" INP_TREE_NAME, self->config.directory,
             self->config.tree);
    inp_give_file_to_user(tree_file.text, user, moves ? user_directory.text : NULL);
}

typedef struct user_scan {
    const inp_uploader *self;
    inp_recording_users *found;
    bool has_user; /* A user whom root has admitted has been found. */
} user_scan;

/* Where all may write, anyone can leave a file or a user's directory, or take the name of a
 * directory that has been removed. */
static bool was_let_in(const inp_uploader *self, const recorded_file *each) {
    uid_t owner = each->file.stx_uid;
    struct stat first;
    if (each->top->st_uid != 0 &&
        (fstat(self->first_directory, &first) != 0 || first.st_uid != each->top->st_uid))
        return false;
    return each->top->st_uid == owner ||
           (each->directory->st_uid == owner && !(each->top->st_mode & (S_IWGRP | S_IWOTH)));
}

static void choose_user(user_scan *work, uid_t user) {
    if (!work->has_user) work->found->reader = inp_identity_of_user(user);
    work->has_user = work->found->has_others = true;
}

static void scan_file(const recorded_file *each, void *context) {
    user_scan *work = context;
    inp_recording_users *found = work->found;
    uid_t owner = each->file.stx_uid;
    found->has_others |=
        owner != 0 || (each->file.stx_mode & S_IWOTH && each->top->st_mode & S_IXOTH);
    if (owner != 0 && was_let_in(work->self, each) && is_younger(each, work->self->root_birth))
        choose_user(work, owner);
    inp_identity writer;
    if (!find_writer(work->self, each, &writer)) return;
    uid_t user = writer.user[INP_EFFECTIVE];
    bool can_change = inp_identity_can_change(&writer);
    found->has_privileged |= can_change;
    /* Others could have given one of root's files the name of any process. */
    bool is_roots_name = each->directory->st_uid == 0 || each->directory->st_uid == user;
    if (owner == 0 && user != 0 && is_roots_name) {
        hand_over(work->self, each, &writer);
        choose_user(work, user);
    }
    found->has_others |= user != 0;
    if (can_change || user != found->reader.user[INP_EFFECTIVE] || found->has_living) return;
    found->reader = writer;
    found->reader.capabilities = 0;
    found->has_living = work->has_user = true;
}

void inp_recording_users_scan(const inp_uploader *self, inp_recording_users *users) {
    *users = (inp_recording_users){.reader = inp_identity_of_user(INP_NOBODY)};
    user_scan work = {self, .found = users};
    inp_identity root_pid;
    if (inp_process_birth(self->config.root_pid) == self->root_birth &&
        inp_identity_read(self->config.root_pid, &root_pid) && root_pid.user[INP_EFFECTIVE] != 0)
        choose_user(&work, root_pid.user[INP_EFFECTIVE]);
    visit_files(self, scan_file, &work);
}

typedef struct access_check {
    const inp_uploader *self;
    uid_t user;
    bool is_refused;
} access_check;

static void check_file(const recorded_file *each, void *context) {
    access_check *work = context;
    const struct stat *directory = each->directory;
    if (!is_younger(each, work->self->root_birth)) return;
    work->is_refused |=
        !allows(each->file.stx_uid, each->file.stx_mode, work->user, S_IROTH) ||
        !allows(directory->st_uid, directory->st_mode, work->user, S_IROTH | S_IXOTH);
}

bool inp_recordings_are_closed_to(const inp_uploader *self, uid_t user) {
    access_check work = {self, user, !opens_to(self->config.directory, user, S_IROTH | S_IXOTH)};
    char above[PATH_MAX];
    if (!realpath(self->config.directory, above)) return false;
    for (char *slash; (slash = strrchr(above, '/')) && slash > above;) {
        *slash = '\0';
        work.is_refused |= !opens_to(above, user, S_IXOTH);
    }
    visit_files(self, check_file, &work);
    return work.is_refused;
}
