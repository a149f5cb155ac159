/* The files of made-up processes of one tree, for the tests of retention. Context: a cmocka test.
 */
#ifndef TEST_SUPPORT_ENDED_H
#define TEST_SUPPORT_ENDED_H

#include "output/output.h"
#include "recordings.h"

#define ENDED_TREE UINT64_C(0x000fa00000000001)

/* What the process with that id is like. A zeroed one belongs to ENDED_FAMILY, has ended, and has
 * had the pid that the test has now. */
typedef struct ended_traits {
    const char *directory; /* It is "." if NULL. */
    uint64_t tree, parent;
    bool lives, is_in_other_namespace, is_of_old_release;
} ended_traits;

/* The path of a process's files, with that suffix. */
inp_path ended_path(uint64_t id, ended_traits traits, const char *suffix);

/* Writes a segment, whose time follows from the id and the number. */
void ended_write_segment(uint64_t id, ended_traits traits, uint32_t number, int samples);

/* Writes a live file that continues segment 0, and holds 9 lost samples. */
void ended_write_live(uint64_t id, ended_traits traits);

/* Writes the processes from 1 to `count`, each with two segments of 3 samples. */
void ended_write_many(uint64_t count);

/* Does a round of retention for ENDED_FAMILY, in the directory ".". */
void ended_run_retention(uint64_t max_size);

/* The bytes of the files that match. */
uint64_t ended_size_of(const char *pattern);

#endif
