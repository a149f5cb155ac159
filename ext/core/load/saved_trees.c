#include "load/saved_trees.h"

#include <fcntl.h>
#include <unistd.h>

#include "live/reader.h"
#include "profile/users.h"
#include "recording/file_names.h"
#include "recording/segment_summary.h"

uint64_t inp_saved_tree_of(const char *name) {
    const char *suffix = strrchr(name, '.');
    if (*name != '.' || suffix == name || strcmp(suffix, INP_SAVED_MARK) != 0) return 0;
    return inp_id_parse((inprof_text){name + 1, (size_t)(suffix - name) - 1});
}

/* The name of a process's file has only some bits of its tree's id. */
static bool names_another_tree(inprof_profile *profile, const char *path, inp_file_kind kind,
                               uint64_t tree) {
    int fd = inp_profile_open_input(profile, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0) return false;
    inp_provenance found;
    bool is_read = kind == INP_FILE_SEGMENT ? inp_segment_read_provenance(fd, &found, NULL)
                                            : inp_provenance_of_live_file(fd, &found);
    close(fd);
    return is_read && found.tree != tree;
}

bool inp_saved_trees_have_file(const inp_buffer *trees, inprof_profile *profile, const char *path) {
    inp_file_name name = inp_file_name_parse(path);
    for (size_t i = 0; name.kind != INP_FILE_OTHER && i < INP_COUNT(*trees, uint64_t); i++) {
        uint64_t tree = INP_ITEMS(*trees, uint64_t)[i];
        if (inp_file_is_of_tree(name.kind)
                ? name.id == tree
                : inp_id_within(tree, name.id) == name.id &&
                      !names_another_tree(profile, path, name.kind, tree))
            return true;
    }
    return false;
}
