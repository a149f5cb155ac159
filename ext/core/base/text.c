#include "base/text.h"

inprof_text inp_text_trimmed(const char *start, const char *end) {
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    return (inprof_text){start, (size_t)(end - start)};
}

uint64_t inp_text_fingerprint(uint64_t hash, inprof_text text) {
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

int inp_compare_names(const char *a, const char *b) {
    static const char digits[] = "0123456789";
    size_t same = 0;
    while (a[same] && a[same] == b[same])
        same++;
    /* If the names first differ within a number, the one with more digits left is the larger. */
    size_t left_in_a = strspn(a + same, digits), left_in_b = strspn(b + same, digits);
    bool is_in_number = (left_in_a && left_in_b) || (same && strchr(digits, a[same - 1]));
    if (is_in_number && left_in_a != left_in_b) return left_in_a < left_in_b ? -1 : 1;
    return (unsigned char)a[same] - (unsigned char)b[same];
}

bool inp_text_starts_with(inprof_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

bool inp_text_ends_with(inprof_text text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && memcmp(text.data + text.size - size, suffix, size) == 0;
}

/* Returns the size of the character at `at`, or 0 if it is malformed, overlong or a surrogate. */
static size_t character_size(const unsigned char *at, size_t left) {
    unsigned char lead = at[0];
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (size > left) return 0;
    unsigned char low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned char high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < low || at[1] > high) return 0;
    for (size_t i = 2; i < size; i++)
        if ((at[i] & 0xc0) != 0x80) return 0;
    return size;
}

uint32_t inp_text_next(inprof_text text, size_t *at) {
    const unsigned char *bytes = (const unsigned char *)text.data + *at;
    size_t size = character_size(bytes, text.size - *at);
    *at += size ? size : 1;
    if (size < 2) return size ? bytes[0] : 0xfffd;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (bytes[i] & 0x3f);
    return code;
}

bool inp_text_is_valid(inprof_text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (inp_text_is_ascii(text)) return true;
    for (size_t at = 0, size; at < text.size; at += size) {
        size = character_size(bytes + at, text.size - at);
        if (size == 0) return false;
    }
    return true;
}

size_t inp_text_repair(inprof_text text, char *out, size_t capacity, bool *cut) {
    static const unsigned char replacement[] = {0xef, 0xbf, 0xbd};
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t at = 0, written = 0;
    while (at < text.size) {
        if (bytes[at] < 0x80 && written < capacity) {
            out[written++] = (char)bytes[at++];
            continue;
        }
        size_t size = character_size(bytes + at, text.size - at);
        size_t needed = size ? size : sizeof replacement;
        if (needed > capacity - written) break;
        memcpy(out + written, size ? bytes + at : replacement, needed);
        written += needed;
        at += size ? size : 1;
    }
    if (cut) *cut = at < text.size;
    return written;
}

bool inp_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void inp_text_mask_controls(char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t begin = at;
        if (inp_is_control(inp_text_next((inprof_text){text, size}, &at)))
            memset(text + begin, '?', at - begin);
    }
}

bool inp_parse_count(const char *text, uint32_t *count) {
    uint64_t number = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9' && number <= UINT32_MAX; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    *count = (uint32_t)number;
    return at > text && !*at && number <= UINT32_MAX;
}

bool inp_parse_duration(const char *text, uint64_t *nanoseconds) {
    static const struct {
        const char *name;
        double size;
    } units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 6e10}, {"h", 3.6e12}, {"d", 8.64e13}};
    double number = 0, scale = 1;
    bool has_point = false, has_digit = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !has_point); text++) {
        has_point |= *text == '.';
        if (*text == '.') continue;
        has_digit = true;
        number = number * 10 + (*text - '0');
        scale *= has_point ? 10 : 1;
    }
    for (size_t i = 0; has_digit && i < sizeof units / sizeof *units; i++) {
        double exact = number * units[i].size / scale;
        if (strcmp(text, units[i].name) != 0 || !(exact < 1e18)) continue;
        *nanoseconds = (uint64_t)exact;
        return true;
    }
    return false;
}
