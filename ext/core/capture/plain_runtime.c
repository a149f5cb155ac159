#include "capture/plain_runtime.h"

pthread_key_t inp_thread_tags_key;
atomic_bool inp_thread_tags_key_exists;

static bool capture_tags(inprof_capture *capture) {
    if (inp_thread_tags_key_exists)
        inprof_capture_tags(capture, pthread_getspecific(inp_thread_tags_key));
    return true;
}

static bool capture_blocked(inprof_capture *capture) {
    uintptr_t slot = inprof_capture_token(capture), tags = 0;
    if (slot && !inprof_guarded_read(&tags, slot, sizeof tags)) return false;
    inprof_capture_tags(capture, (inprof_tags *)tags);
    return true;
}

const inprof_runtime inp_plain_runtime = {
    .name = "c", .capture = capture_tags, .capture_blocked = capture_blocked};
