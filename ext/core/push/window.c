#include "push/window.h"

void inp_window_add(inp_window *window, uint32_t site, int64_t time, const inp_values *values) {
    inprof_profile *profile = window->profile;
    window->sites.key_size = sizeof site;
    window->snapshots.types = profile->snapshots.types;
    bool added;
    uint32_t index = inp_table_intern(&window->sites, &site, sizeof site, &added);
    if (index != INP_NO_INDEX && added)
        inp_buffer_append(&window->totals, &(inp_values){0}, sizeof *values);
    if (window->keeps_samples)
        inp_buffer_append(&window->samples, &(inp_window_sample){time, site, *values},
                          sizeof(inp_window_sample));
    profile->failed |= index == INP_NO_INDEX || window->totals.failed || window->samples.failed;
    if (profile->failed) return;
    const inp_site *own = inp_site_at(profile, site);
    const inp_addend addend = {inp_thread_at(profile, own->thread)->process, index, time, values,
                               own->gap != 0};
    profile->failed =
        !inp_snapshots_add(&window->snapshots, addend, INP_ITEMS(window->totals, inp_values), NULL);
}

void inp_window_add_watermark(inp_window *window, inp_watermark watermark) {
    if (!inp_buffer_append(&window->watermarks, &watermark, sizeof watermark))
        window->profile->failed = true;
}

void inp_window_move(inp_window *window, int64_t start) {
    int64_t shift = start - window->start;
    window->start += shift;
    window->end += shift;
    for (size_t i = 0; i < INP_COUNT(window->samples, inp_window_sample); i++)
        INP_ITEMS(window->samples, inp_window_sample)[i].time += shift;
}

void inp_window_free(inp_window *window) {
    inp_table_free(&window->sites);
    inp_buffer_free(&window->totals);
    inp_buffer_free(&window->samples);
    inp_buffer_free(&window->watermarks);
    inp_snapshots_free(&window->snapshots);
}
