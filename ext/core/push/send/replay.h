/* Pushes a profile that has been loaded whole, window by window, as `inprof push` does.
 * Context: anywhere but a signal handler or a host. */
#ifndef INP_PUSH_SEND_REPLAY_H
#define INP_PUSH_SEND_REPLAY_H

#include "push/send/sender.h"

/* This counts what a replay did not encode itself. */
typedef struct inp_replay_omissions {
    uint64_t samples;   /* The checkpoint says that this many samples were pushed before. */
    uint64_t processes; /* Another pusher has claimed this many processes. */
    uint64_t adopted;   /* An earlier pusher left this many windows, which are sent as they are. */
} inp_replay_omissions;

/* Pushes a profile, which must have its single samples. If the sender gives up, the remaining
 * windows are counted as unsent. Returns false only if the checkpoint or memory fails. */
bool inp_replay(inprof_profile *profile, inp_sender *sender, inp_replay_omissions *omitted,
                inprof_error *error);

#endif
