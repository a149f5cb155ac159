/* Merges stacks into a tree of calls, in the shown sample type. Like a ranking, a tree can be built
 * again. Context: anywhere but a signal handler; one thread at a time for each tree. */
#ifndef INP_ANALYSIS_CALL_TREE_H
#define INP_ANALYSIS_CALL_TREE_H

#include "profile/model.h"

/* A branch is one call in the tree. */
typedef struct inp_branch {
    uint32_t caller; /* This is the index of its caller's branch. */
    uint32_t function;
    uint32_t line;   /* This is 0 unless the tree is `by_line`. */
    uint32_t depth;  /* The root's depth is 0. */
    uint32_t folded; /* Up to this many further frames of one stack are folded into it. */
    int64_t self, total;
} inp_branch;

/* This is a call tree. Set the fields above `branches`, and zero the rest. */
typedef struct inp_call_tree {
    const inprof_profile *profile;
    bool by_line;
    bool folds_recursion; /* A function's direct calls of itself are folded into it. */
    /* A run of library frames is folded into its first, if the program has any code of its own. */
    bool folds_libraries;

    /* These are inp_branches: the root, then depth first and heaviest first. */
    inp_buffer branches;
    inp_table keys;
    inp_buffer unsorted;
    struct inp_node_branch *node_branches;
    uint32_t *path;
    bool *is_library;      /* This has a flag for each function. */
    uint32_t build_number; /* This counts the builds, so that `node_branches` needs no clearing. */
} inp_call_tree;

/* Replaces the branches. Returns false if memory ran out. */
bool inp_call_tree_build(inp_call_tree *tree, inp_site_list sites);

/* Frees the tree's memory. */
void inp_call_tree_free(inp_call_tree *tree);

#endif
