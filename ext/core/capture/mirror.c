#include "capture/mirror.h"

#include <errno.h>

#include "os/capture/system.h"

static struct iovec place_of(const inp_mirror *mirror, struct iovec part) {
    return (struct iovec){mirror->mapping + ((const char *)part.iov_base - mirror->memory),
                          part.iov_len};
}

void inp_mirror_copy(inp_mirror *mirror, struct iovec first, struct iovec second) {
    if (!inp_mirror_is_on(mirror)) return;
    const struct iovec parts[] = {first, second};
    const struct iovec places[] = {place_of(mirror, first), place_of(mirror, second)};
    int host_errno = errno;
    if (!inp_copy_by_kernel(places, parts, 2)) mirror->is_on = false;
    errno = host_errno;
}
