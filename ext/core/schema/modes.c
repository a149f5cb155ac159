#include "schema/modes.h"

#include "base/text.h"

const char *const inp_mode_names[INP_MODE_COUNT] = {"cpu", "wall", "alloc"};

const char *const inp_state_labels[INP_STATE_COUNT] = {"", "running", "waiting", "lock", "waiting"};

bool inp_mode_parse(inprof_text name, inprof_mode *mode) {
    for (size_t i = 0; i < INP_MODE_COUNT; i++) {
        if (!inp_text_is(name, inp_mode_names[i])) continue;
        *mode = (inprof_mode)i;
        return true;
    }
    return false;
}
