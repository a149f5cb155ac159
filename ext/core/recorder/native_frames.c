#include "recorder/native_frames.h"

#include "native/unwinder.h"

/* Slots are numbered as they are made, and the newest is first in their list. */
static inp_copy_ring *ring_numbered(inp_native_frames *self, uint32_t number) {
    size_t known = INP_COUNT(self->rings, inp_copy_ring *);
    const inp_slot *slot = self->slots->all;
    size_t added = number > known ? slot->thread.copies->number - known : 0;
    if (added && !inp_buffer_extend(&self->rings, added * sizeof(inp_copy_ring *))) return NULL;
    inp_copy_ring **rings = INP_ITEMS(self->rings, inp_copy_ring *);
    for (; added && slot && slot->thread.copies->number > known; slot = slot->next)
        rings[slot->thread.copies->number - 1] = slot->thread.copies;
    return number <= known + added ? rings[number - 1] : NULL;
}

static void merge(void *context, inp_frame copy, const inp_frame *frames, size_t count,
                  inp_buffer *out) {
    inp_copy_ring *ring =
        copy.function == INP_NO_COPY ? NULL : ring_numbered(context, copy.function);
    inp_unwinder_merge(ring, copy.line, frames, count, out);
}

inp_stack_merger inp_native_frames_merger(inp_native_frames *frames) {
    return (inp_stack_merger){merge, inp_unwinder_write_location, frames};
}

void inp_native_frames_free(inp_native_frames *frames) {
    inp_buffer_free(&frames->rings);
    inp_unwinder_shrink();
}

/* It holds a fifth of a second of ordinary stacks. Only the part that is needed is ever touched. */
size_t inp_native_ring_capacity(uint32_t rate) {
    enum { ORDINARY_STACK = 16 << 10, MOST = 16 << 20 };
    size_t capacity = 4 * (size_t)INP_MOST_COPIED_BYTES;
    while (capacity < (size_t)rate / 5 * ORDINARY_STACK && capacity < MOST)
        capacity *= 2;
    return capacity;
}
