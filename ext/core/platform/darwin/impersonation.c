/* macOS has deprecated its call for the ids of one thread, so callers judge by a file's mode. */
#include "platform/impersonation.h"

inp_impersonation *inp_impersonate(uid_t user, const gid_t *groups, size_t group_count) {
    (void)user, (void)groups, (void)group_count;
    return NULL;
}

void inp_impersonation_end(inp_impersonation *self) {
    (void)self;
}
