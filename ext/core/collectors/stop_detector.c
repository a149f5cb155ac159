#include "collectors/stop_detector.h"

#include "os/blocked.h"
#include "os/capture/clock.h"

/* A shorter stop passes for a late poll. */
#define SHORTEST_STOP (40 * INP_MILLISECOND)

/* The caller's own time is read this often, so that little of it is from before a stop. */
#define READING_INTERVAL (50 * INP_MILLISECOND)

uint64_t inp_stop_detect(inp_stop_detector *self, uint64_t due, uint64_t now) {
    /* What came before the last reading has been judged, and its explanation is used up. */
    if (due < self->read_at) due = self->read_at;
    uint64_t overdue = now > due ? now - due : 0;
    if (overdue < SHORTEST_STOP && now < self->read_at + READING_INTERVAL) return 0;
    uint64_t busy = inp_thread_cpu(0) + inp_thread_queued_time(0);
    /* A new drain thread counts from 0 again. */
    uint64_t explained = busy >= self->busy ? busy - self->busy : busy;
    *self = (inp_stop_detector){busy, now};
    return overdue >= explained + SHORTEST_STOP ? overdue - explained : 0;
}
