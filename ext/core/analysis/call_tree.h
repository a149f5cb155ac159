/* Stacks merged into a tree of calls, in the shown column. Like a ranking, it can be built again.
 * Context: anywhere but a signal handler; one thread at a time for each tree. */
#ifndef INP_ANALYSIS_CALL_TREE_H
#define INP_ANALYSIS_CALL_TREE_H

#include "profile/model.h"

typedef struct inp_branch {
    uint32_t caller;
    uint32_t function;
    uint32_t line;   /* 0 unless `by_line` */
    uint32_t depth;  /* the root's is 0 */
    uint32_t folded; /* the most frames of one stack that it stands for, beside its own */
    int64_t self, total;
} inp_branch;

/* Set the fields above `branches`, and zero the rest. */
typedef struct inp_call_tree {
    const inprof_profile *profile;
    bool by_line;
    bool folds_recursion; /* of a function that calls itself */
    bool folds_libraries; /* into the first of a run, if the program has any code of its own */

    inp_buffer branches; /* inp_branch: the root, then depth first and heaviest first */
    inp_table keys;
    inp_buffer unsorted;
    struct inp_node_branch *node_branches;
    uint32_t *path;
    bool *is_library; /* for each function */
    uint32_t build_number;
} inp_call_tree;

/* Replaces the branches. False if memory ran out. */
bool inp_call_tree_build(inp_call_tree *tree, inp_site_list sites);
void inp_call_tree_free(inp_call_tree *tree);

#endif
