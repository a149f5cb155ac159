#include "uploader/loop.h"

#include <poll.h>

#include "os/thread.h"
#include "retention/salvage.h"

/* A child that has been told to stop writes its last block within this time. */
#define LAST_BLOCK_DELAY (350 * INP_MILLISECOND)

void inp_uploader_push_until_deadline_is_set(inp_uploader *self) {
    for (uint64_t next = inp_push_now(&self->sender.clock); !self->sender.deadline;) {
        next += self->sender.timing.window;
        uint64_t now = inp_push_now(&self->sender.clock);
        if (next < now) next = now;
        inp_sender_wait(&self->sender, next);
        if (self->sender.deadline) return;
        if (self->root_has_ended) inp_live_salvage(self->config.directory, self->config.tree, 0);
        /* A directory that has been removed is waited for, since the host makes it again. */
        inp_follower_catch_up(&self->follower);
    }
}

static bool all_have_stopped(void *context) {
    const inp_uploader *self = context;
    if (!inp_live_salvage(self->config.directory, self->config.tree,
                          self->root_has_ended ? self->config.root_pid : 0))
        return true;
    poll(NULL, 0, 20);
    return false;
}

void inp_uploader_push_the_rest(inp_uploader *self) {
    inp_wait_until(all_have_stopped, self,
                   self->end_message == INP_MESSAGE_FINISH ? LAST_BLOCK_DELAY : 0);
    inp_follower_catch_up(&self->follower);
}
