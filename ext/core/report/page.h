/* The page and the flame graph, as files: see docs/page.md.
 * Context: anywhere but a signal handler. Each returns false if memory ran out. */
#ifndef INP_REPORT_PAGE_H
#define INP_REPORT_PAGE_H

#include "format/profile_writers.h"
#include "profile/diff.h"

inp_profile_writer inp_write_page; /* has a time strip if there are single samples */
inp_profile_writer inp_write_svg;

bool inp_write_diff_page(const inp_diff *diff, inp_output_file *file);

#endif
