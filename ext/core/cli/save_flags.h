/* The flags that leave things out of a saved file, for the commands that write one.
 * Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAVE_FLAGS_H
#define INP_CLI_SAVE_FLAGS_H

#include "cli/command.h"

/* This is the help for these flags. The padding lines it up with a command's other flags. */
#define INP_SAVE_DETAILS(padding)                                                                  \
    "  --no-source          " padding "put no lines of source into a page\n"                       \
    "  --drop-tag KEY       " padding "leave out this tag, or pid, thread_id or thread_name\n"

/* A command has these if it sets `takes_save_flags`. */
extern const inp_flag inp_save_flags[];

/* Logs each line of the notes that a save has made, and frees them. They may be NULL. */
void inp_save_notes_log(char *notes);

/* Saves as the call's flags ask, and says what a page holds and which keys were not found. */
bool inp_save_as_called(const inp_call *call, const inprof_profile *profile, const char *path,
                        inprof_error *error);

#endif
