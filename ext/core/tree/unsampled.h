/* Counts the processes of a tree that could not be sampled, which users know as unsampled. Each has
 * a line in the tree file. Context: anywhere but a signal handler. */
#ifndef INP_TREE_UNSAMPLED_H
#define INP_TREE_UNSAMPLED_H

#include "tree/tree.h"

/* This sums up the processes that could not be sampled. */
typedef struct inp_unsampled {
    uint64_t count;
    char first_reason[512];
} inp_unsampled;

/* Notes that the calling process is not sampled. */
void inp_tree_note_unsampled(const inp_tree *tree, const char *reason);

/* Notes that another process, which cannot say so itself, is not sampled. */
void inp_tree_note_other_unsampled(const inp_tree *tree, pid_t pid, const char *reason);

/* Counts the processes that have been noted. */
void inp_tree_count_unsampled(const inp_tree *tree, inp_unsampled *unsampled);

/* Logs one line, if the count is not 0. */
void inp_unsampled_log(const inp_unsampled *unsampled);

/* Appends the lines of the tree file. */
bool inp_tree_read_file(const inp_tree *tree, inp_buffer *lines);

/* This is what the tree file says of one process. */
typedef struct inp_tree_note {
    bool is_unsampled;
    bool has_joined; /* The process is a pool's worker that is older than the tree. */
    uint64_t cpu;    /* It had used this many nanoseconds when it joined. */
} inp_tree_note;

/* Looks for that process among the lines. */
inp_tree_note inp_tree_note_of(const inp_buffer *lines, pid_t pid);

#endif
