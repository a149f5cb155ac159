/* A flame graph that needs no script, so that it works as an image too.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_HTML_SVG_H
#define INP_REPORT_HTML_SVG_H

#include "formats/writers.h"

inp_profile_writer inp_write_svg;

#endif
