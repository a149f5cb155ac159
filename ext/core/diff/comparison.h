/* The data of a comparison: its two sides, and a verdict on each amount.
 * Context: anywhere but a signal handler. */
#ifndef INP_DIFF_COMPARISON_H
#define INP_DIFF_COMPARISON_H

#include "analysis/ranking.h"
#include "matching/matching.h"
#include "profile/ending.h"

/* A basis is what each side's amounts are divided by. */
typedef enum inp_basis {
    INP_PER_ANY, /* No basis was asked for. */
    INP_PER_RUN,
    INP_PER_SECOND,
    INP_PER_TOTAL,
    INP_BASIS_COUNT
} inp_basis;

/* These are the bases' names in `--per` and in JSON. */
extern const char *const inp_basis_names[INP_BASIS_COUNT];

/* A process that works for more than this share of its time has none to spare. */
#define INP_BUSY_SHARE 0.8

/* These are the sides' names in JSON, and wherever they have no others. */
extern const char *const inp_side_keys[INP_SIDES];

/* This says why a comparison has its basis. */
typedef enum inp_basis_reason {
    INP_REASON_NONE,      /* It is unknown. The rows are per second, or else shares. */
    INP_REASON_ASKED,     /* The user chose it. */
    INP_REASON_ENDINGS,   /* How the sides ended implies it. */
    INP_REASON_AGREEMENT, /* Most functions are unchanged on it. */
    INP_REASON_WAITING,   /* Both sides waited for as long, whatever their work took. */
    INP_REASON_CLOCK,     /* Both sides kept one pace for a whole number of seconds. */
    INP_REASON_STEPS,     /* Both sides took the same steps, at different speeds. */
    INP_REASON_BUSY,      /* Both sides worked without a pause until they stopped. */
    INP_REASON_EITHER,    /* The other basis has the same verdicts. */
    INP_REASON_SHARES,    /* Most functions kept their shares, but the whole is unknown. */
    INP_REASON_ONLY       /* No other basis is possible. */
} inp_basis_reason;

/* A side is one of the two profiles, with what the comparison has learnt of it. */
typedef struct inp_diff_side {
    const inprof_profile *profile;
    const char *name;
    inprof_profile *trimmed; /* Unless this is NULL, it owns `profile`, which lacks the start-up. */
    int64_t start_up;        /* This many microseconds were left out as the start-up. */
    inp_runs runs;
    int64_t from;   /* Its samples begin at this many microseconds since the Unix epoch. */
    int64_t to;     /* Its samples end at this time. */
    double seconds; /* It was sampled for this long. This is 0 if its amounts have no rate. */
    double extent;  /* Its amounts are divided by this on the current basis. */
    double weight;  /* One of its samples usually stands for this amount. */
    /* This counts the unbroken runs of samples in one function, or is 0 if unknown. */
    size_t steps;
} inp_diff_side;

/* A change is one amount on both sides, with its verdict on the current basis. */
typedef struct inp_change {
    inp_cost costs[INP_SIDES];
    double burst;    /* This much comes at once, to judge by its variation. It is 0 if unknown. */
    bool is_wait;    /* Next to none of the amount was spent running. */
    bool is_excused; /* Per second, it is a warm-up, or a wait that gave its time to other work. */

    double rates[INP_SIDES]; /* These are the amounts, each divided by its side's extent. */
    double growth;           /* This is 1 for a doubling, and infinite for what is new. */
    bool exceeds_noise; /* It is more than noise, though it may only have moved with the rest. */
    bool is_real;       /* It is a change of its own, beyond both noise and drift. */
    /* If the basis is in doubt, this is the sign of a real change per run, or 0. */
    int sign_per_run;
} inp_change;

/* A row is one function, on both sides. */
typedef struct inp_diff_row {
    const inprof_profile *profile; /* This is the later profile that has the function. */
    uint32_t function;
    uint32_t number; /* This is its row in the matching. */
    bool is_unsure;  /* Its partner is uncertain, so it has no verdict. */
    inp_change self_change, total_change;
    int64_t first[INP_SIDES]; /* Its first sample is this many microseconds into each side. */
    int64_t last[INP_SIDES]; /* Its last sample ends this far into each side. It is 0 if unknown. */
    /* This has a bit for each 64th of a side in which it has a sample. */
    uint64_t presence[INP_SIDES];
} inp_diff_row;

/* A group is a tag's value that both sides have. */
typedef struct inp_diff_group {
    uint32_t key, value; /* These are strings of the later side. */
    inp_change change;
} inp_diff_group;

/* These are the chances of a false alarm that each kind of amount is allowed, for each unit of its
 * sum over both sides. */
typedef struct inp_chances {
    double self, total, group, whole;
} inp_chances;

/* This is a comparison. Set each side's `profile` and `name`, and `basis` if one is asked for. Zero
 * the rest. */
typedef struct inp_diff {
    inp_diff_side sides[INP_SIDES];
    inp_basis basis;
    inp_basis_reason basis_reason;
    inp_sample_type type; /* The amounts are of this sample type. */
    inp_matching matching;
    inp_chances chances;
    inp_change whole;
    inp_buffer rows; /* These are inp_diff_rows, with the greatest change in self first. */
    /* If the basis is unknown, this may be the comparison without the start-up. */
    struct inp_diff *rest;
    inp_buffer groups; /* These are inp_diff_groups, with the greatest change first. */

    double drift;     /* Most functions moved together by this factor, or it is 1. */
    bool is_zero_sum; /* The whole cannot change, so one function's gain is the others' loss. */
    bool is_relative; /* Most functions agree on that loss, so growth is relative to `drift`. */
    bool has_rival;   /* It may as well be the other functions that changed, the other way. */
} inp_diff;

/* Returns whether the verdict on the whole depends on a basis that is not known. */
static inline bool inp_diff_is_in_doubt(const inp_diff *diff) {
    return diff->basis_reason == INP_REASON_NONE || diff->basis_reason == INP_REASON_SHARES;
}

/* Returns the basis that suits a load: per second, or shares if there are no durations. */
static inline inp_basis inp_diff_rate_basis(const inp_diff *diff) {
    return diff->sides[INP_BEFORE].seconds > 0 ? INP_PER_SECOND : INP_PER_TOTAL;
}

/* Returns the absolute difference between the rates. */
static inline double inp_change_size(const inp_change *change) {
    double size = change->rates[INP_AFTER] - change->rates[INP_BEFORE];
    return size < 0 ? -size : size;
}

/* This loops over a comparison's functions. */
#define INP_EACH_DIFF_ROW(diff, row)                                                               \
    for (inp_diff_row * (row) = INP_ITEMS((diff)->rows, inp_diff_row);                             \
         (char *)(row) < (diff)->rows.data + (diff)->rows.size; (row)++)

/* This loops over a comparison's groups. */
#define INP_EACH_DIFF_GROUP(diff, group)                                                           \
    for (inp_diff_group * (group) = INP_ITEMS((diff)->groups, inp_diff_group);                     \
         (group) && (char *)(group) < (diff)->groups.data + (diff)->groups.size; (group)++)

#endif
