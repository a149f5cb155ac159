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
#include "output/parts.h"
#include "recording/file_names.h"
#include "tree/members.h"
#include "tree/symbols_check.h"

static inp_path tree_in(const char *directory, uint64_t id) {
    inp_path path;
    snprintf(path.text, sizeof path.text, "%.*s/" INP_TREE_NAME, INP_LONGEST_DIRECTORY, directory,
             id);
    return path;
}

static void find_among_users(const inp_tree *tree, inp_path *found) {
    DIR *listing = opendir(tree->output.directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, INP_USER_PREFIX, strlen(INP_USER_PREFIX)) != 0) continue;
        inp_path user_directory;
        snprintf(user_directory.text, sizeof user_directory.text, "%.*s/%.32s",
                 INP_LONGEST_DIRECTORY, tree->output.directory, entry->d_name);
        inp_path path = tree_in(user_directory.text, tree->id);
        if (access(path.text, F_OK) == 0) *found = path;
    }
    if (listing) closedir(listing);
}

/* It moves with the files of an owner that changes its user. */
inp_path inp_tree_file_path(const inp_tree *tree) {
    inp_path path = tree_in(tree->output.directory, tree->id);
    if (access(path.text, F_OK) == 0) return path;
    path = tree_in(inp_output_own_directory(&tree->output).text, tree->id);
    if (inp_tree_has_file(tree) && access(path.text, F_OK) != 0) find_among_users(tree, &path);
    return path;
}

bool inp_tree_create(inp_tree *tree, inprof_error *error) {
    inp_output *output = &tree->output;
    if (!inp_symbols_check(&tree->options, output, error)) return false;
    int parts_lock = output->kind == INP_OUTPUT_FILE ? inp_parts_choose(output, error) : -1;
    if (output->kind == INP_OUTPUT_FILE && parts_lock < 0) return false;
    if (output->kind == INP_OUTPUT_NONE) inp_parts_link_to_output(output);
    if (tree->options.native) inp_parts_note_native_frames(output);
    tree->root_pid = getpid();
    bool is_created =
        inp_membership_enter(&tree->membership, inp_tree_file_path(tree).text,
                             INP_TREE_FILE_CREATE) ||
        inp_fail_errno(error, "cannot record in %s (choose an output that can be written)",
                       output->directory);
    inp_parts_unlock(parts_lock);
    inp_directory_rights_note(&tree->rights, output->directory, INP_NOTED_DIRECTORIES);
    if (is_created) tree->stop_source.file = INP_TREE_FILE;
    return is_created;
}

static bool root_holds_tree_file(const inp_tree *tree) {
    return tree->pid_namespace == inp_pid_namespace() &&
           inp_process_is_member(tree->root_pid, tree->id);
}

bool inp_tree_join(inp_tree *tree) {
    if (!inp_tree_has_file(tree)) return true;
    inp_membership *membership = &tree->membership;
    membership->is_passive = inp_member_is_helper(getpid());
    inp_directory_rights_note(&tree->rights, tree->output.directory, INP_NOTED_DIRECTORIES);
    if (!inp_membership_enter(membership, inp_tree_file_path(tree).text, INP_TREE_FILE_OPEN) &&
        errno == ENOENT) {
        /* A root process that stops lets go of the file before it removes it. */
        bool is_restored = inp_tree_restore(tree);
        if (!is_restored || !root_holds_tree_file(tree)) {
            inp_membership_leave(membership);
            if (is_restored) unlink(inp_tree_file_path(tree).text);
            return false;
        }
    }
    if (!inp_membership_sees_stop(membership)) return true;
    inp_membership_leave(membership);
    return false;
}

bool inp_tree_has_stopped(const inp_tree *tree) {
    if (inp_stop_source_says_stop(&tree->stop_source, &tree->output, &tree->membership))
        return true;
    /* A process that could not map the tree file has only its absence to go by. */
    return tree->origin == INP_EXECED && !tree->membership.mappings[0] &&
           access(inp_tree_file_path(tree).text, F_OK) != 0 && errno == ENOENT &&
           !root_holds_tree_file(tree);
}

/* Once a directory in /tmp has gone, any user can make one of its name. */
static bool is_trusted(const inp_tree *tree) {
    struct stat directory;
    if (tree->output.kind == INP_OUTPUT_DIRECTORY)
        return stat(tree->output.directory, &directory) == 0;
    return lstat(tree->output.directory, &directory) == 0 && S_ISDIR(directory.st_mode) &&
           (directory.st_uid == geteuid() || directory.st_uid == 0 ||
            directory.st_uid == tree->rights.of[0].owner);
}

bool inp_tree_restore(inp_tree *tree) {
    if (!inp_tree_has_file(tree)) return true;
    inp_membership *membership = &tree->membership;
    struct stat file;
    bool is_there = lstat(inp_tree_file_path(tree).text, &file) == 0;
    /* A user to whom the directory is closed can do nothing about it. */
    if (!is_there && errno != ENOENT) return true;
    if (is_there && (!membership->inode || inp_membership_is_of(membership, &file))) {
        inp_directory_rights_note(&tree->rights, tree->output.directory, 1);
        return true;
    }
    if (inp_tree_has_stopped(tree)) return access(tree->output.directory, F_OK) == 0;
    const inp_output *output = &tree->output;
    if (!inp_path_check_links(output->directory, NULL) ||
        !inp_directory_make_again(&tree->rights, output->directory,
                                  inp_output_directory_mode(output)) ||
        !is_trusted(tree))
        return false;
    if (output->kind != INP_OUTPUT_DIRECTORY) inp_parts_link_to_output(output);
    inp_membership_enter(membership, inp_tree_file_path(tree).text, INP_TREE_FILE_RESTORE);
    return true;
}

void inp_tree_refresh(const inp_tree *tree) {
    if (inp_tree_has_file(tree))
        utimensat(AT_FDCWD, inp_tree_file_path(tree).text, NULL, AT_SYMLINK_NOFOLLOW);
}
