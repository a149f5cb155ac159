#include "platform/acl.h"

#include <errno.h>
#include <sys/acl.h>

bool inp_acl_may_exist(int fd) {
    acl_t list = acl_get_fd(fd);
    if (!list) return errno != ENOENT && errno != ENOTSUP && errno != EOPNOTSUPP;
    acl_free(list);
    return true;
}

bool inp_acl_copy(int from, int to) {
    bool has_list = inp_acl_may_exist(from);
    if (!has_list && !inp_acl_may_exist(to)) return true;
    acl_t list = has_list ? acl_get_fd(from) : acl_init(0);
    if (!list) return false;
    bool is_copied = acl_set_fd(to, list) == 0;
    acl_free(list);
    return is_copied;
}
