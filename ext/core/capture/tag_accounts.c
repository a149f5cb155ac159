#include "capture/tag_accounts.h"

#include "live/capture/tag_set.h"

/* A sample makes up one part in this many of the deficit, so that no one stack gets much of it. */
enum { CORRECTION_PARTS = 2 };

/* A key can have its account, and a tag its count, in this many places. */
enum { PLACES = 8 };

/* A tag is frequent from this count on. */
enum { FREQUENT = 16 };

/* Counts stop here, so that a tag which has gone is soon forgotten. */
enum { MOST_COUNTED = 64 };

_Atomic uint64_t inp_span_epoch;

/* Takes the first tag off `*rest`, and returns its hash. That is 0 if none is left. */
static uint32_t next_hash(inprof_text *rest) {
    const char *bytes = rest->data;
    inprof_tag tag;
    if (!inp_tag_next(rest, &tag)) return 0;
    uint64_t hash = 0;
    for (size_t at = 0, size = (size_t)(rest->data - bytes); at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)(hash >> 32) | 1;
}

static inp_tag_count *counts_for(inp_tag_accounts *accounts, uint32_t hash) {
    return &accounts->counts[(size_t)(hash >> 24) % (INP_TAG_COUNTS / PLACES) * PLACES];
}

static bool is_frequent(inp_tag_accounts *accounts, uint32_t hash) {
    inp_tag_count *counts = counts_for(accounts, hash);
    for (size_t i = 0; i < PLACES; i++)
        if (counts[i].hash == hash) return counts[i].spans >= FREQUENT;
    return false;
}

/* It is Misra and Gries's count: a tag that finds no room takes one from each that has some. */
static void count_tag(inp_tag_accounts *accounts, uint32_t hash) {
    inp_tag_count *counts = counts_for(accounts, hash), *own = NULL;
    for (size_t i = 0; i < PLACES; i++)
        if (counts[i].hash == hash || (!own && counts[i].spans <= 0)) own = &counts[i];
    if (own) {
        own->hash = hash;
        if (own->spans < MOST_COUNTED) own->spans++;
        return;
    }
    for (size_t i = 0; i < PLACES; i++)
        counts[i].spans--;
}

static inprof_text bytes_of(const inprof_tags *tags) {
    return tags ? (inprof_text){tags->bytes, tags->size} : (inprof_text){0};
}

void inp_tag_accounts_count(inp_tag_accounts *accounts, const inprof_tags *tags) {
    inprof_text rest = bytes_of(tags);
    for (uint32_t hash; (hash = next_hash(&rest));)
        count_tag(accounts, hash);
}

uint32_t inp_tag_accounts_key(inp_tag_accounts *accounts, const inprof_tags *tags) {
    inprof_text rest = bytes_of(tags);
    if (rest.size == 0) return INP_KEY_OF_NO_TAGS;
    uint32_t all = 0, frequent = 0;
    for (uint32_t hash; (hash = next_hash(&rest));) {
        all += hash;
        if (is_frequent(accounts, hash)) frequent += hash;
    }
    return (frequent ? frequent : all) | 2;
}

inp_tag_account *inp_tag_accounts_find(inp_span_timing *spans, inp_tag_accounts *accounts,
                                       uint32_t key) {
    if (key == INP_KEY_OF_NO_TAGS) return &spans->untagged;
    uint32_t now = ++accounts->uses;
    inp_tag_account *first =
        &accounts->all[(size_t)(key >> 8) % (INP_TAG_ACCOUNTS / PLACES) * PLACES];
    inp_tag_account *account = first, *oldest = first;
    for (; account < first + PLACES && account->key != key; account++)
        if (now - account->last_use > now - oldest->last_use) oldest = account;
    if (account == first + PLACES) {
        account = oldest;
        account->key = key;
        account->deficit = 0;
    }
    account->last_use = now;
    return account;
}

/* The deficit comes from spans that have ended, so it has nothing to do with this stack. */
uint64_t inp_tag_account_correct(inp_span_timing *spans, inp_tag_account *account,
                                 uint64_t weight) {
    int64_t correction = account->deficit / CORRECTION_PARTS,
            least = (int64_t)(weight / 8) - (int64_t)weight;
    if (correction < least) correction = least;
    account->deficit -= correction;
    spans->weighed += (uint64_t)correction;
    return weight + (uint64_t)correction;
}
