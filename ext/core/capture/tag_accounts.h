/* Holds the samples of each set of tags to the CPU time that a thread really spends under it.
 *
 * On a crowded core a thread tends to get its turn at a tick, so the next tick misses a short
 * request and finds a long one. No signal can be had between ticks without perf, but the thread
 * can read its clock where its tags change. tags/spans.c credits that time here, and later
 * samples with the same tags pay what is owed.
 * Context: the thread itself, in the signal handler or while it is marked as busy. */
#ifndef INP_CAPTURE_TAG_LEDGER_H
#define INP_CAPTURE_TAG_LEDGER_H

#include <stdatomic.h>

#include "inprof/runtime.h"

#define INP_TAG_ACCOUNTS 256
#define INP_TAG_COUNTS 256
#define INP_KEY_OF_NO_TAGS 1

/* Threads share it without a lock. A race can misplace a few milliseconds of debt, and no more. */
typedef struct inp_tag_account {
    _Atomic uint32_t key;      /* It is 0 while the account is free. */
    _Atomic uint32_t last_use; /* The account that has rested longest makes room for a new one. */
    _Atomic int64_t owed;      /* It is nanoseconds. */
} inp_tag_account;

/* It tells a tag that comes again, such as a route, from one that does not, such as an id. */
typedef struct inp_tag_count {
    _Atomic uint32_t hash; /* It is that of the tag's key and value. */
    _Atomic int32_t spans;
} inp_tag_count;

/* These are the process's, since one thread may serve too few requests to be sampled in each. */
typedef struct inp_tag_accounts {
    inp_tag_account all[INP_TAG_ACCOUNTS];
    inp_tag_count counts[INP_TAG_COUNTS];
    _Atomic uint32_t uses;
} inp_tag_accounts;

/* A span is the time between two changes of a thread's tags. Times are nanoseconds. */
typedef struct inp_tag_ledger {
    inp_tag_account untagged; /* Threads without tags have nothing in common. */
    atomic_bool is_on;        /* Spans are being timed. */
    atomic_bool is_mixed;     /* The span under way has time that was booked by other means. */
    uint64_t weighed;         /* Weights beyond this total are those of the span under way. */

    /* These are tags/spans.c's own. */
    uint32_t serial;     /* The rest is about the thread that has this one. */
    uint64_t next_point; /* The span that passes this time on the CPU clock is credited next. */
    struct {
        uint64_t clock, counted, waits;
    } reviewed;           /* The thread's totals were these when `is_on` was last decided. */
    uint32_t reviews_off; /* So many are left out, since ticks have been missing the thread. */
} inp_tag_ledger;

/* It is odd while spans are timed. Each sample adds 2, so that its span is closed in the ledger. */
extern _Atomic uint64_t inp_span_epoch;

/* Notes that a span had these tags, which may be NULL. */
void inp_tag_ledger_count(inp_tag_accounts *accounts, const inprof_tags *tags);

/* No later sample could pay a debt to one request's id. So a set's key is made of its frequent tags
 * alone, if it has any. No key is 0. `tags` may be NULL. */
uint32_t inp_tag_ledger_key(inp_tag_accounts *accounts, const inprof_tags *tags);

/* Opens the account if there is none. */
inp_tag_account *inp_tag_ledger_account(inp_tag_ledger *ledger, inp_tag_accounts *accounts,
                                        uint32_t key);

/* Returns what a sample with that account's tags is to weigh in place of `weight`. */
uint64_t inp_tag_ledger_pay(inp_tag_ledger *ledger, inp_tag_account *account, uint64_t weight);

#endif
