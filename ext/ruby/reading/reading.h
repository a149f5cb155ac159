/* The half of the extension that reads profiles, and needs nothing of the sampler.
 * Context: with the GVL, in any Ractor. */
#ifndef INP_RUBY_READING_READING_H
#define INP_RUBY_READING_READING_H

#include <ruby.h>

#include "inprof/profile.h"

/* Defines all of this half, and returns the module Inprof. It raises LoadError on another version
 * of Ruby than the one that it was built for. */
VALUE inp_reading_define(void);

/* Raises SystemStackError unless the machine's stack has room for the extension's own frames. Ruby
 * would otherwise jump out of them halfway. */
void inp_require_stack(void);

/* Calls `work(context)` without the GVL, and on the spare stack. Pending interrupts may raise
 * before it and after it. */
void inp_call_core(void (*work)(void *context), void *context);

/* Defines Inprof::Error. */
void inp_values_define(VALUE module);

/* Raises the exception that suits the error. */
_Noreturn void inp_raise(const inprof_error *error);

/* Returns the text as a String. */
VALUE inp_to_string(inprof_text text);

/* Returns the tags as a Hash. */
VALUE inp_to_hash(const inprof_tag *tags, size_t count);

/* Adds a figure to the Hash that is its context. */
inprof_stat_visitor inp_add_stat;

/* Copies an Array of Strings, of any encoding, as C strings that live as long as `*owner`. */
char **inp_c_strings(VALUE strings, VALUE *owner);

/* Defines Inprof::Profile. */
void inp_profile_define(VALUE module);

/* Returns an empty Inprof::Profile, and gives the place for its profile. Nothing can then fail
 * between the core making a profile and Ruby owning it. */
VALUE inp_profile_object(inprof_profile ***slot);

/* Tells the garbage collector how much memory a new profile takes. */
void inp_profile_tell_collector(const inprof_profile *profile);

#endif
