#include "capture/tag_ledger.h"

#include "capture/tag_set.h"

/* A sample pays this part of what is owed, so that no one stack gets much of it. */
enum { REPAYMENT = 2 };

/* A key can have its account in so many places. */
enum { PLACES = 8 };

_Atomic uint64_t inp_span_epoch;

uint32_t inp_tag_ledger_key(const inprof_tags *tags) {
    if (!tags || tags->size == 0) return INP_KEY_OF_NO_TAGS;
    uint64_t hash = tags->size;
    for (size_t at = 0; at < tags->size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, tags->bytes + at,
               tags->size - at < sizeof word ? tags->size - at : sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (uint32_t)(hash >> 32) | 2;
}

inp_tag_account *inp_tag_ledger_account(inp_tag_ledger *ledger, inp_tag_accounts *accounts,
                                        uint32_t key) {
    if (key == INP_KEY_OF_NO_TAGS) return &ledger->untagged;
    uint32_t now = ++accounts->uses;
    inp_tag_account *first =
        &accounts->all[(size_t)(key >> 8) % (INP_TAG_ACCOUNTS / PLACES) * PLACES];
    inp_tag_account *account = first, *oldest = first;
    for (; account < first + PLACES && account->key != key; account++)
        if (now - account->last_use > now - oldest->last_use) oldest = account;
    if (account == first + PLACES) {
        account = oldest;
        account->key = key;
        account->owed = 0;
    }
    account->last_use = now;
    return account;
}

/* What is owed comes from spans that have ended, so it has nothing to do with this stack. */
uint64_t inp_tag_ledger_pay(inp_tag_ledger *ledger, inp_tag_account *account, uint64_t weight) {
    int64_t payment = account->owed / REPAYMENT, least = (int64_t)(weight / 8) - (int64_t)weight;
    if (payment < least) payment = least;
    account->owed -= payment;
    ledger->weighed += (uint64_t)payment;
    return weight + (uint64_t)payment;
}
