#include "push/clock.h"

#include "os/capture/system.h"

static uint64_t read_monotonic(void *context) {
    (void)context;
    return inp_monotonic_time();
}

static int64_t read_wall(void *context) {
    (void)context;
    return inp_wall_time();
}

inp_push_clock inp_push_system_clock(inp_push_pause *pause, void *context) {
    return (inp_push_clock){read_monotonic, read_wall, pause, context};
}
