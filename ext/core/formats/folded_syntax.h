/* Takes a line of folded text apart. Context: any; nothing here allocates. */
#ifndef INP_FORMATS_FOLDED_SYNTAX_H
#define INP_FORMATS_FOLDED_SYNTAX_H

#include "inprof/profile.h"

typedef enum inp_folded_kind {
    INP_FOLDED_NOTHING,  /* blank, or a comment */
    INP_FOLDED_CHAIN,    /* several frames and a count, which little other text looks like */
    INP_FOLDED_SINGLE,   /* one frame and a count */
    INP_FOLDED_DOUBTFUL, /* the same, but more like `x = 1` or `"key": 1`; or a count alone */
    INP_FOLDED_BAD
} inp_folded_kind;

typedef struct inp_folded_line {
    inprof_text stack;
    int64_t count;
    double fraction; /* of the count, below 1 */
    bool has_two_counts;
    const char *fault; /* of a bad line */
} inp_folded_line;

inp_folded_kind inp_folded_parse(inprof_text text, inp_folded_line *line);

/* Takes the first frame off a stack. False if none is left. */
bool inp_folded_next_frame(inprof_text *stack, inprof_text *frame);

/* Finds the file and the line in the forms that py-spy and rbspy write. */
inprof_frame inp_folded_frame(inprof_text text);

#endif
