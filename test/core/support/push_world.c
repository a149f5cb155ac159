#include "push_world.h"

#include <fcntl.h>
#include <glob.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include <zlib.h>

#include "formats/pprof/fields.h"
#include "formats/pprof/protobuf.h"
#include "push/pyroscope/pyroscope.h"
#include "push/pyroscope/request.h"
#include "push/send/replay.h"
#include "uploader/config.h"

#define CPU_ID "00000000000000a1"
#define MEMORY_ID "00000000000000a2"
#define HOUR_MICROSECONDS INT64_C(3600000000)

/* A sample's function is named for its second, modulo this. */
enum { NAMES = 32 };

typedef struct kept_file {
    char name[64];
    inp_buffer bytes;
} kept_file;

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

static void record(push_world *world, size_t kind) {
    inp_chunk_writer *writer = world->users[kind];
    int64_t time = REC_START + (int64_t)(time_of_sample(world->seconds) / INP_MICROSECOND);
    char names[32];
    snprintf(names, sizeof names, "main;#%zu", world->seconds % NAMES);
    inp_chunk_site site = {inp_chunk_thread(writer, 1, 42, inp_text_of("main")),
                           .stack = rec_stack(writer, names)};
    if (kind == WORLD_CPU)
        inp_chunk_sample(writer, time, site.thread, site.stack, 0, 10000);
    else
        inp_chunk_amounts(writer, time, site, &(inp_values){.of[INP_TYPE_ALLOC_OBJECTS] = 1});
    inp_buffer block = {0};
    assert_true(inp_chunk_end_block(writer, time, &block));
    assert_int_equal(write(world->segments[kind], block.data, block.size), block.size);
    inp_buffer_free(&block);
}

static void record_until(push_world *world, uint64_t end) {
    for (; time_of_sample(world->seconds) < end; world->seconds++)
        for (size_t kind = 0; kind < WORLD_KINDS && world->users[kind]; kind++)
            record(world, kind);
    assert_true(world->seconds + NAMES <= WORLD_SECONDS);
}

static glob_t pushers_files(void) {
    glob_t files = {0};
    glob(".*.pushed", 0, NULL, &files);
    glob(".*.unsent", GLOB_APPEND, NULL, &files);
    return files;
}

static void count_lost(push_world *world) {
    world->counted_lost += world->sender.incomplete;
    for (inp_push_outcome outcome = INP_PUSH_UNCERTAIN; outcome < INP_PUSH_OUTCOME_COUNT; outcome++)
        world->counted_lost +=
            world->sender.counters.windows[outcome] - world->sender.pending.windows[outcome];
}

/* The pusher runs to its end, but the server does not hear of it, and its files are put back. */
static void kill_pusher(push_world *world) {
    glob_t files = pushers_files();
    for (size_t i = 0; i < files.gl_pathc; i++) {
        kept_file file = {.bytes = rec_read_file(files.gl_pathv[i])};
        snprintf(file.name, sizeof file.name, "%s", files.gl_pathv[i]);
        assert_true(inp_buffer_append(&world->remains, &file, sizeof file));
    }
    globfree(&files);
    count_lost(world);
    world->is_killed = true;
    world->sender.deadline = 1;
}

static void put_back_remains(push_world *world) {
    glob_t files = pushers_files();
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    kept_file *kept = INP_ITEMS(world->remains, kept_file);
    for (size_t i = 0; i < INP_COUNT(world->remains, kept_file); i++)
        rec_move_to_file(kept[i].name, &kept[i].bytes);
    inp_buffer_free(&world->remains);
}

static void pass_time(void *context, uint64_t timeout) {
    push_world *world = context;
    uint64_t before = world->now;
    world->now += timeout;
    if (!world->sender.deadline && world->now >= world->exit_time) {
        world->now = world->exit_time > before ? world->exit_time : before;
        inp_sender_set_deadline(&world->sender, world->sender.timing.finish);
    }
    record_until(world, world->now < world->exit_time ? world->now : world->exit_time);
    if (world->kill_time && world->now >= world->kill_time && !world->is_killed) kill_pusher(world);
}

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
/* glibc counts the free blocks in a thread's cache as in use. A full cache always counts the same.
 */
