#include "mode_recordings.h"

inp_process_info rec_mode_process(inp_type_set types) {
    inp_process_info process = rec_process("modes", 42);
    bool is_wall = types == INP_WALL_TYPES;
    process.types = types;
    process.mode = inp_text_of(is_wall ? "wall" : "alloc");
    if (is_wall) return process;
    process.timer = inp_text_of("none");
    process.rate = 0;
    process.caveat = inp_text_of("free lists hide some objects");
    return process;
}

static inp_chunk_site site_of(inp_chunk_writer *writer, uint32_t thread, const char *names,
                              const char *route, inp_state state) {
    uint32_t stack = rec_stack(writer, names);
    return (inp_chunk_site){thread, stack, route ? rec_tag(writer, "route", route) : 0, state};
}

static void finish(inp_chunk_writer *writer, const char *path) {
    inp_buffer bytes = {0};
    rec_finish(writer, &bytes);
    rec_move_to_file(path, &bytes);
}

static void add_wall_rows(inp_chunk_writer *out) {
    uint32_t first = inp_chunk_thread(out, 1, 42, inp_text_of("main"));
    uint32_t second = inp_chunk_thread(out, 2, 43, inp_text_of("worker"));
    for (int64_t i = 0; i < 10; i++) {
        inp_chunk_amounts(out, rec_time(i * 20),
                          site_of(out, first, "main;cart", "/cart", INP_STATE_RUNNING),
                          &(inp_values){{1, 15 * REC_MS, 20 * REC_MS}});
        inp_chunk_amounts(out, rec_time(205 + i * 10),
                          site_of(out, second, "search", "/search", INP_STATE_RUNNING),
                          &(inp_values){{1, 10 * REC_MS, 10 * REC_MS}});
    }
    inp_chunk_amounts(out, rec_time(200),
                      site_of(out, first, "main;cart;query", "/cart", INP_STATE_WAITING),
                      &(inp_values){{50, 0, 500 * REC_MS}});
    inp_chunk_amounts(out, rec_time(1), site_of(out, second, "search", "/search", INP_STATE_LOCK),
                      &(inp_values){{20, 0, 200 * REC_MS}});
    inp_chunk_amounts(out, rec_time(101),
                      site_of(out, first, "feed;fetch", "/feed", INP_STATE_AWAIT),
                      &(inp_values){.of[INP_TYPE_AWAIT] = 800 * REC_MS});
    inp_chunk_lost_amounts(out, rec_time(300), (inp_chunk_site){second, .state = INP_STATE_WAITING},
                           INP_CAUSE_RING, &(inp_values){{10, 0, 100 * REC_MS}});
    inp_chunk_open_wait(out, rec_time(700),
                        site_of(out, first, "main;idle", NULL, INP_STATE_WAITING));
}

static inp_values allocated(int64_t objects, int64_t kibibytes) {
    return (inp_values){
        {[INP_TYPE_ALLOCATION_SAMPLES] = 1, [INP_TYPE_ALLOC_OBJECTS] = objects, kibibytes * 1024}};
}

static void add_alloc_rows(inp_chunk_writer *out) {
    uint32_t thread = inp_chunk_thread(out, 1, 42, inp_text_of("main"));
    const inp_values small = allocated(1000, 512), large = allocated(100, 2048),
                     lost = allocated(10, 512);
    inp_chunk_amounts(out, rec_time(100),
                      site_of(out, thread, "main;small", "/cart", INP_STATE_NONE), &small);
    inp_chunk_amounts(out, rec_time(600),
                      site_of(out, thread, "main;large", "/search", INP_STATE_NONE), &large);
    inp_chunk_lost_amounts(out, rec_time(700), (inp_chunk_site){.thread = thread}, INP_CAUSE_RING,
                           &lost);
}

void rec_write_wall(const char *path) {
    inp_chunk_writer *out = rec_writer(rec_mode_process(INP_WALL_TYPES));
    add_wall_rows(out);
    finish(out, path);
}

void rec_write_alloc(const char *path, inp_type_set types) {
    inp_chunk_writer *out = rec_writer(rec_mode_process(types));
    add_alloc_rows(out);
    finish(out, path);
}

void rec_write_wall_and_alloc(const char *path) {
    inp_process_info process = rec_process("both", 43);
    process.mode = inp_text_of("wall,alloc");
    process.types = INP_WALL_TYPES | INP_ALLOC_TYPES;
    inp_chunk_writer *out = rec_writer(process);
    add_alloc_rows(out);
    add_wall_rows(out);
    finish(out, path);
}
