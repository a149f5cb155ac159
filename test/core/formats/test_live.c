/* The reader of live files, on whole, cut and damaged ones. */
#include <fcntl.h>
#include <unistd.h>

#include "capture/name_log_writer.h"
#include "live/encoder.h"
#include "live/reader.h"
#include "profile/model.h"
#include "support/sampling.h"
#include "support/seeded.h"

enum { PART = 4096, SAMPLES = 60 };

static union {
    inp_live_header header;
    char bytes[PART * (2 + INP_SHARED_RINGS)];
} live;

/* Both the names and the ring wrap round. */
static int write_live_file(void) {
    inp_buffer process = {0};
    inp_pack_process(&(inp_process_info){.id = inp_text_of("0123456789abcdef"),
                                         .mode = inp_text_of("cpu"),
                                         .timer = inp_text_of("thread"),
                                         .rate = 100},
                     &process);
    memset(&live, 0, sizeof live);
    live.header = (inp_live_header){.version = INP_LIVE_VERSION,
                                    .process_size = (uint32_t)process.size,
                                    .names_offset = PART,
                                    .names_capacity = PART,
                                    .rings_offset = 2 * PART,
                                    .ring_capacity = PART,
                                    .checkpoints[0].tails[0] = PART - 8,
                                    .loose_gaps[INP_CAUSE_RING] = {3, 30000},
                                    .names = {.head = 2 * PART - 32, .floor = 2 * PART - 32},
                                    .rings[0] = {PART - 8, PART - 8}};
    memcpy(live.header.magic, INP_LIVE_MAGIC, sizeof live.header.magic);
    memcpy(live.bytes + sizeof live.header, process.data, process.size);
    inp_buffer_free(&process);

    inp_name_log names = inp_live_names(&live.header);
    inp_ring ring = inp_live_ring(&live.header, 0);
    const inprof_text none = {0}, tags = {"\1\0\1\0kv", 6};
    for (int64_t i = 0; i < SAMPLES; i++) {
        inp_frame frame = {
            inp_name_ref_of(inp_name_log_add(&names, inp_text_of("work"), inp_text_of("a.c"), 1)),
            2};
        inp_record record = {.time = 1000 + i,
                             .cpu = 10000,
                             .thread_serial = 1,
                             .tags = inp_name_ref_of(inp_name_log_add(&names, tags, none, 0)),
                             .depth = 1};
        assert_true(inp_ring_put(&ring, &record, &frame));
    }
    int fd = open("a.live", O_RDWR | O_CREAT, 0600);
    assert_int_equal(write(fd, live.bytes, sizeof live), sizeof live);
    return fd;
}

static void a_whole_file_gives_its_samples_and_losses(void **state) {
    (void)state;
    close(write_live_file());
    inprof_profile *profile = load_recording("a.live");
    assert_int_equal(total_in(profile, "work").count, SAMPLES);
    assert_int_equal(figure(profile, "ring"), 3);
    FOR_EACH_SAMPLE(sample, profile) {
        if (has_leaf(sample, "work")) assert_true(inp_text_is(tag_of(sample, "k"), "v"));
    }
}

/* In version 1, an extra without a state had an allocation's bytes and objects. */
static void version_1_gives_its_allocations(void **state) {
    (void)state;
    int fd = write_live_file();
    inp_buffer process = {0};
    inp_pack_process(&(inp_process_info){.id = inp_text_of("0123456789abcdef"),
                                         .mode = inp_text_of("alloc"),
                                         .types = INP_ALLOC_TYPES},
                     &process);
    live.header.version = 1;
    live.header.process_size = (uint32_t)process.size;
    memcpy(live.bytes + sizeof live.header, process.data, process.size);
    inp_buffer_free(&process);
    live.header.rings[0].head = live.header.rings[0].tail;
    inp_ring ring = inp_live_ring(&live.header, 0);
    const inp_frame extra[] = {{4096, 0}, {7, 0}};
    const inp_record record = {.time = 1000, .thread_serial = 1, .depth = 2, .loss = INP_HAS_EXTRA};
    assert_true(inp_ring_put(&ring, &record, extra));
    assert_int_equal(pwrite(fd, live.bytes, sizeof live, 0), sizeof live);
    close(fd);
    const inprof_profile *profile = load_recording("a.live");
    assert_int_equal(profile->total.of[INP_TYPE_ALLOC_SPACE], 4096);
    assert_int_equal(profile->total.of[INP_TYPE_ALLOC_OBJECTS], 7);
    assert_int_equal(figure(profile, "samples"), 1);
    assert_int_equal(figure(profile, "ring"), 3);
}

static void a_cut_file_is_refused(void **state) {
    (void)state;
    int fd = write_live_file();
    for (off_t size = sizeof live - 1; size >= 0; size -= size < PART ? 1 : 61) {
        inp_live_rest rest;
        inprof_error error;
        assert_int_equal(ftruncate(fd, size), 0);
        assert_false(inp_live_read(fd, &rest, &error));
        assert_int_equal(error.kind, INPROF_BAD_FILE);
    }
    close(fd);
}

/* The sanitizers are the judges here. */
static void damage_is_refused_or_read_safely(void **state) {
    (void)state;
    const uint64_t extremes[] = {0,         1, PART, UINT32_MAX, INT64_MAX, (uint64_t)INT64_MIN,
                                 UINT64_MAX};
    int fd = write_live_file();
    uint64_t seed = 4;
    size_t read = 0, refused = 0;
    for (uint32_t at = 0; at < 3 * PART; at += 4) {
        for (int turn = 0; turn < (at < sizeof live.header ? 4 : 1); turn++) {
            uint64_t word = extremes[seeded_below(&seed, INP_LENGTH(extremes))];
            size_t size = (size_t)1 << seeded_below(&seed, 4);
            assert_int_equal(pwrite(fd, &word, size, at), size);
            inprof_profile *profile = inprof_load(&(const char *){"a.live"}, 1, NULL);
            if (profile) total_in(profile, NULL);
            *(profile ? &read : &refused) += 1;
            inprof_profile_free(profile);
            assert_int_equal(pwrite(fd, live.bytes + at, size, at), size);
        }
    }
    close(fd);
    assert_true(read > 0 && refused > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SAMPLING_TEST(a_whole_file_gives_its_samples_and_losses),
        SAMPLING_TEST(version_1_gives_its_allocations),
        SAMPLING_TEST(a_cut_file_is_refused),
        SAMPLING_TEST(damage_is_refused_or_read_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
