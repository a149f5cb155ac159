/* Stands in for the two commands that sample a process from outside, and looks for what sampling
 * may leave behind. None of this uses cmocka, so a forked child may call it. */
#ifndef TEST_OUTSIDERS_H
#define TEST_OUTSIDERS_H

#include "base/buffer.h"
#include "tree/tree.h"

/* This is one `inprof attach`. A zeroed one has not begun. */
typedef struct fake_attach {
    inp_buffer child_config;
    int lock;
} fake_attach;

/* Makes the work directory in the current one, takes its lock, and writes the child config. */
bool fake_attach_begin(fake_attach *self);

/* Tells the attached process to stop. It does nothing unless the attach has begun. */
void fake_attach_end(fake_attach *self);

/* Creates a tree with that output, and names it in the environment for this process to join. The
 * tree stays in use, as under `inprof run`, for as long as the process lives. */
bool offer_tree(const char *output);

/* Samples as a program does that has started with that output and then exec'd itself. */
bool inherit_own_tree(const char *output);

/* Returns how many timers, perf events and live files the process has. */
size_t count_sampling_resources(void);

/* Returns how many threads have a name that begins with inprof. */
size_t count_own_threads(void);

/* Returns how many entries the directory has, without its dots. */
size_t count_entries(const char *directory);

#endif
