/* What the preloaded library knows of itself and of the process that it is in. It is written once,
 * as the library is loaded. Context: anywhere, a signal handler and the child of vfork included. */
#ifndef INP_PRELOAD_CAPTURE_SELF_H
#define INP_PRELOAD_CAPTURE_SELF_H

#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* This marks a symbol that the library exports. */
#define INP_EXPORTED __attribute__((visibility("default")))

/* A path may lead to another file after a chroot or a mount, so files are told apart by this. */
typedef struct inp_file_id {
    dev_t device;
    ino_t inode;
} inp_file_id;

/* This is the type of execve and execvpe. */
typedef int inp_exec_function(const char *, char *const[], char *const[]);

/* This is the type of posix_spawn and posix_spawnp. */
typedef int inp_spawn_function(pid_t *, const char *, const posix_spawn_file_actions_t *,
                               const posix_spawnattr_t *, char *const[], char *const[]);

/* This is all that the library knows. */
typedef struct inp_preloaded {
    /* This process loaded the library. It is 0 until then. */
    pid_t first_pid;
    /* The library counts the Pythons that do not import inprof, and does not sample them. */
    bool only_counts;
    /* The library is only there to reach Rubies, and neither samples nor counts. */
    bool is_for_ruby;
    /* This is the library's path, or "" if that is unknown. */
    char path[PATH_MAX];
    /* This is the path of the tree file, since the program may clear its variables. */
    char tree_file[PATH_MAX];
    inp_file_id library; /* the file that was loaded */
    inp_file_id loader;  /* the dynamic loader that loaded it, which stands for its C library */
    int root_rights;     /* as inp_root_rights gave them then */

    /* These are the functions that the program would have called. */
    inp_exec_function *execve, *execvpe;
    int (*fexecve)(int, char *const[], char *const[]);
    inp_spawn_function *posix_spawn, *posix_spawnp;
    int (*system)(const char *);
    FILE *(*popen)(const char *, const char *);
    int (*isatty)(int);
} inp_preloaded;

/* Returns what the library knows. It fills that in first if another constructor calls before the
 * library's own has run. */
const inp_preloaded *inp_self(void);

/* It gives the function that one of the library's stands in for. It calls the loader. */
void *inp_next_function(const char *name);

#endif
