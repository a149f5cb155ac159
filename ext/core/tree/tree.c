#include "tree/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "files/safe_path.h"
#include "os/process.h"
#include "output/attach_lock.h"
#include "output/parts.h"
#include "recording/file_names.h"
#include "tree/members.h"
#include "tree/symbols_check.h"
#include "uploader/client.h"

static inp_path tree_in(const char *directory, uint64_t id) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.*s/" INP_TREE_NAME, INP_LONGEST_DIRECTORY, directory,
             id);
    return path;
}

static void find_among_users(const inp_family *family, inp_path *found) {
    DIR *listing = opendir(family->output.directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, INP_USER_PREFIX, strlen(INP_USER_PREFIX)) != 0) continue;
        inp_path place;
        snprintf(place.text, sizeof place.text, "%.*s/%.32s", INP_LONGEST_DIRECTORY,
                 family->output.directory, entry->d_name);
        inp_path path = tree_in(place.text, family->id);
        if (access(path.text, F_OK) == 0) *found = path;
    }
    if (listing) closedir(listing);
}

/* It moves with the files of an owner that changes its user. */
inp_path inp_family_tree(const inp_family *family) {
    inp_path path = tree_in(family->output.directory, family->id);
    if (access(path.text, F_OK) == 0) return path;
    path = tree_in(inp_output_place(&family->output).text, family->id);
    if (family->has_tree && access(path.text, F_OK) != 0) find_among_users(family, &path);
    return path;
}

bool inp_family_found(inp_family *family, inprof_error *error) {
    inp_output *output = &family->output;
    if (!inp_native_names_check(&family->options, output, error)) return false;
    int gate = output->kind == INP_OUTPUT_FILE ? inp_parts_choose(output, error) : -1;
    if (output->kind == INP_OUTPUT_FILE && gate < 0) return false;
    if (output->kind == INP_OUTPUT_NONE) inp_parts_furnish(output);
    family->founder = getpid();
    family->has_tree =
        inp_membership_enter(&family->membership, inp_family_tree(family).text, INP_TREE_CREATE) ||
        inp_fail_errno(error, "cannot record in %s (choose an output that can be written)",
                       output->directory);
    inp_parts_release_gate(gate);
    inp_directory_rights_note(&family->rights, output->directory, INP_NOTED_DIRECTORIES);
    return family->has_tree;
}

static bool founder_holds_tree(const inp_family *family) {
    return family->pid_namespace == inp_pid_namespace() &&
           inp_relative_is_member(family->founder, family->id);
}

bool inp_family_join(inp_family *family) {
    if (!family->has_tree) return true;
    inp_membership *membership = &family->membership;
    membership->is_passive = inp_relative_is_helper(getpid());
    inp_directory_rights_note(&family->rights, family->output.directory, INP_NOTED_DIRECTORIES);
    if (!inp_membership_enter(membership, inp_family_tree(family).text, INP_TREE_OPEN) &&
        errno == ENOENT) {
        /* A founder that stops lets go of the file before it removes it. */
        bool is_restored = inp_family_restore(family);
        if (!is_restored || !founder_holds_tree(family)) {
            inp_membership_leave(membership);
            if (is_restored) unlink(inp_family_tree(family).text);
            return false;
        }
    }
    if (!inp_membership_sees_stop(membership)) return true;
    inp_membership_leave(membership);
    return false;
}

bool inp_family_has_stopped(const inp_family *family) {
    if (family->has_stopped && *family->has_stopped) return true;
    if (family->is_guest) return inp_lease_state(&family->output) != INP_LEASE_HELD;
    if (family->membership.mappings[0]) return inp_membership_sees_stop(&family->membership);
    return family->was_joined && access(inp_family_tree(family).text, F_OK) != 0 &&
           errno == ENOENT && !founder_holds_tree(family);
}

/* Once a directory in /tmp has gone, any user can make one of its name. */
static bool is_trusted(const inp_family *family) {
    struct stat directory;
    if (family->output.kind == INP_OUTPUT_DIRECTORY)
        return stat(family->output.directory, &directory) == 0;
    return lstat(family->output.directory, &directory) == 0 && S_ISDIR(directory.st_mode) &&
           (directory.st_uid == geteuid() || directory.st_uid == 0 ||
            directory.st_uid == family->rights.of[0].owner);
}

bool inp_family_restore(inp_family *family) {
    if (!family->has_tree) return true;
    inp_membership *membership = &family->membership;
    struct stat file;
    bool is_there = lstat(inp_family_tree(family).text, &file) == 0;
    /* A user to whom the directory is closed can do nothing about it. */
    if (!is_there && errno != ENOENT) return true;
    if (is_there && (!membership->inode || inp_membership_is_of(membership, &file))) {
        inp_directory_rights_note(&family->rights, family->output.directory, 1);
        return true;
    }
    if (inp_family_has_stopped(family)) return access(family->output.directory, F_OK) == 0;
    const inp_output *output = &family->output;
    if (!inp_path_check_links(output->directory, NULL) ||
        !inp_directory_make_again(&family->rights, output->directory,
                                  inp_output_directory_mode(output)) ||
        !is_trusted(family))
        return false;
    if (output->kind != INP_OUTPUT_DIRECTORY) inp_parts_furnish(output);
    inp_membership_enter(membership, inp_family_tree(family).text, INP_TREE_RESTORE);
    return true;
}

/* The uploader's parent may be a copy of this process, and nobody is to wait for that. */
bool inp_family_begin_pushing(inp_family *family, int64_t since, inprof_error *error) {
    inp_membership_hide(&family->membership, true);
    bool has_begun = inp_pushing_begin(family, since, error);
    inp_membership_hide(&family->membership, false);
    return has_begun;
}

void inp_family_refresh(const inp_family *family) {
    if (family->has_tree)
        utimensat(AT_FDCWD, inp_family_tree(family).text, NULL, AT_SYMLINK_NOFOLLOW);
}
