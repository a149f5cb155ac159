/* The text by which a process that comes through exec learns of its tree. It is KEY=VALUE pairs
 * between ampersands, percent-encoded. A reader ignores keys that it does not know, since the two
 * sides may be of different releases. Context: anywhere but a signal handler. */
#ifndef INP_TREE_CHILD_CONFIG_H
#define INP_TREE_CHILD_CONFIG_H

#include <sys/types.h>

#include "base/buffer.h"
#include "tree/tree.h"

/* This environment variable holds the text. */
#define INP_CHILD_CONFIG_VARIABLE "_INPROF_FAMILY"

/* This is the process that hands the child config on. Its pid is 0 if it is `inprof run`. */
typedef struct inp_parent {
    uint64_t id;
    pid_t pid;
    bool owns_output;
} inp_parent;

/* Appends the text for a child of that parent. */
void inp_child_config_write(const inp_tree *tree, inp_parent parent, inp_buffer *out);

/* Fills in all that the text holds. The caller must release the tags in the options, even if it
 * fails. */
bool inp_child_config_read(const char *text, inp_tree *tree, inp_parent *parent);

/* Makes a forked child the parent that its environment names. It overwrites the text, since setenv
 * takes a lock. */
void inp_child_config_set_parent(uint64_t tree, inp_parent parent);

#endif
