#include "matching/directories.h"

#include "base/text.h"
#include "matching/paths.h"

/* What is known of one directory. */
typedef struct directory {
    uint32_t same; /* one that it is paired with, or itself if it stands for them all */
    inp_agreement agreed;
} directory;

static uint32_t first_like(const inp_directories *self, uint32_t index) {
    directory *all = INP_ITEMS(self->facts, directory);
    while (all[index].same != index)
        index = all[index].same = all[all[index].same].same;
    return index;
}

static uint32_t agree_on(inp_directories *self, inprof_text path, inp_agreement agreed) {
    bool added = false;
    uint32_t index = inp_table_intern(&self->paths, path.data, path.size, &added);
    if (added) inp_buffer_append(&self->facts, &(directory){index, agreed}, sizeof(directory));
    self->failed |= index == INP_NO_INDEX || self->facts.failed;
    if (self->failed) return INP_NO_INDEX;
    directory *known = INP_ITEMS(self->facts, directory) + index;
    if (known->agreed < agreed) known->agreed = agreed;
    return index;
}

/* A directory just under the root holds too much for a file far beneath it to say anything. */
void inp_directories_share(inp_directories *directories, inprof_text file) {
    if (!file.size || *file.data == '<') return;
    inp_agreement agreed = INP_AGREED_FILE_WITHIN;
    if (!memchr(file.data, '/', file.size)) agree_on(directories, inp_text_of(""), agreed);
    for (const char *slash; (slash = memrchr(file.data, '/', file.size));) {
        file.size = (size_t)(slash - file.data);
        if (file.size < 2) return;
        if (agreed == INP_AGREED_FILE_BENEATH && !memchr(file.data + 1, '/', file.size - 1)) return;
        agree_on(directories, (inprof_text){file.data, file.size + 1}, agreed);
        agreed = INP_AGREED_FILE_BENEATH;
    }
}

void inp_directories_pair(inp_directories *directories, inprof_text a, inprof_text b) {
    uint32_t one = agree_on(directories, a, INP_AGREED_RELEASE);
    uint32_t other = agree_on(directories, b, INP_AGREED_RELEASE);
    if (directories->failed) return;
    other = first_like(directories, other);
    INP_ITEMS(directories->facts, directory)[first_like(directories, one)].same = other;
}

/* The directory of a relative path is empty. */
static uint32_t index_of(const inp_directories *self, inprof_text file, size_t size) {
    bool is_whole = size ? file.data[size - 1] == '/' : file.data[0] != '/';
    return is_whole && !self->failed ? inp_table_find(&self->paths, file.data, size) : INP_NO_INDEX;
}

uint32_t inp_directories_find(const inp_directories *directories, inprof_text file, size_t size) {
    uint32_t index = index_of(directories, file, size);
    return index == INP_NO_INDEX ? index : first_like(directories, index);
}

inp_agreement inp_directories_agreement(const inp_directories *directories, inprof_text file) {
    if (inp_match_has_root(file)) return INP_AGREED_RELEASE;
    const directory *all = INP_ITEMS(directories->facts, directory);
    inp_agreement most = INP_AGREED_NOTHING;
    for (size_t size = 0; size < file.size; size++) {
        uint32_t index = index_of(directories, file, size);
        if (index != INP_NO_INDEX && all[index].agreed > most) most = all[index].agreed;
    }
    return most;
}

void inp_directories_free(inp_directories *directories) {
    inp_table_free(&directories->paths);
    inp_buffer_free(&directories->facts);
}
