/* Names that tell a profile's functions apart, for folded text and for graphs, which show a name
 * alone. One that shares its name reads `<top (required)> [alpha/init.rb:1]`, and all others keep
 * theirs. Such a name depends on what else ran and on where its line is, so pprof, whose readers
 * add up windows and releases by name, does not get it. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_DISTINCT_NAMES_H
#define INP_MATCHING_DISTINCT_NAMES_H

#include "profile/model.h"

/* Set `profile`, and zero the rest. */
typedef struct inp_distinct_names {
    const inprof_profile *profile;
    inp_table texts;
    uint32_t *text_of; /* for each function: its index in `texts` plus one, or 0 for its own name */
} inp_distinct_names;

/* False if memory ran out. Free them either way. */
bool inp_distinct_names_make(inp_distinct_names *names);
void inp_distinct_names_free(inp_distinct_names *names);

/* The text lasts as long as the names and their profile do. */
inprof_text inp_distinct_name(const inp_distinct_names *names, uint32_t function);

/* Takes such a name apart. Any other comes back whole, with no file. */
inprof_frame inp_distinct_name_parse(inprof_text text);

/* How many of the last bytes of a function's file tell it from all others of its name: its base
 * name, and whole directories if need be. 0 if no other has its name. It reads every function. */
size_t inp_distinct_suffix_size(const inprof_profile *profile, uint32_t function);

/* The same beside one namesake, of which `other` is the file. */
size_t inp_distinct_suffix_size_beside(inprof_text file, inprof_text other);

/* Whether it is a name that a language gives to many functions, such as `<lambda>`. */
bool inp_name_is_anonymous(inprof_text name);

#endif
