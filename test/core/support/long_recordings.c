#include "long_recordings.h"

#include <stdio.h>
#include <stdlib.h>

#include "files/file.h"
#include "os/pid_space.h"
#include "recording/provenance.h"

void long_pack(long_process process, inp_buffer *out) {
    const inp_id_text id = inp_id_text_of(process.id), parent = inp_id_text_of(process.parent);
    inp_process_info info = rec_process(id.text, process.pid ? process.pid : 7);
    if (process.pid) info.pid_space = inp_pid_space_of_self().key;
    info.parent_id = inp_text_of(parent.text);
    info.tree = process.tree;
    info.boot_time = REC_START - 1000 * LONG_SECOND;
    inp_chunk_writer *writer = rec_writer(info);
    for (int second = process.from; second < process.to; second++) {
        if (second % LONG_CHUNK_SECONDS == 0) inp_chunk_restart(writer);
        if (process.step_at && second >= process.step_at)
            inp_chunk_clock_step(writer, process.step);
        uint32_t thread = inp_chunk_thread(writer, 1, 7, inp_text_of("main"));
        uint32_t stack = rec_stack(writer, "main;work");
        int64_t time = REC_START + second * LONG_SECOND;
        for (int i = 0; i < LONG_RATE; i++, time += LONG_SECOND / LONG_RATE)
            inp_chunk_sample(writer, time, thread, stack, 0, LONG_SECOND / LONG_RATE);
        assert_true(inp_chunk_end_block(writer, time, out));
    }
    inp_chunk_writer_free(writer);
}

uint64_t long_write(const char *directory, long_process process, uint32_t number) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/7-%s.%u.inprof", directory, inp_id_text_of(process.id).text,
             number);
    inp_buffer bytes = {0};
    long_pack(process, &bytes);
    uint64_t size = bytes.size;
    rec_move_to_file(path, &bytes);
    return size;
}

static uint64_t io_counter(const char *name) {
    inp_buffer text = {0};
    assert_true(inp_file_read("/proc/self/io", 4096, &text));
    const char *line = strstr(text.data, name);
    uint64_t count = line ? strtoull(line + strlen(name), NULL, 10) : 0;
    assert_non_null(line);
    inp_buffer_free(&text);
    return count;
}

uint64_t long_bytes_read(void) {
    return io_counter("rchar:");
}

uint64_t long_bytes_written(void) {
    return io_counter("wchar:");
}
