/* Gives macOS the few names of Linux's C libraries that the portable folders use. The `cflags` file
 * beside this one puts it at the top of every source file. Context: any. */
#ifndef INP_PLATFORM_DARWIN_GNU_H
#define INP_PLATFORM_DARWIN_GNU_H

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* This is the field of `struct stat` that tells when a file's content last changed. */
#define st_mtim st_mtimespec

/* This flag opens a directory to look up names in it. On macOS that needs the right to read it. */
#define O_PATH O_RDONLY

/* This is the assembler's name for the section that holds constants. */
#define INP_READ_ONLY_SECTION "__TEXT,__const"

/* This passes the groups as `int`, which is how macOS declares them. */
#define getgrouplist(name, group, groups, count)                                                   \
    getgrouplist(name, (int)(group), (int *)(groups), count)

/* Returns the last occurrence of `byte` among `size` bytes, or NULL. */
static inline void *inp_memrchr(const void *bytes, int byte, size_t size) {
    while (size-- > 0)
        if (((const unsigned char *)bytes)[size] == (unsigned char)byte)
            return (char *)bytes + size;
    return NULL;
}

/* This is GNU's name for inp_memrchr. */
#define memrchr inp_memrchr

/* This is a comparison that takes its context last, as GNU's qsort_r passes it. */
typedef struct inp_comparison {
    int (*compare)(const void *a, const void *b, void *context);
    void *context;
} inp_comparison;

/* Calls an inp_comparison for the qsort_r of macOS, which passes the context first. */
static inline int inp_comparison_call(void *comparison, const void *a, const void *b) {
    const inp_comparison *self = comparison;
    return self->compare(a, b, self->context);
}

/* This takes its arguments in GNU's order. */
#define qsort_r(items, count, size, compare, context)                                              \
    qsort_r(items, count, size, &(inp_comparison){compare, context}, inp_comparison_call)

#endif
