#include "capture/plain_runtime.h"

pthread_key_t inp_thread_tags_key;
atomic_bool inp_thread_tags_key_exists;

static bool capture_tags(inprof_capture *capture) {
    if (inp_thread_tags_key_exists)
        inprof_capture_tags(capture, pthread_getspecific(inp_thread_tags_key));
    return true;
}

const inprof_runtime inp_plain_runtime = {.name = "c", .capture = capture_tags};
