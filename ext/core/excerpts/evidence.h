/* Whether a file bears out what a profile says ran there. Anyone can write a profile, and a process
 * can compile code under any file's name, so even a file with the right hash needs this.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXCERPTS_EVIDENCE_H
#define INP_EXCERPTS_EVIDENCE_H

#include "excerpts/listing.h"

/* A claim is a function as a profile describes it. Zero `block_end`, and set the other fields. */
typedef struct inp_claim {
    const inp_listing *listing;
    inprof_text name, file;
    uint32_t first_line; /* This is 0 if it is not known. */
    /* This caches the last line of the Ruby block that begins at `first_line`. */
    uint32_t block_end;
} inp_claim;

/* This says how well a line supports a claim. */
typedef enum inp_evidence {
    INP_EVIDENCE_NONE,       /* The file has no such code at that line. */
    INP_EVIDENCE_DATA,       /* The line only states a value, which takes no time. */
    INP_EVIDENCE_UNNAMED,    /* The line fits unnamed code, such as a lambda. */
    INP_EVIDENCE_DEFINITION, /* The line lies in a definition of that name. */
} inp_evidence;

/* Judges a line that was sampled. With INP_EVIDENCE_DEFINITION it sets `*scope`. */
inp_evidence inp_evidence_for(inp_claim *claim, uint32_t line, uint32_t *scope);

/* Returns whether the claim is of a lambda or a block that does begin at its first line. */
bool inp_evidence_for_first_line(const inp_claim *claim);

/* Returns whether the line only states a value, or is part of a statement such as `API_KEY = ...`.
 */
bool inp_states_value(const inp_listing *listing, uint32_t line);

#endif