static void fill_malloc_cache(void) {
    enum { BLOCKS_PER_SIZE = 7, SMALLEST = 24, LARGEST = 1032, STEP = 16 };
    for (size_t size = SMALLEST; size <= LARGEST; size += STEP) {
        void *volatile blocks[BLOCKS_PER_SIZE];
        for (size_t i = 0; i < BLOCKS_PER_SIZE; i++)
            blocks[i] = malloc(size);
        for (size_t i = 0; i < BLOCKS_PER_SIZE; i++)
            free(blocks[i]);
    }
}
#endif

/* Where the allocator does not tell, as under a sanitizer, the profile's size stands in. */
static void measure_memory(push_world *world) {
    const inprof_profile *profile = world->follower.symbols.profile;
    size_t size = profile ? inprof_profile_size(profile) : 0;
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    if (mallinfo2().uordblks) fill_malloc_cache();
    struct mallinfo2 heap = mallinfo2();
    size += heap.uordblks + heap.hblkhd;
#endif
    if (size > world->most_memory) world->most_memory = size;
    if (world->now < 60 * INP_SECOND) world->early_memory = world->most_memory;
}

/* The functions name the seconds whose samples a request has. */
static void read_request(inprof_text body, world_request *request) {
    inp_buffer labels = {0}, pprof = {0};
    assert_true(inp_pyroscope_request_unpack(body, &labels, &pprof));
    inprof_text profile = inp_buffer_text(&pprof);
    uint64_t numbers[PROFILE_TIME + 1];
    assert_true(inp_read_numbers(profile, numbers, INP_LENGTH(numbers)));
    request->start = (int64_t)(numbers[PROFILE_TIME] / INP_MICROSECOND);
    request->kind = memmem(labels.data, labels.size, "memory", 6) ? WORLD_MEMORY : WORLD_CPU;
    request->checksum = (uint32_t)crc32(0, (const Bytef *)body.data, (uInt)body.size);
    size_t earliest = (size_t)(request->start - REC_START) / 1000000, samples = 0;
    earliest -= earliest < 8 ? earliest : 8; /* a part of a split request has a later time */
    for (inp_field field; inp_take_field(&profile, &field);) {
        samples += field.tag == PROFILE_SAMPLE;
        if (field.tag != PROFILE_STRING || !field.bytes.size || *field.bytes.data != '#') continue;
        size_t name = 0;
        for (size_t i = 1; i < field.bytes.size; i++)
            name = 10 * name + (size_t)(field.bytes.data[i] - '0');
        request->seconds |= UINT64_C(1) << (name + NAMES - earliest % NAMES) % NAMES;
        request->count++;
    }
    assert_int_equal(samples, request->count);
    assert_true(request->count > 0);
    for (request->first = earliest; !(request->seconds & 1); request->first++)
        request->seconds >>= 1;
    inp_buffer_free(&labels);
    inp_buffer_free(&pprof);
}

static void excuse(push_world *world, const world_request *request) {
    for (size_t i = 0; i < NAMES; i++)
        world->is_excused[request->kind][request->first + i] |= request->seconds >> i & 1;
}

static long choose_answer(push_world *world, const world_request *request) {
    if (world->most_samples && request->count > world->most_samples) return 413;
    if (world->now >= world->outage_start && world->now < world->outage_end) return world->answer;
    for (size_t i = 0; i < NAMES; i++) {
        long answer = world->poison[request->kind][request->first + i];
        if (!answer || !(request->seconds >> i & 1)) continue;
        excuse(world, request);
        return answer;
    }
    return read_wall(world) - request->start < HOUR_MICROSECONDS ? 200 : 400;
}

/* Behind a 504 and a hang the server has stored the request, which is the worst case for sending it
 * again. It merges only the very same request. */
