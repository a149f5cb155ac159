#include "recording/clock_steps.h"

#include <stdlib.h>

/* This is over 10,000 years in microseconds, and a few such times add up without overflow. */
#define FARTHEST (INT64_C(1) << 59)

/* Two processes never measure quite the same boot time, in microseconds. */
enum { LEAST_STEP = 2000 };

typedef struct sighting {
    int64_t uptime, boot_time;
} sighting;

bool inp_clock_step_in(const msgpack_object *body, int64_t *step) {
    const msgpack_object *value =
        body->type == MSGPACK_OBJECT_MAP ? inp_unpack_field(body, "clock_step") : NULL;
    return value && inp_unpack_integer(value, -FARTHEST, FARTHEST, step);
}

static bool has_boot_time(const inp_provenance *process) {
    return process->tree && process->boot_time && process->boot_time <= FARTHEST;
}

void inp_clock_steps_note(inp_clock_steps *steps, const inp_provenance *process, int64_t time,
                          int64_t step) {
    if (!steps || steps->is_second_reading || !has_boot_time(process)) return;
    const uint64_t key[] = {process->tree, process->pid_space};
    sighting seen = {time - process->boot_time, process->boot_time + step};
    bool is_new;
    uint32_t index = inp_table_intern(&steps->trees, key, sizeof key, &is_new);
    if (index != INP_NO_INDEX && is_new) inp_buffer_append(&steps->clocks, &seen, sizeof seen);
    if (index >= INP_COUNT(steps->clocks, sighting)) return;
    sighting *last = INP_ITEMS(steps->clocks, sighting) + index;
    steps->has_any |= llabs(seen.boot_time - last->boot_time) >= LEAST_STEP;
    if (seen.uptime > last->uptime) *last = seen;
}

int64_t inp_clock_steps_shift(const inp_clock_steps *steps, const inp_provenance *process,
                              int64_t own) {
    if (!steps || !steps->is_second_reading || !has_boot_time(process)) return own;
    const uint64_t key[] = {process->tree, process->pid_space};
    uint32_t index = inp_table_find(&steps->trees, key, sizeof key);
    if (index >= INP_COUNT(steps->clocks, sighting)) return own;
    int64_t shift = INP_ITEMS(steps->clocks, sighting)[index].boot_time - process->boot_time;
    return llabs(shift) < LEAST_STEP ? own : shift;
}

void inp_clock_steps_free(inp_clock_steps *steps) {
    inp_table_free(&steps->trees);
    inp_buffer_free(&steps->clocks);
}
