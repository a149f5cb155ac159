/* Whether a tree's native frames will get their names. Context: anywhere but a signal handler. */
#ifndef INP_TREE_SYMBOLS_CHECK_H
#define INP_TREE_SYMBOLS_CHECK_H

#include "options/options.h"
#include "output/output.h"

/* This fails if libdw is missing and the names would be lost for good, as in a push or a view. A
 * recording keeps addresses, and so gets its names wherever it is read. */
bool inp_symbols_check(const inp_options *options, const inp_output *output, inprof_error *error);

#endif
