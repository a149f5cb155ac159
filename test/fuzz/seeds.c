/* Writes small, sound inputs into a directory for each target, beneath the working directory. */
#include "capture/name_log_writer.h"
#include "live/layout.h"
#include "support/foreign.h"
#include "support/mode_recordings.h"

enum { PART = 4096 };

static void write_recordings(void) {
    inp_buffer bytes = {0}, marks = {0};
    rec_write_shop("recording/shop");
    rec_write_wall("recording/wall");
    rec_write_alloc("recording/alloc", INP_ALLOC_TYPES);
    rec_random(1, 3, &bytes, &marks);
    rec_move_to_file("recording/random", &bytes);
    inp_buffer_free(&marks);
}

static void convert(const char *from, const char *through, const char *to) {
    inprof_profile *profile = rec_load(from);
    assert_true(inprof_profile_save(profile, through, NULL));
    inprof_profile_free(profile);
    inp_buffer bytes = rec_read_file(through);
    rec_move_to_file(to, &bytes);
}

static void write_folded(void) {
    const inprof_text text =
        REC_BYTES("\xef\xbb\xbf# note\r\nmain (app.py:1);walk (app.py:2) 3\n"
                  "<main> - a.rb:1;caf\xe9 [c function] - (unknown)\t1.5e1\n 2");
    inp_buffer bytes = {0};
    rec_write_file("folded/plain", text);
    rec_write_file("folded/wide", REC_BYTES("a\0;\0\x3d\xd8\x00\xde \0001\0\r\0\n\0"));
    foreign_gzip(text, &bytes);
    foreign_gzip(text, &bytes);
    rec_move_to_file("folded/gzipped", &bytes);
}

static void write_live(void) {
    static union {
        inp_live_header header;
        char bytes[PART * (2 + INP_SHARED_RINGS)];
    } live;
    inp_process_info process = rec_process("0123456789abcdef", 42);
    inp_buffer packed = {0};
    inp_pack_process(&process, &packed);
    live.header = (inp_live_header){.version = INP_LIVE_VERSION,
                                    .process_size = (uint32_t)packed.size,
                                    .names_offset = PART,
                                    .names_capacity = PART,
                                    .rings_offset = 2 * (uint64_t)PART,
                                    .ring_capacity = PART,
                                    .loose_gaps[INP_CAUSE_RING] = {3, 30000},
                                    .names = {.head = PART, .floor = PART}};
    memcpy(live.header.magic, INP_LIVE_MAGIC, sizeof live.header.magic);
    memcpy(live.bytes + sizeof live.header, packed.data, packed.size);
    inp_buffer_free(&packed);
    inp_name_log names = inp_live_names(&live.header);
    inp_ring ring = inp_live_ring(&live.header, 0);
    inprof_name work = inp_name_log_add(&names, REC_BYTES("work"), REC_BYTES("app.py"), 1);
    inprof_name tags = inp_name_log_add(&names, REC_BYTES("\5\0\5\0route/cart"), REC_BYTES(""), 0);
    const inp_frame frames[] = {{inp_name_ref_of(work), 2}, {inp_name_ref_of(work), 3}};
    for (uint8_t i = 0; i < 3; i++) {
        const inp_record record = {.time = REC_START + i,
                                   .cpu = 10000,
                                   .thread_serial = i,
                                   .tags = inp_name_ref_of(tags),
                                   .depth = i,
                                   .repeats = i};
        assert_true(inp_ring_put(&ring, &record, frames));
    }
    rec_write_file("live/small",
                   (inprof_text){live.bytes, 2 * (size_t)PART + inp_ring_used(&ring)});
}

int main(void) {
    write_recordings();
    write_folded();
    write_live();
    foreign_write_message("pprof/foreign", foreign_pprof);
    foreign_write_message("pprof/heap",
                          "1{1:1 2:2} 2{1:1 2:9} 4{1:1 3:7} 6'' 6'alloc_space' 6'kb'");
    convert("recording/shop", "seed.pb.gz", "pprof/shop");
    convert("pprof/foreign", "seed.inprof", "recording/import");
    convert("recording/wall", "seed.pb.gz", "pprof/wall");
    convert("recording/alloc", "seed.pb.gz", "pprof/alloc");
    convert("pprof/wall", "seed.inprof", "recording/wall_import");
    return 0;
}
