#include "recorder/native_frames.h"

#include "native/unwinder.h"

/* Slots are numbered as they are made, and the newest is first in their list. */
static inp_copy_ring *ring_numbered(inp_native_frames *self, uint32_t number) {
    size_t known = INP_COUNT(self->rings, inp_copy_ring *);
    const inp_slot *slot = self->slots->all;
    if (number > known && inp_buffer_extend(&self->rings, (slot->thread.copies->number - known) *
                                                              sizeof(inp_copy_ring *)))
        for (; slot && slot->thread.copies->number > known; slot = slot->next)
            INP_ITEMS(self->rings, inp_copy_ring *)
    [slot->thread.copies->number - 1] = slot->thread.copies;
    return number <= INP_COUNT(self->rings, inp_copy_ring *)
               ? INP_ITEMS(self->rings, inp_copy_ring *)[number - 1]
               : NULL;
}

static void weave(void *context, inp_frame ticket, const inp_frame *frames, size_t count,
                  inp_buffer *out) {
    inp_copy_ring *ring =
        ticket.function == INP_NO_COPY ? NULL : ring_numbered(context, ticket.function);
    inp_unwinder_merge(ring, ticket.line, frames, count, out);
}

inp_stack_merger inp_native_frames_merger(inp_native_frames *frames) {
    return (inp_stack_merger){weave, inp_unwinder_write_place, frames};
}

void inp_native_frames_free(inp_native_frames *frames) {
    inp_buffer_free(&frames->rings);
    inp_unwinder_shrink();
}

/* A fifth of a second of ordinary stacks. Only the part that is needed is ever touched. */
size_t inp_native_ring_capacity(uint32_t rate) {
    enum { ORDINARY_STACK = 16 << 10, MOST = 16 << 20 };
    size_t capacity = 4 * (size_t)INP_MOST_COPIED_BYTES;
    while (capacity < (size_t)rate / 5 * ORDINARY_STACK && capacity < MOST)
        capacity *= 2;
    return capacity;
}
