/* Corrects the samples of each set of tags towards the CPU time that a thread really spends under
 * it.
 *
 * On a crowded core a thread tends to get its turn at a tick, so the next tick misses a short
 * request and finds a long one. No signal can be had between ticks without perf, but the thread
 * can read its clock where its tags change. tags/spans.c credits that time here, and later
 * samples with the same tags make up the deficit.
 * Context: the thread itself, in the signal handler or while it is marked as busy. */
#ifndef INP_CAPTURE_TAG_ACCOUNTS_H
#define INP_CAPTURE_TAG_ACCOUNTS_H

#include <stdatomic.h>

#include "inprof/runtime.h"

/* This is the number of tag sets that can have an account at a time. */
#define INP_TAG_ACCOUNTS 256

/* This is the number of single tags that can be counted at a time. */
#define INP_TAG_COUNTS 256

/* This is the key of the empty set. */
#define INP_KEY_OF_NO_TAGS 1

/* This is the account of one set of tags. Threads share it without a lock, so a race can misplace a
 * few milliseconds, but no more. */
typedef struct inp_tag_account {
    _Atomic uint32_t key;      /* It is 0 while the account is free. */
    _Atomic uint32_t last_use; /* The account that has rested longest makes room for a new one. */
    _Atomic int64_t deficit;   /* The set's samples weigh this many nanoseconds too little. */
} inp_tag_account;

/* This counts the spans that had one tag. It tells a tag that comes again, such as a route, from
 * one that does not, such as an id. */
typedef struct inp_tag_count {
    _Atomic uint32_t hash; /* It is that of the tag's key and value. */
    _Atomic int32_t spans;
} inp_tag_count;

/* These are the accounts of the whole process, since one thread may serve too few requests to be
 * sampled in each. */
typedef struct inp_tag_accounts {
    inp_tag_account all[INP_TAG_ACCOUNTS];
    inp_tag_count counts[INP_TAG_COUNTS];
    _Atomic uint32_t uses; /* This is the clock by which `last_use` goes. */
} inp_tag_accounts;

/* This is one thread's timing of spans. A span is the time between two changes of the thread's
 * tags. Times are nanoseconds. */
typedef struct inp_span_timing {
    inp_tag_account untagged; /* Threads without tags have nothing in common. */
    atomic_bool is_on;        /* Spans are being timed. */
    atomic_bool is_mixed;     /* The span under way has time that was counted by other means. */
    uint64_t weighed;         /* Weights beyond this total are those of the span under way. */

    /* These are tags/spans.c's own. */
    uint32_t serial;     /* The rest is about the thread that has this one. */
    uint64_t next_point; /* The span that passes this time on the CPU clock is credited next. */
    struct {
        uint64_t clock, counted, waits;
    } reviewed;           /* The thread's totals were these when `is_on` was last decided. */
    uint32_t reviews_off; /* This many reviews are skipped, since ticks have missed the thread. */
} inp_span_timing;

/* This is odd while spans are timed. Each sample adds 2, so that the end of its span is accounted
 * for. */
extern _Atomic uint64_t inp_span_epoch;

/* Notes that a span had these tags, which may be NULL. */
void inp_tag_accounts_count(inp_tag_accounts *accounts, const inprof_tags *tags);

/* Returns the key of a set's account, which is never 0. `tags` may be NULL. No later sample could
 * make up the deficit of one request's id, so the key is made of the set's frequent tags alone, if
 * it has any. */
uint32_t inp_tag_accounts_key(inp_tag_accounts *accounts, const inprof_tags *tags);

/* Returns the account with that key, and opens it if there is none. */
inp_tag_account *inp_tag_accounts_find(inp_span_timing *spans, inp_tag_accounts *accounts,
                                       uint32_t key);

/* Returns what a sample with that account's tags is to weigh in place of `weight`. */
uint64_t inp_tag_account_correct(inp_span_timing *spans, inp_tag_account *account, uint64_t weight);

#endif
