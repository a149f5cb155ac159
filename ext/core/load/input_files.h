/* Finds the files that a path stands for: see "Files" in docs/format.md.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_INPUT_FILES_H
#define INP_LOAD_INPUT_FILES_H

#include "profile/model.h"
#include "recording/file_names.h"

typedef struct inp_input_file {
    char *path;
    inp_file_name name;
    size_t argument;    /* which of the caller's paths led to it */
    bool named;         /* by the caller, and not just found in a directory */
    bool may_be_export; /* found in a directory, under a name that no sampler gives */
    bool is_live;       /* the live file itself */
    uint32_t live;      /* equal for a live file and its segments; INP_NO_INDEX without one */
    uint32_t segment;   /* this and the next hold only with a live file */
    size_t stem_size;   /* of `path` */
} inp_input_file;

/* Set `profile`, which gets the warnings, and `recordings_only`, and zero the rest. */
typedef struct inp_input_files {
    inprof_profile *profile;
    bool recordings_only; /* directories yield no gzipped files, and none of other formats */
    inp_buffer list;      /* inp_input_file; no file is in it twice */
    inp_table files;
    inp_table live_files;
    inp_table process_ids;  /* those in the names of the files that samplers wrote */
    uint64_t bytes;         /* of the files, live ones apart */
    inp_buffer directories; /* char *: those in which archives may appear */
    bool has_pipe, has_exports;
    size_t argument;
    /* The parts directories beside the last path: a shell's `*` names many in one directory. */
    char *listed;
    inp_buffer parts;
} inp_input_files;

bool inp_input_files_add(inp_input_files *sources, const char *path, inprof_error *error);

/* Puts each live file's sources next to each other, in the order of their segments. */
void inp_input_files_sort(inp_input_files *sources);

/* Adds to `process_ids`. */
void inp_input_files_note_process(inp_input_files *sources, uint64_t id);

/* Returns whether to go on. */
typedef bool inp_path_visitor(void *context, const char *path, bool named);

/* Visits archives and counts of what has expired. It lists the directories again, since a segment
 * that has vanished meanwhile may be in a new archive. False if the visitor has ended it. */
bool inp_input_files_visit_tree(inp_input_files *sources, inp_path_visitor *visit, void *context);

void inp_input_files_free(inp_input_files *sources);

#endif
