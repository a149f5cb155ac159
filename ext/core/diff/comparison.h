/* The data of a comparison: its two sides, and a verdict on each amount.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_COMPARISON_H
#define INP_DIFF_COMPARISON_H

#include "analysis/ranking.h"
#include "matching/matching.h"
#include "profile/ending.h"

/* What each side's amounts are divided by. */
typedef enum inp_basis {
    INP_PER_ANY, /* none was asked for */
    INP_PER_RUN,
    INP_PER_SECOND,
    INP_PER_TOTAL,
    INP_BASIS_COUNT
} inp_basis;

/* As `--per` and JSON have them. */
extern const char *const inp_basis_names[INP_BASIS_COUNT];

/* A process that works for more than this share of its time has none to spare. */
#define INP_BUSY_SHARE 0.8

/* The names of the sides, in JSON and where they have no others. */
extern const char *const inp_side_keys[INP_SIDES];

/* Why the basis is what it is. */
typedef enum inp_basis_reason {
    INP_REASON_NONE, /* it cannot be told: the rows are per second, or else shares */
    INP_REASON_ASKED,
    INP_REASON_ENDINGS,
    INP_REASON_AGREEMENT, /* of most functions */
    INP_REASON_WAITING,   /* both sides waited for as long, whatever their work took */
    INP_REASON_CLOCK,     /* both sides kept one pace for a whole number of seconds */
    INP_REASON_STEPS,     /* both sides took the same steps, which lasted longer on one */
    INP_REASON_BUSY,      /* both sides worked without a pause until they stopped the sampling */
    INP_REASON_EITHER,    /* the other basis has the same verdicts */
    INP_REASON_SHARES,    /* most functions kept theirs, but what the whole did cannot be told */
    INP_REASON_ONLY       /* there is no other */
} inp_basis_reason;

/* The one profile or the other. */
typedef struct inp_diff_side {
    const inprof_profile *profile;
    const char *name;
    inprof_profile *trimmed; /* unless NULL, `profile` is this: what is left after the start-up */
    int64_t start_up;        /* the microseconds that were left out */
    inp_runs runs;
    int64_t from, to; /* the microseconds since the Unix epoch that its samples lie between */
    double seconds;   /* for which it was sampled; 0 if amounts cannot be divided by that */
    double extent;    /* what its amounts are divided by on the current basis */
    double weight;    /* what one of its samples usually stands for */
    size_t steps;     /* the stretches of samples in one function with no pause; 0 if unknown */
} inp_diff_side;

/* One amount on both sides, and its verdict on the current basis. */
typedef struct inp_change {
    inp_cost costs[INP_SIDES];
    double burst;    /* the amount that comes at once, as its ups and downs tell; 0 if unknown */
    bool is_wait;    /* next to none of it was spent running */
    bool is_excused; /* per second: it is a warm-up, or a wait that made room for other work */

    double rates[INP_SIDES];
    double growth;      /* 1 for a doubling, and infinite for what is new */
    bool exceeds_noise; /* though it may only have moved with the rest */
    bool is_real;
    int sign_per_run; /* of a real change on that basis, or 0; only if the basis is in doubt */
} inp_change;

/* A function. */
typedef struct inp_diff_row {
    const inprof_profile *profile; /* the later one that has the function */
    uint32_t function;
    uint32_t number; /* in the matching */
    bool is_unsure;  /* of its partner, so that it has no verdict */
    inp_change self_change, total_change;
    int64_t first[INP_SIDES], last[INP_SIDES]; /* microseconds into the side; 0 if unknown */
    uint64_t presence[INP_SIDES]; /* a bit for each 64th of the side in which it has a sample */
} inp_diff_row;

/* A tag's value that both sides have. */
typedef struct inp_diff_group {
    uint32_t key, value; /* strings of the later side */
    inp_change change;
} inp_diff_group;

/* The chance of a false alarm that an amount is allowed for each unit of it, on both sides. */
typedef struct inp_chances {
    double self, total, group, whole;
} inp_chances;

/* Set each side's `profile` and `name`, and `basis` if one is asked for. Zero the rest. */
typedef struct inp_diff {
    inp_diff_side sides[INP_SIDES];
    inp_basis basis;
    inp_basis_reason basis_reason;
    inp_sample_type type;
    inp_matching matching;
    inp_chances chances;
    inp_change whole;
    inp_buffer rows;       /* inp_diff_row, the greatest change in self first */
    struct inp_diff *rest; /* unless NULL, the same without a start-up, if the basis is not known */
    inp_buffer groups;     /* inp_diff_group, likewise */

    double drift;     /* the factor by which most functions moved together, or 1 */
    bool is_zero_sum; /* the whole cannot change, so one function's gain is the others' loss */
    bool is_relative; /* and most agree on that loss, so growth is measured against `drift` */
    bool has_rival;   /* or it may as well be the others that changed, the other way */
} inp_diff;

/* Whether the verdict on the whole depends on a basis that is not known. */
static inline bool inp_diff_is_in_doubt(const inp_diff *diff) {
    return diff->basis_reason == INP_REASON_NONE || diff->basis_reason == INP_REASON_SHARES;
}

/* The basis that suits samples that were taken for some time. */
static inline inp_basis inp_diff_rate_basis(const inp_diff *diff) {
    return diff->sides[INP_BEFORE].seconds > 0 ? INP_PER_SECOND : INP_PER_TOTAL;
}

/* How far it moved, whichever way. */
static inline double inp_change_size(const inp_change *change) {
    double size = change->rates[INP_AFTER] - change->rates[INP_BEFORE];
    return size < 0 ? -size : size;
}

/* Loops over the functions, or the groups. */
#define INP_EACH_DIFF_ROW(diff, row)                                                               \
    for (inp_diff_row * (row) = INP_ITEMS((diff)->rows, inp_diff_row);                             \
         (char *)(row) < (diff)->rows.data + (diff)->rows.size; (row)++)
#define INP_EACH_DIFF_GROUP(diff, group)                                                           \
    for (inp_diff_group * (group) = INP_ITEMS((diff)->groups, inp_diff_group);                     \
         (group) && (char *)(group) < (diff)->groups.data + (diff)->groups.size; (group)++)

#endif
