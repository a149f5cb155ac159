/* Who can write the recordings in the uploader's directory. It goes by their names, their owners
 * and /proc, and reads none of their content. Context: a privileged uploader, or its monitor. */
#ifndef INP_UPLOADER_WRITERS_H
#define INP_UPLOADER_WRITERS_H

#include "os/identity.h"
#include "uploader/state.h"

/* This is what one look at the directory has found. */
typedef struct inp_recording_users {
    bool has_others;     /* some recording can be written by another user than root */
    bool has_privileged; /* some living writer can still change its user */
    bool has_living;     /* `reader` is that of a living writer */
    inp_identity reader; /* whom to read them as: a user whom root has let in, or else nobody */
} inp_recording_users;

/* It also hands their files to the processes that have changed their user unannounced. */
void inp_recording_users_scan(const inp_uploader *self, inp_recording_users *users);

/* Tells whether `user` would be refused some of what the tree records. */
bool inp_recordings_are_closed_to(const inp_uploader *self, uid_t user);

/* Lets that user add files. Returns true if they go into `*place`, and not the directory itself. */
bool inp_recording_user_admit(const inp_uploader *self, const inp_identity *user,
                              inp_path *user_directory);

#endif
