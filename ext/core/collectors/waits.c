#include "collectors/waits.h"

static int64_t start_of(const inp_wait *wait) {
    return wait->end - (int64_t)(wait->length / INP_MICROSECOND);
}

void inp_wait_end(inp_wait *wait, inp_encoder *encoder) {
    if (!inp_wait_is_open(wait)) return;
    if (wait->is_announced) inp_chunk_withdraw_wait(encoder->writer, wait->site.thread);
    inp_extra_amounts extra = {wait->length / INP_MICROSECOND, .state = (uint8_t)wait->site.state};
    inp_encode_extra(encoder, start_of(wait), wait->site, 0, (inp_amount){wait->polls, 0}, &extra);
    /* If the block cannot be written, only what no earlier one covers is lost. */
    encoder->content.extras.by_state[extra.state] -=
        extra.amount - wait->unwritten / INP_MICROSECOND;
    encoder->content.samples.count -= wait->polls - wait->unwritten_polls;
    *wait = (inp_wait){0};
}

void inp_wait_extend(inp_wait *wait, const inp_wait *more, inp_encoder *encoder) {
    inp_chunk_site site = more->site;
    if (memcmp(&wait->site, &site, sizeof site) != 0) inp_wait_end(wait, encoder);
    wait->site = site;
    wait->end = more->end;
    wait->length += more->length;
    wait->unwritten += more->length;
    wait->polls += more->polls;
    wait->unwritten_polls += more->polls;
}

bool inp_wait_announce(inp_wait *wait, inp_encoder *encoder) {
    if (!inp_wait_is_open(wait)) return false;
    inp_chunk_touch(encoder->writer);
    encoder->content.extras.by_state[wait->site.state] += wait->unwritten / INP_MICROSECOND;
    encoder->content.samples.count += wait->unwritten_polls;
    wait->unwritten = wait->unwritten_polls = 0;
    if (wait->is_announced) return false;
    inp_chunk_open_wait(encoder->writer, start_of(wait), wait->site);
    return wait->is_announced = true;
}
