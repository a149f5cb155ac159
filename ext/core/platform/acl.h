/* Access control lists, and whatever else beside its mode decides who may read a file.
 * Context: anywhere but a signal handler. */
#ifndef INP_PLATFORM_ACL_H
#define INP_PLATFORM_ACL_H

#include <stdbool.h>

/* Returns false only if the file is known to have no access control list. */
bool inp_acl_may_exist(int fd);

/* Gives `to` the list of `from`. If that has none, it removes the one that `to` may have inherited
 * from its directory. Returns whether both then have the same. */
bool inp_acl_copy(int from, int to);

#endif
