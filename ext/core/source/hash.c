#include "source/hash.h"

#include <zlib.h>

#include "base/text.h"
#include "source/credentials.h"

/* Nobody guesses a longer file or line. */
enum { MOST_GUESSED_LINES = 200, MOST_GUESSED_LINE_SIZE = 512 };

static bool is_short(inprof_text content) {
    for (int count = 0; content.size && count < MOST_GUESSED_LINES; count++)
        inp_take_line(&content);
    return content.size == 0;
}

/* Returns what lies from the line's first quote up to its last. It is empty if there is none. */
static inprof_text quoted_text(inprof_text line) {
    size_t begin = 0, end = line.size;
    while (begin < end && !inp_is_one_of(line.data[begin], "\"'"))
        begin++;
    while (end > begin && !inp_is_one_of(line.data[end - 1], "\"'"))
        end--;
    return (inprof_text){line.data + begin, end - begin};
}

static bool may_have_password(inprof_text line) {
    return inp_mentions_credential(line) || (inp_has_part(line, "://") && inp_has_part(line, "@"));
}

static uLong extend(uLong hash, const char *begin, const char *end) {
    return crc32_z(hash, (const Bytef *)begin, (size_t)(end - begin));
}

uint32_t inp_source_hash(inprof_text content, bool is_private) {
    content = inp_without_byte_order_mark(content);
    bool may_be_guessed = is_short(content);
    uLong hash = 0;
    while (content.size) {
        inprof_text line = inp_take_line(&content), quoted = {0};
        const char *rest = line.data;
        if (may_be_guessed && line.size <= MOST_GUESSED_LINE_SIZE) quoted = quoted_text(line);
        if (quoted.size && (is_private || may_have_password(line))) {
            hash = extend(hash, line.data, quoted.data);
            rest = quoted.data + quoted.size;
        }
        hash = crc32_z(extend(hash, rest, line.data + line.size), (const Bytef *)"\n", 1);
    }
    return (uint32_t)hash;
}
