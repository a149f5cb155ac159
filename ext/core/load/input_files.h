/* Finds the files that a path stands for: see "Files" in docs/format.md.
 * Context: anywhere but a signal handler. */
#ifndef INP_LOAD_INPUT_FILES_H
#define INP_LOAD_INPUT_FILES_H

#include "profile/model.h"
#include "recording/file_names.h"

/* This is a file that is to be read. */
typedef struct inp_input_file {
    char *path;
    inp_file_name name;
    size_t argument;    /* This is the index of the caller's path that led to the file. */
    bool named;         /* The caller has named the file, and not just its directory. */
    bool may_be_export; /* It was found in a directory, under a name that no sampler gives. */
    bool is_live;       /* It is a live file. */
    uint32_t live;      /* A live file and its segments share this index. It may be INP_NO_INDEX. */
    uint32_t segment;   /* A segment has this number. */
    size_t stem_size;   /* A live file and its segments share this many bytes of their paths. */
} inp_input_file;

/* These are the files of one load. Set the first two fields, and zero the rest. */
typedef struct inp_input_files {
    inprof_profile *profile; /* This gets the warnings. */
    bool recordings_only;    /* Directories yield only what samplers write, saved or not. */
    inp_buffer list;         /* This has an inp_input_file for each file, once. */
    inp_table files;         /* This has the device and the inode of each file. */
    inp_table live_files;    /* This numbers the live files, by device and inode. */
    inp_table process_ids;   /* This has the ids in the names of the files that samplers wrote. */
    uint64_t bytes;          /* The files other than live files have this many bytes. */
    inp_buffer directories;  /* This has the path of each directory where archives may appear. */
    inp_buffer saved_trees;  /* This has the ids of the trees whose files are passed over. */
    bool has_pipe;           /* Some file cannot be read twice. */
    bool has_exports;        /* Some file may be an export. */
    size_t argument;         /* This many of the caller's paths have been added. */
    char *listed;            /* This directory was listed last, as a shell's `*` repeats it. */
    inp_buffer parts;        /* This has the paths of the directories of parts in that one. */
} inp_input_files;

/* Adds the files that one of the caller's paths stands for. */
bool inp_input_files_add(inp_input_files *inputs, const char *path, inprof_error *error);

/* Puts each live file next to its segments, and those in their order. */
void inp_input_files_sort(inp_input_files *inputs);

/* Adds an id to `process_ids`. */
void inp_input_files_note_process(inp_input_files *inputs, uint64_t id);

/* A visitor hears of a file, and returns whether to go on. */
typedef bool inp_path_visitor(void *context, const char *path, bool named);

/* Visits archives and counts of what has expired. It lists the directories again, since a segment
 * that has vanished meanwhile may be in a new archive. Returns false if the visitor has. */
bool inp_input_files_visit_tree(inp_input_files *inputs, inp_path_visitor *visit, void *context);

/* Frees what it holds. */
void inp_input_files_free(inp_input_files *inputs);

#endif
