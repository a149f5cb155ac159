/* Rebuilds stacks without their hidden frames, and cuts them to a depth. */
#include <stdlib.h>

#include "base/text.h"
#include "filter/filter.h"
#include "profile/origin.h"

typedef struct rebuilder {
    const inp_filter *filter;
    const inprof_profile *input;
    inprof_profile *into;
    bool *is_kept;     /* for each function of the input */
    uint32_t *numbers; /* for each, its index in `into` plus one, once it is used */
} rebuilder;

static uint32_t extend(rebuilder *self, uint32_t stack, const inp_node *node) {
    uint32_t depth = INP_ITEMS(self->into->node_facts, inp_node_facts)[stack].depth;
    if (self->filter->depth && depth == self->filter->depth) return stack;
    uint32_t *number = &self->numbers[node->function];
    if (!*number)
        *number =
            inp_profile_function(self->into, *inp_function_at(self->input, node->function)) + 1;
    return inp_profile_node(self->into, (inp_node){stack, *number - 1, node->line});
}

/* A depth counts from the program's own first frame, or in a stack that has none, from the first
 * that is not a launcher's. `is_own` tells for each node which of the two it has come to. */
static uint32_t rebuild(rebuilder *self, uint32_t index, const uint32_t *stacks, bool *is_own) {
    const inp_node *node = inp_node_at(self->input, index);
    uint32_t stack = stacks[node->caller];
    is_own[index] = is_own[node->caller];
    if (!self->is_kept[node->function]) return stack;
    if (!self->filter->depth || self->into->selection.by_code) return extend(self, stack, node);

    inprof_text name =
        inp_string_at(self->input, inp_function_at(self->input, node->function)->name);
    if (inp_origin_begins_program(name)) {
        is_own[index] = false;
        return INP_NODE_ROOT;
    }
    if (!is_own[index] && inp_origin_of(self->input, node->function) == INP_ORIGIN_OWN) {
        is_own[index] = true;
        return extend(self, INP_NODE_ROOT, node);
    }
    return stack == INP_NODE_ROOT && inp_origin_is_launcher(name) ? stack
                                                                  : extend(self, stack, node);
}

static void rebuild_all(rebuilder *self, uint32_t *stacks, bool *is_own) {
    const inprof_profile *input = self->input;
    inp_filter_functions(self->filter, input, self->into, self->is_kept);
    inp_selection *selection = &self->into->selection;
    if (selection->by_code && !selection->matched_nothing &&
        !memchr(self->is_kept, true, input->functions.count)) {
        selection->matched_nothing = true;
        inp_profile_warn(self->into, "hide drops all the code that only keeps");
    }
    for (uint32_t i = 0; i < input->nodes.count && !self->into->failed; i++)
        stacks[i] = i <= INP_NODE_LOST ? i : rebuild(self, i, stacks, is_own);
    uint32_t other = inp_profile_marker(self->into, "(other code)");
    for (uint32_t i = 1; i < input->nodes.count; i++)
        if (stacks[i] == INP_NODE_ROOT) stacks[i] = other;
}

void inp_filter_stacks(const inp_filter *filter, const inprof_profile *input, inprof_profile *into,
                       uint32_t *stacks) {
    rebuilder self = {filter, input, into, calloc(input->functions.count, sizeof(bool)),
                      .numbers = calloc(input->functions.count, sizeof(uint32_t))};
    bool *is_own = calloc(input->nodes.count, sizeof *is_own);
    if (self.is_kept && self.numbers && is_own)
        rebuild_all(&self, stacks, is_own);
    else
        into->failed = true;
    free(self.is_kept);
    free(self.numbers);
    free(is_own);
}
