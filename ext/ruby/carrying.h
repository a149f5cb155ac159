/* Hands a fiber's tags to work that runs elsewhere. Context: with the GVL, in any Ractor. */
#ifndef INP_RUBY_CARRYING_H
#define INP_RUBY_CARRYING_H

#include "binding.h"

/* Defines Inprof::Native::Tags. */
void inp_carrying_define(VALUE native);

/* Returns whether any fiber has ever had tags. */
bool inp_fibers_have_had_tags(void);

/* Returns the tags of any fiber of this Ractor, borrowed, or NULL. */
inprof_tags *inp_tags_of_fiber(VALUE fiber);

#endif
