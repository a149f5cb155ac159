#include "push/timing.h"

#include <stdlib.h>

enum { LEAST_MILLISECONDS = 10, MOST_MILLISECONDS = 600000 };

static uint64_t read_time(const char *variable, uint64_t usual) {
    const char *text = secure_getenv(variable);
    if (!text) return usual;
    char *end;
    uint64_t milliseconds = strtoull(text, &end, 10);
    bool is_valid =
        !*end && milliseconds >= LEAST_MILLISECONDS && milliseconds <= MOST_MILLISECONDS;
    return is_valid ? milliseconds * INP_MILLISECOND : usual;
}

inp_push_timing inp_push_timing_read(uint64_t finish) {
    return (inp_push_timing){.window = read_time("_INPROF_PUSH_WINDOW_MS", INP_USUAL_WINDOW),
                             .answer = read_time("_INPROF_PUSH_ANSWER_MS", 10 * INP_SECOND),
                             .finish = read_time("_INPROF_PUSH_FINISH_MS", finish)};
}
