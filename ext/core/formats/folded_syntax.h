/* Takes a line of folded text apart. Context: any; nothing here allocates. */
#ifndef INP_FORMATS_FOLDED_SYNTAX_H
#define INP_FORMATS_FOLDED_SYNTAX_H

#include "inprof/profile.h"

/* This is what a line looks like. */
typedef enum inp_folded_kind {
    INP_FOLDED_NOTHING,  /* It is blank, or a comment. */
    INP_FOLDED_CHAIN,    /* It has several frames and a count, as little other text does. */
    INP_FOLDED_SINGLE,   /* It has one frame and a count. */
    INP_FOLDED_DOUBTFUL, /* It is more like `x = 1` or `"key": 1`, or a count alone. */
    INP_FOLDED_BAD
} inp_folded_kind;

/* These are the parts of a line. */
typedef struct inp_folded_line {
    inprof_text stack;
    int64_t count;
    double fraction; /* This is the part of the count that is below 1. */
    bool has_two_counts;
    const char *fault; /* It says what is wrong with a bad line. */
} inp_folded_line;

/* Takes a line apart, and returns what it looks like. */
inp_folded_kind inp_folded_parse(inprof_text text, inp_folded_line *line);

/* Takes the first frame off a stack. Returns false if none is left. */
bool inp_folded_next_frame(inprof_text *stack, inprof_text *frame);

/* Finds the file and the line in the forms that py-spy and rbspy write. */
inprof_frame inp_folded_frame(inprof_text text);

#endif
