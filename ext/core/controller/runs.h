/* The list of the run blocks that are open. Each block gets the samples of its own period. If a
 * block began the sampling, that lasts until the list is empty.
 * Context: anywhere but a signal handler; one thread at a time for each list. */
#ifndef INP_CONTROLLER_RUNS_H
#define INP_CONTROLLER_RUNS_H

#include <pthread.h>
#include <stdatomic.h>

#include "retention/saved_recording.h"

/* This is one run block. */
typedef struct inp_open_run {
    struct inp_open_run *_Atomic next;
    uint64_t id;
    pthread_t thread;         /* The block began on this thread. */
    bool is_first;            /* It began the sampling, whose output is the block's. */
    bool is_inherited;        /* It began in a parent process, which writes its output. */
    bool has_output;          /* The block was given an output of its own. */
    uint64_t began;           /* It began at this monotonic time. The first block has 0. */
    uint64_t ended;           /* It ended at this monotonic time, or is open if that is 0. */
    inp_hold hold;            /* A child's block has this, since the root process may stop first. */
    char file[PATH_MAX + 64]; /* The block's period is saved here, unless this is empty. */
} inp_open_run;

/* A zeroed list is empty. Each change is one store, so a forked child finds it consistent. */
typedef struct inp_open_runs {
    inp_open_run *_Atomic newest;
    bool keep_sampling_on;  /* The blocks are all that keeps the sampling on. */
    bool has_told_of_modes; /* A block has been told that it cannot have the modes it asked for. */
    /* The first block has ended before the others, and its period has been saved as the output. */
    atomic_bool output_is_saved;
} inp_open_runs;

/* Has the block's period saved as that output, or as a new file in it if it is a directory. */
void inp_open_run_set_output(inp_open_run *run, const inp_output *output);

/* Frees a block that is on no list, and releases its hold. It may be NULL. */
void inp_open_run_free(inp_open_run *run);

/* Adds a block, which the list then owns. */
void inp_open_runs_add(inp_open_runs *runs, inp_open_run *run);

/* Returns whether the block with that id is on the list. */
bool inp_open_runs_have(const inp_open_runs *runs, uint64_t id);

/* Returns whether any block on the list has a hold. */
bool inp_open_runs_hold(const inp_open_runs *runs);

/* Returns whether the sampling is to end with the block that has that id. */
bool inp_open_runs_end_with(const inp_open_runs *runs, uint64_t id);

/* Takes the block with that id off the list, for the caller to free. It must be there. */
inp_open_run *inp_open_runs_take(inp_open_runs *runs, uint64_t id);

/* Frees every block, and leaves the list zeroed. */
void inp_open_runs_clear(inp_open_runs *runs);

/* Notes in a forked child that the holds have not come along. */
void inp_open_runs_forget_holds(inp_open_runs *runs);

/* Drops the blocks of the threads that a forked child does not have. Unless the child takes its
 * parent's place, the blocks that stay save nothing. */
void inp_open_runs_inherit(inp_open_runs *runs, bool takes_parents_place);

#endif
