/* A save's options as one string, for whichever process of a tree comes to write its output.
 * Context: anywhere but a signal handler. */
#ifndef INP_EXPORT_SAVE_OPTIONS_H
#define INP_EXPORT_SAVE_OPTIONS_H

#include "inprof/profile.h"

/* This holds each option as a line of `name=value`. It has none if it is zeroed. */
typedef struct inp_packed_options {
    char text[1024];
} inp_packed_options;

/* Packs the options. It fails if they do not fit. */
bool inp_save_options_pack(const inprof_option *options, size_t count, inp_packed_options *packed,
                           inprof_error *error);

/* Saves as inprof_profile_export does, and logs the warnings. */
bool inp_save_with_packed(const inprof_profile *profile, const char *path,
                          const inp_packed_options *packed, inprof_error *error);

/* Logs those of a save's notes that are warnings. It overwrites the notes, which may be NULL. */
void inp_save_log_warnings(char *notes);

#endif
