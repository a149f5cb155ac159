/* Names that tell a profile's functions apart, for folded text and for graphs, which show a name
 * alone. One that shares its name reads `<top (required)> [alpha/init.rb:1]`, and all others keep
 * theirs. Such a name depends on what else ran and on where its line is, so pprof, whose readers
 * add up windows and releases by name, does not get it. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_DISTINCT_NAMES_H
#define INP_MATCHING_DISTINCT_NAMES_H

#include "profile/model.h"

/* This holds the names of one profile's functions. Set `profile`, and zero the rest. */
typedef struct inp_distinct_names {
    const inprof_profile *profile;
    inp_table texts; /* These are the names that got a file and a line. */
    /* This has each function's index in `texts` plus one, or 0 if it keeps its own name. */
    uint32_t *text_of;
} inp_distinct_names;

/* Works out the names. Returns false if memory ran out. Free them either way. */
bool inp_distinct_names_make(inp_distinct_names *names);

/* Frees the names, but not their profile. */
void inp_distinct_names_free(inp_distinct_names *names);

/* Returns a function's distinct name, which lasts as long as the names and their profile do. */
inprof_text inp_distinct_name(const inp_distinct_names *names, uint32_t function);

/* Returns how many of the last bytes of a function's file distinguish it from all others of its
 * name: the base name, and whole directories if need be. Returns 0 if no other function has its
 * name. It reads every function. */
size_t inp_distinct_suffix_size(const inprof_profile *profile, uint32_t function);

/* Returns how many of the last bytes of `file` distinguish it from the path `other`. */
size_t inp_distinct_suffix_size_beside(inprof_text file, inprof_text other);

#endif
