/* A process's hold on its tree's file. Context: anywhere but a signal handler; one thread at a
 * time.
 *
 * Each process keeps two shared locks, through mappings. So it needs no descriptor, a forked child
 * is a member from the instant of the fork, and an exec or any kind of death ends the membership.
 * The lock on the file can be seen from other containers. The lock on the tree's id outlasts the
 * file's removal, and works on an overlay, where a mapping does not keep a file's lock.
 *
 * The file's first line says whether the sampling has been stopped. The mapping shows that line
 * even when the file has been removed, which tells a stop from the work of whatever clears out old
 * files. */
#ifndef INP_OUTPUT_MEMBERSHIP_H
#define INP_OUTPUT_MEMBERSHIP_H

#include <stdbool.h>
#include <sys/stat.h>

/* A relative may still be looking at a file that has been replaced, so this many are kept. */
enum { INP_MOST_TREE_FILES = 4 };

/* This is the hold itself. A zeroed one holds nothing. */
typedef struct inp_membership {
    void *mappings[INP_MOST_TREE_FILES]; /* These map the tree files, the newest first. */
    void *id_lock;                       /* This mapping holds the lock on the tree's id. */
    dev_t device;                        /* The newest file is on this device. */
    ino_t inode;                         /* The newest file has this inode. */
    bool is_locked;                      /* Its relatives can see that this process lives. */
    bool is_passive;                     /* It takes no lock, so that nobody waits for it. */
} inp_membership;

/* These are the ways in which a process comes by the file. */
typedef enum inp_tree_file_open_mode {
    INP_TREE_FILE_CREATE, /* It must not exist. */
    INP_TREE_FILE_OPEN,   /* It must exist. */
    INP_TREE_FILE_RESTORE /* It is made again if it is missing. */
} inp_tree_file_open_mode;

/* Makes this process a member. It fails, with errno, only if the file cannot be opened. Where it
 * cannot be mapped or locked, the fields say so. */
bool inp_membership_enter(inp_membership *self, const char *path, inp_tree_file_open_mode entry);

/* Ends this process's membership. */
void inp_membership_leave(inp_membership *self);

/* Returns whether this is the file that the process holds. */
static inline bool inp_membership_is_of(const inp_membership *self, const struct stat *file) {
    return self->inode == file->st_ino && self->device == file->st_dev;
}

/* Hides the membership from forks, or shows it again. While it is hidden, a child is no member. */
void inp_membership_hide(const inp_membership *self, bool hides);

/* Tells all members to stop, through the file at `path` and through those that it has replaced. */
void inp_membership_announce_stop(const inp_membership *self, const char *path);

/* Returns whether a stop has been announced in any file that this process holds. */
bool inp_membership_sees_stop(const inp_membership *self);

/* Returns whether any process is a member of that tree, and it has not been stopped. */
bool inp_tree_file_is_in_use(const char *path);

/* Returns whether the file has been removed under a member, which will make it again. */
bool inp_tree_file_will_be_restored(const char *path);

#endif
