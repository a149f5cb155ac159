/* Tells which paths are one file. Two that one process ran never are. Others are if they end alike
 * and have a function's name in common, unless a third could be meant as well. The directories in
 * which such a pair differs are then taken for each other, which settles the files beneath them.
 * Context: anywhere but a signal handler. */
#ifndef INP_MATCHING_FILES_H
#define INP_MATCHING_FILES_H

#include "matching/matcher.h"

/* Sets the `file` of each sampled function. Returns false if memory ran out. */
bool inp_match_files(inp_matcher *matcher);

#endif