static void store(push_world *world, const world_request *request) {
    if (request->answer != 200 && request->answer != 504 && request->answer != WORLD_HANGS) return;
    for (const world_request *earlier = world->requests; earlier < request; earlier++)
        if (earlier->answer == 504 && earlier->checksum == request->checksum) return;
    for (size_t i = 0; i < NAMES; i++)
        world->arrivals[request->kind][request->first + i] += (request->seconds >> i & 1) != 0;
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

static void serve(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks) {
    push_world *world = context;
    if (world->request_count + count > WORLD_MOST_REQUESTS) {
        fail_msg("the sender makes requests without end");
        return;
    }
    measure_memory(world);
    world_request *requests = &world->requests[world->request_count];
    uint64_t time = 0;
    for (size_t i = 0; i < count; i++) {
        world_request *request = &world->requests[world->request_count++];
        *request = (world_request){.time = world->now};
        read_request(posts[i].body, request);
        long answer = request->answer = choose_answer(world, request);
        posts[i] = (inp_post){.body = posts[i].body, .failure = answer < 0};
        if (answer == WORLD_REFUSES) continue;
        posts[i].has_begun = posts[i].was_sent_whole = true;
        assert_true(hooks->before_body(hooks->context));
        store(world, request);
        time = answer == WORLD_HANGS ? world->sender.timing.answer : world->delay;
    }
    bool is_answered = wait_for_answer(world, time, hooks) && !world->is_killed;
    for (size_t i = 0; i < count; i++) {
        if (is_answered && requests[i].answer > 0) posts[i].status = requests[i].answer;
        if (posts[i].status > 200) posts[i].retry_after = world->retry_after;
        if (posts[i].was_sent_whole && !posts[i].status) excuse(world, &requests[i]);
        requests[i].end = world->now;
    }
}

static void open_pusher(push_world *world, bool is_continuous) {
    inprof_error error;
    world->sender = (inp_sender){{read_monotonic, read_wall, pass_time, world},
                                 inp_push_timing_read(INP_TIME_TO_FINISH),
                                 {.post = serve, .context = world},
                                 &inp_pyroscope_exporter,
                                 .is_continuous = is_continuous};
    world->follower = (inp_follower){&world->sender, .directory_scan = {.directory = "."}};
    assert_true(inp_sender_open(&world->sender, &destination, &error));
    assert_true(inp_sender_add_checkpoint(&world->sender, ".", &destination, &error));
}

static void close_pusher(push_world *world) {
    if (!world->is_killed) count_lost(world);
    inp_follower_free(&world->follower);
    inp_sender_close(&world->sender);
    if (!world->is_killed) return;
    put_back_remains(world);
    world->kill_time = 0;
    world->is_killed = false;
}

static void add_process(push_world *world, size_t kind, inp_process_info process,
                        const char *file) {
    world->users[kind] = rec_writer(process);
    world->segments[kind] = open(file, O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_true(world->segments[kind] >= 0);
}

void world_add_memory(push_world *world) {
    inp_process_info process = rec_process(MEMORY_ID, 43);
    process.mode = inp_text_of("alloc");
    process.types = INP_OBJECT_TYPES;
    add_process(world, WORLD_MEMORY, process, "43-" MEMORY_ID ".0.inprof");
}

/* Each process is pushed by a command of its own, since their types differ. */
void world_replay(push_world *world, uint64_t exit_time) {
    const char *const files[] = {"42-" CPU_ID ".0.inprof", "43-" MEMORY_ID ".0.inprof"};
    world->exit_time = exit_time;
    for (size_t kind = 0; kind < WORLD_KINDS && world->users[kind]; kind++) {
        close_pusher(world);
        open_pusher(world, false);
        inprof_profile *profile = rec_load(files[kind]);
        inprof_error error;
        assert_true(inp_replay(profile, &world->sender, &(inp_replay_omissions){0}, &error));
        inprof_profile_free(profile);
    }
}

push_world *world_begin(void) {
    static push_world world;
    memset(&world, 0, sizeof world);
    char directory[] = "world-XXXXXX";
    assert_true(mkdtemp(directory) && chdir(directory) == 0);
    add_process(&world, WORLD_CPU, rec_process(CPU_ID, 42), "42-" CPU_ID ".0.inprof");
    open_pusher(&world, true);
    return &world;
}

void world_end(push_world *world) {
    close_pusher(world);
    for (size_t kind = 0; kind < WORLD_KINDS && world->users[kind]; kind++) {
        inp_chunk_writer_free(world->users[kind]);
        close(world->segments[kind]);
    }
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
    open_pusher(world, true);
}
