/* Names that tell a profile's functions apart, for the formats and the tools that know a function
 * by its name alone. One that shares its name reads `<top (required)> [alpha/init.rb:1]`, and all
 * others keep theirs. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_DISTINCT_NAMES_H
#define INP_PROFILE_DISTINCT_NAMES_H

#include "profile/model.h"

/* Set the fields above `texts`, and zero the rest. */
typedef struct inp_distinct_names {
    const inprof_profile *profile;
    /* The profile is one of many that a server adds up, so an anonymous function gets its place
     * whether or not another of its name happens to be here. */
    bool is_excerpt;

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

/* For a function that is being read: its name, less a place that only repeats its file. */
uint32_t inp_plain_name(inprof_profile *profile, const inp_function *function);

/* How many of the last bytes of a function's file tell it from all others of its name: its base
 * name, and whole directories if need be. 0 if no other has its name. It reads every function. */
size_t inp_telling_size(const inprof_profile *profile, uint32_t function);

/* Whether it is a name that a language gives to many functions, such as `<lambda>`. */
bool inp_name_is_anonymous(inprof_text name);

#endif
