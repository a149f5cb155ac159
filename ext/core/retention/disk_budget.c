#include "retention/disk_budget.h"

#include <unistd.h>

#include "output/disk_usage.h"

bool inp_disk_has_room_for_live(const inp_tree *tree) {
    if (inp_disk_usage_are_slight(&tree->output)) return true;
    inp_disk_usage holdings = inp_disk_usage_measure(&tree->output);
    inp_buffer_free(&holdings.list);
    /* Live files only save a killed process's last moments, and must leave room for the rest. */
    bool has_rest = tree->output.kind == INP_OUTPUT_NONE || tree->pushes;
    if (has_rest && holdings.live > holdings.allowed / 2) return false;
    return inp_disk_usage_total(&holdings) <= holdings.allowed;
}

/* Temporary recordings give way to backlogs, which hold the same samples in far fewer bytes. */
bool inp_disk_has_room_for_backlog(const inp_output *output, uint64_t growth) {
    if (inp_disk_usage_are_slight(output) || access(output->directory, R_OK) != 0) return true;
    inp_disk_usage holdings = inp_disk_usage_measure(output);
    inp_buffer_free(&holdings.list);
    uint64_t allowed =
        output->kind == INP_OUTPUT_NONE ? holdings.allowed / 4 * 3 : holdings.allowed;
    return holdings.live + holdings.unsent + growth <= allowed;
}

static bool fits(uint64_t share, uint64_t pool, const inp_buffer *others) {
    uint64_t left = pool - share;
    for (size_t i = 0; i < INP_COUNT(*others, uint64_t); i++) {
        uint64_t size = INP_ITEMS(*others, uint64_t)[i], taken = size < share ? size : share;
        if (taken > left) return false;
        left -= taken;
    }
    return true;
}

uint64_t inp_fair_share(uint64_t pool, const inp_buffer *others) {
    uint64_t least = 0, most = pool;
    while (least < most) {
        uint64_t middle = most - (most - least) / 2;
        if (fits(middle, pool, others))
            least = middle;
        else
            most = middle - 1;
    }
    return least;
}
