#include "push_world.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "format/pprof_fields.h"
#include "format/protobuf.h"
#include "push/orders.h"

#define ID "00000000000000a1"
#define HOUR_MICROSECONDS INT64_C(3600000000)

static const inp_destination destination = {.server = "http://127.0.0.1", .service = "shop"};

static uint64_t read_monotonic(void *context) {
    return ((push_world *)context)->now;
}

static int64_t read_wall(void *context) {
    return REC_START + (int64_t)(read_monotonic(context) / INP_MICROSECOND);
}

/* Each is in the middle of its second. */
static uint64_t time_of_sample(size_t second) {
    return second * INP_SECOND + INP_SECOND / 2;
}

static void record_until(push_world *world, uint64_t end) {
    inp_buffer blocks = {0};
    for (; time_of_sample(world->seconds) < end; world->seconds++) {
        inp_chunk_writer *writer = world->writer;
        int64_t time = REC_START + (int64_t)(time_of_sample(world->seconds) / INP_MICROSECOND);
        uint32_t thread = inp_chunk_thread(writer, 1, 42, inp_text_of("main"));
        inp_chunk_sample(writer, time, thread, rec_stack(writer, "main;work"), 0, 10000);
        assert_true(inp_chunk_end_block(writer, time, &blocks));
    }
    assert_true(world->seconds <= WORLD_SECONDS);
    if (blocks.size) assert_int_equal(write(world->segment, blocks.data, blocks.size), blocks.size);
    inp_buffer_free(&blocks);
}

static void pass_time(void *context, uint64_t timeout) {
    push_world *world = context;
    world->now += timeout;
    if (!world->sender.deadline && world->now >= world->exit_time) {
        world->now = world->exit_time;
        inp_sender_hurry(&world->sender, world->sender.timing.finish);
    }
    record_until(world, world->now < world->exit_time ? world->now : world->exit_time);
}

/* Where the allocator does not tell, as under a sanitizer, the profile's size stands in. */
static void measure_memory(push_world *world) {
    size_t size = inprof_profile_size(world->follower.symbols.profile);
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    struct mallinfo2 heap = mallinfo2();
    size += heap.uordblks + heap.hblkhd;
#endif
    if (size > world->most_memory) world->most_memory = size;
    if (world->now < 60 * INP_SECOND) world->early_memory = world->most_memory;
}

static inprof_text field_of(inprof_text message, uint64_t tag) {
    inp_field field = {0};
    while (field.tag != tag)
        assert_true(inp_take_field(&message, &field));
    return field.bytes;
}

static void read_request(inprof_text body, world_request *request) {
    enum { GZIP_WINDOW = MAX_WBITS + 16, REQUEST_SERIES = 1, SERIES_SAMPLE = 2, RAW_PROFILE = 1 };
    char plain[4096];
    z_stream stream = {.next_in = (const Bytef *)body.data,
                       .avail_in = (uInt)body.size,
                       .next_out = (Bytef *)plain,
                       .avail_out = sizeof plain};
    assert_int_equal(inflateInit2(&stream, GZIP_WINDOW), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    inprof_text series = field_of((inprof_text){plain, stream.total_out}, REQUEST_SERIES);
    inflateEnd(&stream);
    inprof_text profile = field_of(field_of(series, SERIES_SAMPLE), RAW_PROFILE);
    inprof_text values = field_of(field_of(profile, PROFILE_SAMPLE), SAMPLE_VALUES);
    uint64_t numbers[PROFILE_TIME + 1], count;
    assert_true(inp_read_numbers(profile, numbers, INP_LENGTH(numbers)));
    assert_true(inp_take_varint(&values, &count));
    request->start = (int64_t)(numbers[PROFILE_TIME] / INP_MICROSECOND);
    request->first = (size_t)(request->start - REC_START) / 1000000;
    request->count = count;
    assert_true(request->first + request->count <= WORLD_SECONDS);
}

static long choose_answer(push_world *world, const world_request *request) {
    if (world->now >= world->outage_start && world->now < world->outage_end) return world->answer;
    return read_wall(world) - request->start < HOUR_MICROSECONDS ? 200 : 400;
}

/* False if the sender's time ran out first. */
static bool wait_for_answer(push_world *world, uint64_t time, const inp_post_hooks *hooks) {
    for (uint64_t end = world->now + time; world->now < end;) {
        if (hooks->is_out_of_time(hooks->context)) return false;
        uint64_t look = 100 * INP_MILLISECOND;
        pass_time(world, end - world->now < look ? end - world->now : look);
    }
    return true;
}

/* A server that hangs has stored the window, which is the worst case for sending it again. */
static void serve(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks) {
    push_world *world = context;
    assert_int_equal(count, 1);
    if (world->request_count >= WORLD_MOST_REQUESTS) {
        fail_msg("the sender makes requests without end");
        return;
    }
    measure_memory(world);
    world_request *request = &world->requests[world->request_count++];
    request->time = request->end = world->now;
    read_request(posts->body, request);
    long answer = request->answer = choose_answer(world, request);
    *posts = (inp_post){.body = posts->body, .failure = answer < 0};
    if (answer == WORLD_REFUSES) return;
    assert_true(hooks->before_body(hooks->context));
    posts->went_out = true;
    for (size_t i = 0; i < request->count && (answer == 200 || answer == WORLD_HANGS); i++)
        world->arrivals[request->first + i]++;
    uint64_t time = answer == WORLD_HANGS ? world->sender.timing.answer : world->delay;
    if (wait_for_answer(world, time, hooks) && answer > 0) posts->status = answer;
    if (posts->status > 200) posts->retry_after = world->retry_after;
    request->end = world->now;
}

static void open_pusher(push_world *world) {
    inprof_error error;
    world->sender = (inp_sender){{read_monotonic, read_wall, pass_time, world},
                                 inp_push_timing_read(INP_TIME_TO_FINISH),
                                 {.post = serve, .context = world},
                                 .is_patient = true};
    world->follower = (inp_follower){&world->sender, .census = {.directory = "."}};
    assert_true(inp_sender_open(&world->sender, &destination, &error));
    assert_true(inp_ledger_add_directory(&world->sender.ledger, ".", &destination, &error));
}

static void close_pusher(push_world *world) {
    inp_follower_free(&world->follower);
    inp_sender_close(&world->sender);
}

push_world *world_begin(void) {
    static push_world world;
    memset(&world, 0, sizeof world);
    char directory[] = "world-XXXXXX";
    assert_true(mkdtemp(directory) && chdir(directory) == 0);
    world.writer = rec_writer(rec_process(ID, 42));
    world.segment = open("42-" ID ".0.inprof", O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_true(world.segment >= 0);
    open_pusher(&world);
    return &world;
}

void world_end(push_world *world) {
    close_pusher(world);
    inp_chunk_writer_free(world->writer);
    close(world->segment);
    assert_int_equal(chdir(".."), 0);
}

void world_run(push_world *world, uint64_t exit_time) {
    inp_sender *sender = &world->sender;
    world->exit_time = exit_time;
    for (uint64_t next = world->now; !sender->deadline;) {
        next += sender->timing.window;
        if (next < world->now) next = world->now;
        inp_sender_wait(sender, next);
        if (!sender->deadline) assert_true(inp_follower_catch_up(&world->follower));
    }
    assert_true(inp_follower_catch_up(&world->follower));
}

void world_restart_pusher(push_world *world) {
    close_pusher(world);
    open_pusher(world);
}
