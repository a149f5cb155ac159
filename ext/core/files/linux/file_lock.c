#include "files/linux/file_lock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A number is a byte of this file, which every user can open and map, and which nothing removes. */
#define NUMBERS "/dev/zero"

bool inp_file_lock(int fd, inp_lock lock) {
    static const short types[] = {
        [INP_UNLOCKED] = F_UNLCK, [INP_SHARED] = F_RDLCK, [INP_EXCLUSIVE] = F_WRLCK};
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = types[lock]}) == 0;
}

bool inp_file_is_locked(int fd) {
    struct flock other = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

static struct flock byte_of(uint64_t number, short type) {
    return (struct flock){.l_type = type, .l_start = (off_t)(number >> 2), .l_len = 1};
}

void *inp_number_lock(uint64_t number) {
    int fd = open(NUMBERS, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return NULL;
    struct flock lock = byte_of(number, F_RDLCK);
    void *mapping = fcntl(fd, F_OFD_SETLK, &lock) == 0
                        ? mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0)
                        : MAP_FAILED;
    close(fd);
    return mapping == MAP_FAILED ? NULL : mapping;
}

bool inp_number_is_locked(uint64_t number) {
    int fd = open(NUMBERS, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    struct flock other = byte_of(number, F_WRLCK);
    bool is_locked = fcntl(fd, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}
