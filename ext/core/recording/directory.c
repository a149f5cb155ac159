#include "recording/directory.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/text.h"
#include "platform/process.h"
#include "recording/file_names.h"

const char *inp_temporary_parent(size_t index) {
    const char *parents[INP_TEMPORARY_PARENTS] = {inp_trusted_getenv("TMPDIR"), "/tmp", "/var/tmp",
                                                  "/dev/shm"};
    return parents[index] && *parents[index] ? parents[index] : NULL;
}

inp_parts_extent inp_parts_measure(const char *directory) {
    inp_parts_extent extent = {0};
    DIR *files = opendir(directory);
    int at = files ? dirfd(files) : -1;
    for (const struct dirent *entry; files && at >= 0 && (entry = readdir(files));) {
        inprof_text name = inp_text_of(entry->d_name);
        bool is_segment = inp_text_ends_with(name, INP_RECORDING_SUFFIX);
        struct stat file;
        if ((!is_segment && !inp_text_ends_with(name, INP_LIVE_SUFFIX)) ||
            fstatat(at, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        extent.files++;
        if (is_segment) extent.bytes += (uint64_t)file.st_blocks * 512;
        int64_t changed = inp_change_time(&file);
        if (changed > extent.newest) extent.newest = changed;
    }
    if (files) closedir(files);
    return extent;
}
