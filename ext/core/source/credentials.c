#include "source/credentials.h"

#include <strings.h>

#include "base/text.h"

/* Names that mix letters and digits, as `float64` does, are seldom this long. */
enum { SHORTEST_KEY = 12 };

static bool contains_in_any_case(inprof_text word, const char *keyword) {
    for (size_t at = 0, size = strlen(keyword); at + size <= word.size; at++)
        if (strncasecmp(word.data + at, keyword, size) == 0) return true;
    return false;
}

static bool names_credential(inprof_text word) {
    static const char *const keywords[] = {"passw", "passphrase", "pwd",    "secret",
                                           "token", "_key",       "apikey", "authoriz",
                                           "login", "credential", "dsn",    "salt"};
    for (size_t i = 0; i < INP_LENGTH(keywords); i++)
        if (contains_in_any_case(word, keywords[i])) return true;
    return contains_in_any_case(word, "auth") && !contains_in_any_case(word, "author");
}

bool inp_mentions_credential(inprof_text text) {
    for (inprof_text word; (word = inp_take_word(&text)).size;)
        if (names_credential(word)) return true;
    return false;
}

static bool sets_credential(inprof_text text) {
    for (inprof_text word; (word = inp_take_word(&text)).size;) {
        size_t at = 0;
        while (at < text.size && inp_is_one_of(text.data[at], " \"'\\"))
            at++;
        if (at < text.size && inp_is_one_of(text.data[at], "=:") && names_credential(word))
            return true;
    }
    return false;
}

static bool has_random_key(inprof_text text) {
    size_t letters = 0, digits = 0;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (byte >= '0' && byte <= '9')
            digits++;
        else if ((byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'))
            letters++;
        else
            letters = digits = 0;
        if (letters && digits && letters + digits >= SHORTEST_KEY) return true;
    }
    return false;
}

bool inp_holds_credential(inprof_text text) {
    return (inp_has_part(text, "://") && inp_has_part(text, "@")) || has_random_key(text) ||
           sets_credential(text);
}
