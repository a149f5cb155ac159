/* A flame graph that needs no script, so that it works as an image too.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_SVG_H
#define INP_REPORT_HTML_SVG_H

#include "formats/writers.h"

/* Writes the profile as an SVG flame graph. Returns false if memory ran out. */
inp_profile_writer inp_write_svg;

#endif
