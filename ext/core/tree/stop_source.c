#include "tree/stop_source.h"

#include "os/mapping.h"
#include "output/attach_lock.h"

bool inp_stop_source_open(inp_stop_source *source) {
    source->flag = inp_map_for_children(sizeof *source->flag);
    return source->flag != NULL;
}

void inp_stop_source_close(inp_stop_source *source) {
    inp_unmap(source->flag, sizeof *source->flag);
    source->flag = NULL;
}

void inp_stop_source_raise(inp_stop_source *source) {
    *source->flag = true;
}

bool inp_stop_source_says_stop(const inp_stop_source *source, const inp_output *output,
                               const inp_membership *membership) {
    if (source->flag && *source->flag) return true;
    if (source->file == INP_ATTACH_LOCK)
        return inp_attach_lock_state(output) != INP_ATTACH_LOCK_HELD;
    return membership->mappings[0] && inp_membership_sees_stop(membership);
}
