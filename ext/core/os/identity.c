#include "os/identity.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A /proc that was mounted for another pid namespace shows other processes under these pids. */
static bool proc_is_ours(void) {
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

/* Returns how many numbers it took from the line with that heading. */
static size_t read_ids(const char *status, const char *heading, id_t *ids, size_t capacity) {
    const char *at = strstr(status, heading);
    size_t count = 0;
    for (at = at ? at + strlen(heading) : ""; count < capacity; count++) {
        at += strspn(at, " \t");
        if (*at < '0' || *at > '9') break;
        char *end;
        ids[count] = (id_t)strtoul(at, &end, 10);
        at = end;
    }
    return count;
}

bool inp_identity_read(pid_t pid, inp_identity *identity) {
    static const char permitted[] = "\nCapPrm:";
    char path[32] = "/proc/self/status", status[16 << 10];
    if (pid) snprintf(path, sizeof path, "/proc/%d/status", pid);
    int fd = !pid || proc_is_ours() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return false;
    ssize_t size = read(fd, status, sizeof status - 1);
    close(fd);
    status[size > 0 ? size : 0] = '\0';
    const char *capabilities = strstr(status, permitted);
    if (!capabilities) return false;
    identity->capabilities = strtoull(capabilities + strlen(permitted), NULL, 16);
    identity->group_count = read_ids(status, "\nGroups:", identity->groups, INP_MOST_SUPPLEMENTARY);
    return read_ids(status, "\nUid:", identity->user, INP_ID_COUNT) == INP_ID_COUNT &&
           read_ids(status, "\nGid:", identity->group, INP_ID_COUNT) == INP_ID_COUNT;
}

inp_identity inp_identity_of_user(uid_t user) {
    return (inp_identity){{user, user, user}, .group = {INP_NOBODY, INP_NOBODY, INP_NOBODY}};
}

bool inp_identity_can_change(const inp_identity *identity) {
    const uid_t *user = identity->user;
    return identity->capabilities & (1U << CAP_SETUID | 1U << CAP_SETGID) ||
           user[INP_REAL] != user[INP_EFFECTIVE] || user[INP_SAVED] != user[INP_EFFECTIVE];
}

static bool has_same_groups(const inp_identity *one, const inp_identity *other) {
    return one->group_count == other->group_count &&
           memcmp(one->groups, other->groups, one->group_count * sizeof(gid_t)) == 0;
}

bool inp_identity_equals(const inp_identity *one, const inp_identity *other) {
    return memcmp(one->user, other->user, sizeof one->user) == 0 &&
           memcmp(one->group, other->group, sizeof one->group) == 0 &&
           one->capabilities == other->capabilities && has_same_groups(one, other);
}

static bool set_users(const uid_t ids[INP_ID_COUNT], bool is_clone) {
    return (is_clone ? syscall(SYS_setresuid, ids[0], ids[1], ids[2])
                     : setresuid(ids[0], ids[1], ids[2])) == 0;
}

static bool set_groups(const inp_identity *wanted, const inp_identity *own, bool is_clone) {
    const gid_t *ids = wanted->group;
    return (has_same_groups(wanted, own) ||
            (is_clone ? syscall(SYS_setgroups, wanted->group_count, wanted->groups)
                      : setgroups(wanted->group_count, wanted->groups)) == 0) &&
           (is_clone ? syscall(SYS_setresgid, ids[0], ids[1], ids[2])
                     : setresgid(ids[0], ids[1], ids[2])) == 0;
}

static bool set_capabilities(uint64_t bits) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    uint32_t low = (uint32_t)bits, high = (uint32_t)(bits >> 32);
    struct __user_cap_data_struct sets[] = {{.effective = low, .permitted = low},
                                            {.effective = high, .permitted = high}};
    return syscall(SYS_capset, &header, sets) == 0;
}

bool inp_identity_take(const inp_identity *identity, bool is_clone) {
    inp_identity own;
    if (!inp_identity_read(0, &own)) return false;
    /* A root that has changed only its effective user must take root back to change its ids. */
    if (own.user[INP_REAL] == 0 || own.user[INP_SAVED] == 0)
        set_users((uid_t[]){(uid_t)-1, 0, (uid_t)-1}, is_clone);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_KEEPCAPS, identity->capabilities != 0);
    bool is_taken = set_groups(identity, &own, is_clone) && set_users(identity->user, is_clone) &&
                    set_capabilities(identity->capabilities);
    prctl(PR_SET_DUMPABLE, 0);
    return is_taken;
}
