#include "files/path_list.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"

void inp_path_list_free(inp_buffer *paths) {
    for (size_t i = 0; i < INP_COUNT(*paths, char *); i++)
        free(INP_ITEMS(*paths, char *)[i]);
    inp_buffer_free(paths);
}

static int compare_names(const void *a, const void *b) {
    return inp_compare_names(*(char *const *)a, *(char *const *)b);
}

bool inp_path_list_add(const char *directory, bool (*wanted)(const char *), inp_buffer *paths) {
    DIR *listing = opendir(*directory ? directory : ".");
    if (!listing) return false;
    const char *slash = !*directory || inp_text_ends_with(inp_text_of(directory), "/") ? "" : "/";
    int failure = 0;
    while (!failure) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            failure = errno;
            break;
        }
        if (!wanted(entry->d_name)) continue;
        inp_buffer path = {0};
        if (inp_buffer_printf(&path, "%s%s%s", directory, slash, entry->d_name) &&
            inp_buffer_append(paths, (const void *)&path.data, sizeof path.data))
            continue;
        inp_buffer_free(&path);
        failure = ENOMEM;
    }
    closedir(listing);
    if (paths->size) qsort(paths->data, INP_COUNT(*paths, char *), sizeof(char *), compare_names);
    errno = failure;
    return !failure;
}
