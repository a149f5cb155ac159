#include "controller/runs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "recording/file_names.h"

void inp_open_run_set_output(inp_open_run *run, const inp_output *output) {
    if (output->kind == INP_OUTPUT_FILE)
        snprintf(run->file, sizeof run->file, "%s", output->file);
    else
        snprintf(run->file, sizeof run->file, "%s/%d-%016" PRIx64 INP_RECORDING_SUFFIX,
                 output->directory, getpid(), inp_random());
}

void inp_open_run_free(inp_open_run *run) {
    if (run) inp_hold_release(&run->hold);
    free(run);
}

void inp_open_runs_add(inp_open_runs *runs, inp_open_run *run) {
    run->thread = pthread_self();
    run->next = runs->newest;
    runs->newest = run;
}

bool inp_open_runs_have(const inp_open_runs *runs, uint64_t id) {
    for (const inp_open_run *run = runs->newest; run; run = run->next)
        if (run->id == id) return true;
    return false;
}

bool inp_open_runs_hold(const inp_open_runs *runs) {
    for (const inp_open_run *run = runs->newest; run; run = run->next)
        if (run->hold.mapping) return true;
    return false;
}

bool inp_open_runs_end_with(const inp_open_runs *runs, uint64_t id) {
    const inp_open_run *run = runs->newest;
    return runs->keep_sampling_on && run && run->id == id && !run->next;
}

inp_open_run *inp_open_runs_take(inp_open_runs *runs, uint64_t id) {
    inp_open_run *_Atomic *link = &runs->newest, *run;
    while ((run = *link)->id != id)
        link = &run->next;
    *link = run->next;
    return run;
}

void inp_open_runs_clear(inp_open_runs *runs) {
    for (inp_open_run *run; (run = runs->newest);)
        inp_open_run_free(inp_open_runs_take(runs, run->id));
    runs->keep_sampling_on = runs->has_told_of_modes = false;
    runs->output_is_saved = false;
}

void inp_open_runs_forget_holds(inp_open_runs *runs) {
    for (inp_open_run *run = runs->newest; run; run = run->next)
        run->hold = (inp_hold){0};
}

void inp_open_runs_inherit(inp_open_runs *runs, bool takes_parents_place) {
    for (inp_open_run *run = runs->newest, *next; run; run = next) {
        next = run->next;
        run->is_inherited |= !takes_parents_place;
        if (!pthread_equal(run->thread, pthread_self()))
            inp_open_run_free(inp_open_runs_take(runs, run->id));
    }
    /* A child that is inside no block is sampled for as long as its parent is. */
    if (!runs->newest) runs->keep_sampling_on = false;
}
