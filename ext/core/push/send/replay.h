/* Pushes a profile that has been read whole, window by window.
 * Context: anywhere but a signal handler or a host. */
#ifndef INP_PUSH_SEND_REPLAY_H
#define INP_PUSH_SEND_REPLAY_H

#include "push/send/sender.h"

typedef struct inp_replay_omissions {
    uint64_t samples;   /* that the checkpoint has as pushed */
    uint64_t processes; /* that another pusher has claimed */
    uint64_t adopted;   /* windows that an earlier pusher left unsent, which go as they are */
} inp_replay_omissions;

/* The profile has its single samples. It gives up on the rest once the sender finds that futile. */
bool inp_replay(inprof_profile *profile, inp_sender *sender, inp_replay_omissions *omitted,
                inprof_error *error);

#endif
