#include "report/text/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SECOND INT64_C(1000000000)

enum { MOST_SECONDS = 10000 };

inp_formatted inp_format_count(uint64_t count) {
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    inp_formatted formatted = {0};
    for (int from = 0, to = 0; from < size; from++) {
        if (from > 0 && (size - from) % 3 == 0) formatted.text[to++] = ',';
        formatted.text[to++] = digits[from];
    }
    return formatted;
}

inp_formatted inp_format_time(uint64_t nanoseconds) {
    inp_formatted formatted;
    uint64_t tenths = (nanoseconds + 50000) / 100000;         /* of a millisecond */
    uint64_t hundredths = (nanoseconds + 5000000) / 10000000; /* of a second */
    if (tenths < 10000)
        snprintf(formatted.text, sizeof formatted.text, "%" PRIu64 ".%" PRIu64 " ms", tenths / 10,
                 tenths % 10);
    else
        snprintf(formatted.text, sizeof formatted.text, "%" PRIu64 ".%02" PRIu64 " s",
                 hundredths / 100, hundredths % 100);
    return formatted;
}

inp_formatted inp_format_share(uint64_t part, uint64_t whole) {
    inp_formatted formatted;
    unsigned tenths = whole ? (unsigned)((double)part / (double)whole * 1000 + 0.5) : 0;
    snprintf(formatted.text, sizeof formatted.text, "%u.%u%%", tenths / 10, tenths % 10);
    return formatted;
}

static inp_formatted format_bytes(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    inp_formatted formatted;
    size_t unit = 0;
    double size = (double)bytes / 1024;
    for (; size >= 999.95; unit++)
        size /= 1024;
    unsigned tenths = (unsigned)(size * 10 + 0.5);
    if (bytes < 1000)
        snprintf(formatted.text, sizeof formatted.text, "%" PRIu64 " B", bytes);
    else
        snprintf(formatted.text, sizeof formatted.text, "%u.%u %s", tenths / 10, tenths % 10,
                 units[unit]);
    return formatted;
}

static inp_formatted hours_of(int64_t nanoseconds) {
    inp_formatted formatted;
    int64_t tenths = (nanoseconds / SECOND + 180) / 360;
    snprintf(formatted.text, sizeof formatted.text, "%" PRId64 ".%" PRId64 " h", tenths / 10,
             tenths % 10);
    return formatted;
}

inp_formatted inp_format_amount(inp_sample_type type, int64_t amount) {
    const char *unit = inp_type_infos[type].unit;
    /* The waits of many threads soon come to more seconds than fit in a column. */
    if (inp_type_infos[type].shows_hours && amount >= MOST_SECONDS * SECOND)
        return hours_of(amount);
    if (strcmp(unit, "nanoseconds") == 0) return inp_format_time((uint64_t)amount);
    return strcmp(unit, "bytes") == 0 ? format_bytes((uint64_t)amount)
                                      : inp_format_count((uint64_t)amount);
}
