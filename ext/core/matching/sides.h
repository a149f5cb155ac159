/* The two profiles of a comparison are its sides.
 * Context: any. */
#ifndef INP_MATCHING_SIDES_H
#define INP_MATCHING_SIDES_H

/* These are the two sides of a comparison, and their number. */
enum { INP_BEFORE, INP_AFTER, INP_SIDES };

/* A set of sides has a bit for each side. This is the set of both. */
enum { INP_BOTH_SIDES = 3 };

#endif
