/* A window: the samples of about ten seconds, which are encoded and pushed together.
 * Context: anywhere but a signal handler; one thread at a time for each window. */
#ifndef INP_PUSH_WINDOW_H
#define INP_PUSH_WINDOW_H

#include "profile/model.h"

/* This says that a window holds a process's samples up to a time. */
typedef struct inp_watermark {
    uint64_t id;  /* The push checkpoint knows the process by this number. */
    int64_t time; /* It is in microseconds since the Unix epoch. */
} inp_watermark;

/* This is one sample or gap, or the part of a wait that a window holds. */
typedef struct inp_window_sample {
    /* It was taken, or began, at this time, in microseconds since the Unix epoch. That can be
     * before the window's start, since a follower goes by when a sample was written. */
    int64_t time;
    uint32_t site;     /* This site of the profile has its stack, thread and tags. */
    inp_values values; /* These are its amounts. */
} inp_window_sample;

/* This is a window. Set the first four fields, and zero the rest. If memory runs out, its functions
 * set the profile's `failed`. */
typedef struct inp_window {
    /* The sites belong to this. An exporter may add stacks and tags to it. */
    inprof_profile *profile;
    int64_t start;           /* The window begins then, in microseconds since the Unix epoch. */
    int64_t end;             /* The window ends then. */
    bool keeps_samples;      /* The window fills `samples`. */
    inp_table sites;         /* This lists the sites that have an amount, each as a uint32_t. */
    inp_buffer totals;       /* This has an inp_values for each of `sites`. */
    inp_buffer samples;      /* This has an inp_window_sample for each sample, in no set order. */
    inp_snapshots snapshots; /* This keeps only each process's latest snapshot in `totals`. */
    inp_buffer watermarks;   /* This has an inp_watermark for each process in the window. */
} inp_window;

/* Adds amounts that were measured at `time`. */
void inp_window_add(inp_window *window, uint32_t site, int64_t time, const inp_values *values);

/* Notes how far the window takes one process. */
void inp_window_add_watermark(inp_window *window, inp_watermark watermark);

/* Moves the window and its samples in time, so that it begins at `start`. */
void inp_window_move(inp_window *window, int64_t start);

/* Frees what the window holds, but not its profile. */
void inp_window_free(inp_window *window);

#endif
