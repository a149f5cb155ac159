#include "base/secrets.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"

enum { SHORTEST = 4 };

typedef struct known {
    const struct known *next;
    size_t size;
    char text[];
} known;

static const known *_Atomic newest;

void inp_secrets_add(inprof_text secret) {
    if (secret.size < SHORTEST) return;
    for (const known *one = newest; one; one = one->next)
        if (inp_text_equal((inprof_text){one->text, one->size}, secret)) return;
    known *added = malloc(sizeof *added + secret.size);
    if (!added) return;
    *added = (known){newest, secret.size};
    memcpy(added->text, secret.data, secret.size);
    newest = added;
}

/* One secret may hold another, so the longest match at each place is the one that counts. */
static size_t longest_at(const char *text, size_t size) {
    size_t longest = 0;
    for (const known *one = newest; one && size >= SHORTEST; one = one->next) {
        size_t common = one->size < size ? one->size : size;
        if (common > longest && memcmp(text, one->text, common) == 0) longest = common;
    }
    return longest;
}

void inp_secrets_mask(char *text, size_t size) {
    for (size_t at = 0, end = 0; at < size; at++) {
        size_t match = longest_at(text + at, size - at);
        if (at + match > end) end = at + match;
        if (at < end && text[at]) text[at] = '*';
    }
}
