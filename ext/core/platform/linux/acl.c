#include "platform/acl.h"

#include <errno.h>
#include <string.h>
#include <sys/xattr.h>

#define POSIX_ACL "system.posix_acl_access"

static bool is_absent(ssize_t attribute_size) {
    return attribute_size < 0 && (errno == ENODATA || errno == ENOTSUP);
}

static bool copy_attribute(int from, int to, const char *name) {
    char wanted[4096], present[sizeof wanted];
    ssize_t size = fgetxattr(from, name, wanted, sizeof wanted);
    if (is_absent(size))
        return is_absent(fgetxattr(to, name, NULL, 0)) || fremovexattr(to, name) == 0;
    if (size < 0) return false;
    return (fgetxattr(to, name, present, sizeof present) == size &&
            memcmp(wanted, present, (size_t)size) == 0) ||
           fsetxattr(to, name, wanted, (size_t)size, 0) == 0;
}

bool inp_acl_may_exist(int fd) {
    return !is_absent(fgetxattr(fd, POSIX_ACL, NULL, 0));
}

bool inp_acl_copy(int from, int to) {
    return copy_attribute(from, to, POSIX_ACL) && copy_attribute(from, to, "system.nfs4_acl") &&
           copy_attribute(from, to, "security.selinux");
}
