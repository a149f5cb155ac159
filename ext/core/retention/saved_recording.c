#include "retention/saved_recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "files/linux/file_lock.h"
#include "os/mapping.h"
#include "output/parts.h"
#include "retention/inventory.h"

/* A directory of parts goes as a whole, whichever trees share it. In the user's directory each tree
 * goes by itself, and its id is taken already, by its members' lock. */
static uint64_t lock_number(const inp_tree *tree) {
    if (tree->output.kind == INP_OUTPUT_DIRECTORY) return ~tree->id;
    return inp_text_fingerprint(INP_FINGERPRINT_SEED, inp_text_of(tree->output.directory));
}

inp_hold inp_hold_take(const inp_tree *tree) {
    inp_hold hold = {inp_number_lock(lock_number(tree))};
    if (hold.mapping) madvise(hold.mapping, 1, MADV_DONTFORK);
    return hold;
}

void inp_hold_release(inp_hold *hold) {
    inp_unmap(hold->mapping, 1);
    hold->mapping = NULL;
}

bool inp_recording_is_held(const inp_tree *tree) {
    return inp_number_is_locked(lock_number(tree));
}

static inp_path mark_path(const inp_tree *tree) {
    inp_path path;
    if (tree->output.kind == INP_OUTPUT_DIRECTORY)
        snprintf(path.text, sizeof path.text, "%.*s/" INP_SAVED_TREE_NAME, INP_LONGEST_DIRECTORY,
                 tree->output.directory, tree->id);
    else
        snprintf(path.text, sizeof path.text, "%.*s/" INP_SAVED_MARK, INP_LONGEST_DIRECTORY,
                 tree->output.directory);
    return path;
}

void inp_saved_recording_mark(const inp_tree *tree) {
    int mark = open(mark_path(tree).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (mark >= 0) close(mark);
}

bool inp_recording_is_saved(const inp_tree *tree) {
    return access(mark_path(tree).text, F_OK) == 0;
}

static bool remove_file(const inp_inventory *inventory, inp_inventory_file *file) {
    int directory_fd = inp_own_file_open_directory(inventory->top, &file->own);
    if (directory_fd < 0) return false;
    bool is_removed = inp_inventory_remove(directory_fd, file);
    close(directory_fd);
    return is_removed;
}

/* The mark stays if a process of the tree may still be in its last pass, which it also tells not to
 * make its files again. */
static void remove_from_directory(const inp_tree *tree) {
    if (inp_tree_file_is_in_use(inp_tree_file_path(tree).text)) return;
    inp_inventory inventory = {.top = inp_own_files_open(tree->output.directory), .tree = tree->id};
    if (inventory.top < 0) return;
    bool needs_mark = !inp_inventory_scan(&inventory);
    INP_EACH_INVENTORY_FILE(&inventory, file) {
        const inp_inventory_process *process = inp_inventory_process_of(&inventory, file);
        if (process && !process->is_member) continue;
        needs_mark |= !remove_file(&inventory, file);
        needs_mark |=
            process && process->life != INP_LIFE_IS_OVER && process->provenance.id != tree->id;
    }
    if (!needs_mark) unlink(mark_path(tree).text);
    close(inventory.top);
    inp_inventory_free(&inventory);
}

static void remove_parts(const inp_tree *tree) {
    int parts_lock = inp_parts_lock_alone(&tree->output);
    if (parts_lock >= 0 && inp_recording_is_saved(tree)) inp_output_remove_parts(&tree->output);
    inp_parts_unlock(parts_lock);
}

void inp_saved_recording_remove(const inp_tree *tree) {
    if (!inp_recording_is_saved(tree) || inp_recording_is_held(tree)) return;
    if (tree->output.kind == INP_OUTPUT_DIRECTORY)
        remove_from_directory(tree);
    else
        remove_parts(tree);
}
