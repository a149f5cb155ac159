/* Guesses which strings of a source file are passwords or keys.
 * Context: anywhere but a signal handler. */
#ifndef INP_SOURCE_CREDENTIALS_H
#define INP_SOURCE_CREDENTIALS_H

#include "source/lines.h"

/* Returns whether the text has a word such as `password` or `API_KEY`, which a credential may
 * follow. */
bool inp_mentions_credential(inprof_text text);

/* Returns whether the text has a URL with a user, a setting such as `token=x`, or a random key. */
bool inp_holds_credential(inprof_text text);

#endif
