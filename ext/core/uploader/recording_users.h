/* Finds out which users can write the recordings in the uploader's directory. It goes by the files'
 * names and owners and by /proc, and reads none of their content. Context: a privileged uploader,
 * or its monitor. */
#ifndef INP_UPLOADER_RECORDING_USERS_H
#define INP_UPLOADER_RECORDING_USERS_H

#include "os/identity.h"
#include "uploader/state.h"

/* This is the result of one scan of the directory. */
typedef struct inp_recording_users {
    bool has_others;     /* Another user than root can write some recording. */
    bool has_privileged; /* Some living process that records can still change its user. */
    bool has_living;     /* `reader` is the identity of a living process that records. */
    /* The recordings are to be read as this user, whom root has admitted, or else as nobody. */
    inp_identity reader;
} inp_recording_users;

/* Scans the directory. If a process has changed its user unannounced, this also gives it its files.
 */
void inp_recording_users_scan(const inp_uploader *self, inp_recording_users *users);

/* Returns whether `user` would be unable to read some of what the tree records. */
bool inp_recordings_are_closed_to(const inp_uploader *self, uid_t user);

/* Lets a user add files. Returns true if they go into `*user_directory`, and not the directory
 * itself. */
bool inp_recording_user_admit(const inp_uploader *self, const inp_identity *user,
                              inp_path *user_directory);

#endif
