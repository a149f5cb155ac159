#include "base/timestamp.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MILLION = 1000000 };

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool skip(const char **at, const char *choices) {
    bool found = **at && strchr(choices, **at);
    *at += found;
    return found;
}

static bool take_number(const char **at, int digits, int most, int *number) {
    for (*number = 0; digits > 0; digits--, ++*at) {
        if (!is_digit(**at)) return false;
        *number = *number * 10 + (**at - '0');
    }
    return *number <= most;
}

/* The basic form has no separators, and the extended form has. */
static bool take_next(const char **at, const char *separator, int most, int *number) {
    skip(at, separator);
    return take_number(at, 2, most, number);
}

static bool take_date(const char **at, struct tm *date) {
    if (!take_number(at, 4, 9999, &date->tm_year) || !take_next(at, "-", 12, &date->tm_mon) ||
        !take_next(at, "-", 31, &date->tm_mday))
        return false;
    date->tm_year -= 1900;
    date->tm_mon--;
    struct tm normal = *date;
    timegm(&normal);
    return normal.tm_mon == date->tm_mon && normal.tm_mday == date->tm_mday;
}

static bool take_fraction(const char **at, int *microseconds) {
    if (!skip(at, ".,")) return true;
    if (!is_digit(**at)) return false;
    for (int unit = MILLION / 10; is_digit(**at); unit /= 10, ++*at)
        *microseconds += unit * (**at - '0');
    return true;
}

static bool take_time(const char **at, struct tm *time, int *fraction) {
    if (!take_number(at, 2, 23, &time->tm_hour) || !take_next(at, ":", 59, &time->tm_min))
        return false;
    if (**at != ':' && !is_digit(**at)) return true;
    return take_next(at, ":", 60, &time->tm_sec) && take_fraction(at, fraction);
}

static bool take_zone(const char **at, int *seconds) {
    int sign = **at == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (!skip(at, "Zz") && (!skip(at, "+-") || !take_number(at, 2, 23, &hours) ||
                            (**at && !take_next(at, ":", 59, &minutes))))
        return false;
    *seconds = sign * (hours * 3600 + minutes * 60);
    return true;
}

static bool parse_unix_time(const char *text, int64_t *microseconds) {
    int high, low, fraction = 0;
    if (!take_number(&text, 5, 99999, &high) || !take_number(&text, 5, 99999, &low) ||
        !take_fraction(&text, &fraction) || *text)
        return false;
    *microseconds = (high * INT64_C(100000) + low) * MILLION + fraction;
    return true;
}

bool inp_timestamp_parse(const char *text, int64_t *microseconds) {
    if (parse_unix_time(text, microseconds)) return true;
    struct tm fields = {.tm_isdst = -1};
    int fraction = 0, zone = 0;
    if (!take_date(&text, &fields)) return false;
    if (*text && (!skip(&text, "Tt ") || !take_time(&text, &fields, &fraction))) return false;
    bool has_zone = *text != '\0';
    if (has_zone && (!take_zone(&text, &zone) || *text)) return false;
    int64_t seconds = has_zone ? timegm(&fields) - zone : mktime(&fields);
    *microseconds = seconds * MILLION + fraction;
    return true;
}

/* Years are counted from March, so that a leap day is the last of its year. The calendar repeats
 * every 400 years, and 1970 began 719,468 days after such a cycle did. */
inp_utc_time inp_utc_time_of(int64_t seconds) {
    enum { DAY = 86400, DAYS_IN_CYCLE = 146097 };
    if (seconds < 0) seconds = 0;
    int64_t days = seconds / DAY + 719468;
    int in_day = (int)(seconds % DAY), in_cycle = (int)(days % DAYS_IN_CYCLE);
    int year = (in_cycle - in_cycle / 1460 + in_cycle / 36524 - in_cycle / 146096) / 365;
    int in_year = in_cycle - (365 * year + year / 4 - year / 100);
    int since_march = (5 * in_year + 2) / 153;
    return (inp_utc_time){.year = (int)(days / DAYS_IN_CYCLE * 400) + year + (since_march >= 10),
                          .month = (since_march + 2) % 12 + 1,
                          .day = in_year - (153 * since_march + 2) / 5 + 1,
                          .hour = in_day / 3600,
                          .minute = in_day / 60 % 60,
                          .second = in_day % 60};
}

inp_timestamp inp_timestamp_of(int64_t microseconds) {
    inp_timestamp stamp;
    inp_utc_time utc = inp_utc_time_of(microseconds / MILLION);
    snprintf(stamp.text, sizeof stamp.text, "%d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.year,
             utc.month, utc.day, utc.hour, utc.minute, utc.second,
             (int)(microseconds % MILLION / 1000));
    return stamp;
}
