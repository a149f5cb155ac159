#include "analysis/call_tree.h"

#include <stdlib.h>

#include "analysis/ranking.h"
#include "profile/origin.h"

/* This is the branch of one of the profile's nodes. It is valid only in the build that it names. */
typedef struct inp_node_branch {
    uint32_t build_number;
    uint32_t branch;
    uint32_t folded;
} node_branch;

static void find_libraries(inp_call_tree *tree) {
    const inprof_profile *profile = tree->profile;
    bool has_own = false;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        inp_origin origin = inp_origin_of(profile, i);
        tree->is_library[i] = origin != INP_ORIGIN_OWN && origin != INP_ORIGIN_MARKER;
        has_own |= origin == INP_ORIGIN_OWN;
    }
    if (!has_own) tree->folds_libraries = false;
}

static bool prepare(inp_call_tree *tree) {
    const inprof_profile *profile = tree->profile;
    tree->keys.key_size = sizeof(inp_node);
    tree->node_branches = calloc(profile->nodes.count, sizeof *tree->node_branches);
    tree->path = calloc(profile->deepest, sizeof *tree->path);
    tree->is_library = calloc(profile->functions.count, sizeof *tree->is_library);
    if (!tree->node_branches || !tree->path || !tree->is_library) return false;
    if (tree->folds_libraries) find_libraries(tree);
    return true;
}

static inp_branch *branch_at(const inp_call_tree *tree, uint32_t index) {
    return INP_ITEMS(tree->unsorted, inp_branch) + index;
}

static uint32_t add_branch(inp_call_tree *tree, inp_node key, uint32_t depth) {
    bool added;
    uint32_t index = inp_table_intern(&tree->keys, &key, sizeof key, &added);
    const inp_branch branch = {key.caller, key.function, key.line, .depth = depth};
    return added && !inp_buffer_append(&tree->unsorted, &branch, sizeof branch) ? INP_NO_INDEX
                                                                                : index;
}

static bool folds_into(const inp_call_tree *tree, const inp_branch *caller, inp_node key) {
    if (caller->depth == 0) return false;
    if (tree->folds_recursion && caller->function == key.function && caller->line == key.line)
        return true;
    return tree->folds_libraries && tree->is_library[caller->function] &&
           tree->is_library[key.function];
}

static uint32_t branch_for(inp_call_tree *tree, uint32_t stack) {
    size_t missing = 0;
    for (; tree->node_branches[stack].build_number != tree->build_number;
         stack = inp_node_at(tree->profile, stack)->caller)
        tree->path[missing++] = stack;
    node_branch at = tree->node_branches[stack];
    while (missing > 0 && at.branch != INP_NO_INDEX) {
        const inp_node *node = inp_node_at(tree->profile, tree->path[--missing]);
        const inp_node key = {at.branch, node->function, tree->by_line ? node->line : 0};
        inp_branch *caller = branch_at(tree, at.branch);
        if (!folds_into(tree, caller, key))
            at = (node_branch){tree->build_number, add_branch(tree, key, caller->depth + 1), 0};
        else if (++at.folded > caller->folded)
            caller->folded = at.folded;
        tree->node_branches[tree->path[missing]] = at;
    }
    return at.branch;
}

static int compare_siblings(const void *left, const void *right, void *context) {
    const inp_call_tree *tree = context;
    const inp_branch *a = branch_at(tree, *(const uint32_t *)left);
    const inp_branch *b = branch_at(tree, *(const uint32_t *)right);
    if (a->caller != b->caller) return a->caller < b->caller ? -1 : 1;
    if (a->total != b->total) return a->total > b->total ? -1 : 1;
    int order = inp_compare_functions(tree->profile, a->function, b->function);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* A caller has a lower index than its callees, so one pass each way does without recursion. */
static bool arrange(inp_call_tree *tree) {
    uint32_t count = tree->keys.count;
    struct {
        uint32_t size, position, next_free;
    } *spans = calloc(count, sizeof *spans);
    uint32_t *order = calloc(count, sizeof *order);
    inp_branch *sorted = inp_buffer_extend(&tree->branches, count * sizeof *sorted);
    bool good = spans && order && sorted;
    for (uint32_t i = count - 1; good && i > 0; i--) {
        const inp_branch *branch = branch_at(tree, i);
        inp_branch *caller = branch_at(tree, branch->caller);
        caller->total = inp_sum(caller->total, branch->total);
        spans[branch->caller].size += spans[i].size + 1;
        order[i] = i;
    }
    if (good) qsort_r(order + 1, count - 1, sizeof *order, compare_siblings, tree);
    for (uint32_t i = 0; good && i < count; i++) {
        inp_branch branch = *branch_at(tree, order[i]);
        uint32_t position = spans[branch.caller].next_free;
        spans[branch.caller].next_free += spans[order[i]].size + 1;
        spans[order[i]].position = position;
        spans[order[i]].next_free = position + 1;
        branch.caller = spans[branch.caller].position;
        sorted[position] = branch;
    }
    free(spans);
    free(order);
    return good;
}

bool inp_call_tree_build(inp_call_tree *tree, inp_site_list sites) {
    if (tree->build_number++ == 0 && !prepare(tree)) return false;
    inp_table_free(&tree->keys);
    inp_buffer_clear(&tree->unsorted);
    inp_buffer_clear(&tree->branches);
    tree->node_branches[INP_NODE_ROOT].build_number = tree->build_number;
    if (add_branch(tree, (inp_node){.function = INP_NO_INDEX}, 0) == INP_NO_INDEX) return false;
    inp_sample_type type = inp_shown_sample_type(tree->profile);
    for (size_t i = 0; i < sites.count; i++) {
        uint32_t site = inp_site_in(sites, i);
        if (!inp_site_shows(tree->profile, site, type)) continue;
        uint32_t index = branch_for(tree, inp_site_at(tree->profile, site)->stack);
        if (index == INP_NO_INDEX) return false;
        inp_branch *leaf = branch_at(tree, index);
        leaf->total = leaf->self = inp_sum(leaf->self, inp_total_at(tree->profile, site)->of[type]);
    }
    return arrange(tree);
}

void inp_call_tree_free(inp_call_tree *tree) {
    inp_buffer_free(&tree->branches);
    inp_buffer_free(&tree->unsorted);
    inp_table_free(&tree->keys);
    free(tree->node_branches);
    free(tree->path);
    free(tree->is_library);
}
