/* What the text of a function's name says by itself. Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_NAME_SYNTAX_H
#define INP_MATCHING_NAME_SYNTAX_H

#include "profile/model.h"

/* Returns whether a language gives this name to many functions, as Python does `<lambda>`. */
bool inp_name_is_anonymous(inprof_text name);

/* Parses `name [file:line]`, as matching/distinct_names.h writes it. Any other text is returned
 * whole as the name, with no file. */
inprof_frame inp_distinct_name_parse(inprof_text text);

#endif
