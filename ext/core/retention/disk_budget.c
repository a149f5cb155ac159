#include "retention/disk_budget.h"

#include <unistd.h>

#include "output/disk_usage.h"

bool inp_disk_allows_live_file(const inp_tree *tree) {
    if (inp_disk_usage_is_slight(&tree->output)) return true;
    inp_disk_usage usage = inp_disk_usage_measure(&tree->output);
    inp_buffer_free(&usage.list);
    /* Live files only save a killed process's last moments, and must leave space for the rest. */
    bool has_rest = tree->output.kind == INP_OUTPUT_NONE || tree->pushes;
    if (has_rest && usage.live > usage.allowed / 2) return false;
    return inp_disk_usage_total(&usage) <= usage.allowed;
}

/* Temporary recordings give way to backlogs, which hold the same samples in far fewer bytes. */
bool inp_disk_allows_backlog(const inp_output *output, uint64_t growth) {
    if (inp_disk_usage_is_slight(output) || access(output->directory, R_OK) != 0) return true;
    inp_disk_usage usage = inp_disk_usage_measure(output);
    inp_buffer_free(&usage.list);
    uint64_t allowed = output->kind == INP_OUTPUT_NONE ? usage.allowed / 4 * 3 : usage.allowed;
    return usage.live + usage.unsent + growth <= allowed;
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
