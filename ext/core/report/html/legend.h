/* The legend that the page and the flame graph share. Context: any. */
#ifndef INP_REPORT_HTML_LEGEND_H
#define INP_REPORT_HTML_LEGEND_H

#include "profile/origin.h"

/* This is the legend's entry for one origin of code. */
typedef struct inp_legend_entry {
    const char *name;  /* Style sheets and scripts know the origin by this. */
    const char *title; /* The reader sees this. */
} inp_legend_entry;

/* The legend has this many entries. */
enum { INP_LEGEND_SIZE = INP_ORIGIN_MARKER + 1 };

/* The legend has an entry for each inp_origin. */
extern const inp_legend_entry inp_legend[INP_LEGEND_SIZE];

#endif
