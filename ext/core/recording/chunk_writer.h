/* Writes one process's samples as the blocks and chunks of docs/format.md.
 * Context: anywhere but a signal handler; one thread at a time for each writer. */
#ifndef INP_RECORDING_CHUNK_WRITER_H
#define INP_RECORDING_CHUNK_WRITER_H

#include "base/buffer.h"
#include "files/file_access.h"
#include "profile/stats.h"
#include "recording/block_format.h"
#include "recording/process_types.h"
#include "schema/states.h"
#include "source/revision.h"
#include "symbols/module_info.h"

/* This is what goes into a `process` map, whose keys docs/format.md describes. */
typedef struct inp_process_info {
    inprof_text id;
    inprof_text parent_id; /* It is empty if the parent was not sampling. */
    int64_t pid;
    int64_t parent_pid;
    int64_t start; /* It counts microseconds since the Unix epoch. */
    const inprof_text *command;
    size_t command_count;
    inprof_text runtime;
    inprof_text mode;
    inprof_text timer;
    inprof_text caveat;
    uint32_t rate;
    const inprof_tag *tags;
    size_t tag_count;
    inp_type_set types; /* If it is empty, the map lists none, as CPU mode may. */
    inp_users users;    /* An export has those of its profile: see profile/users.h. */

    /* Only a sampler knows the fields below, which recording/provenance.h describes. They are left
     * out while `tree` is 0. */
    uint64_t tree, pid_space, birth;
    int64_t boot_time;
} inp_process_info;

/* Appends the `process` map, which opens every chunk. */
void inp_pack_process(const inp_process_info *process, inp_buffer *out);

/* A writer gathers rows, and packs them into a block when it is told to. The functions that add a
 * row to a table return its number, which counts from 1 and holds until the next restart. They
 * repair text that is not UTF-8. If memory runs out, inp_chunk_end_block reports it. Times and
 * amounts of CPU time are microseconds. */
typedef struct inp_chunk_writer inp_chunk_writer;

/* Makes a writer with a copy of `packed_process`. Returns NULL if memory ran out. */
inp_chunk_writer *inp_chunk_writer_new(inprof_text packed_process);

/* Frees a writer, which may be NULL. */
void inp_chunk_writer_free(inp_chunk_writer *writer);

/* Returns what the writer's `process` map says of its types. */
const inp_process_types *inp_chunk_types(const inp_chunk_writer *writer);

/* Returns the number of an interpreted function. */
uint32_t inp_chunk_function(inp_chunk_writer *writer, inprof_text name, inprof_text file,
                            uint32_t first_line);

/* Returns the number of the stack `caller` with one more frame. Stack 0 is the empty one. */
uint32_t inp_chunk_stack(inp_chunk_writer *writer, uint32_t caller, uint32_t function,
                         uint32_t line);

/* Returns the number of a tag set, which is 0 for the empty one. */
uint32_t inp_chunk_tags(inp_chunk_writer *writer, const inprof_tag *tags, size_t count);

/* Returns the number of a thread. */
uint32_t inp_chunk_thread(inp_chunk_writer *writer, uint64_t serial, int64_t thread_id,
                          inprof_text name);

/* Tells which revision of a function's file ran. `path` is empty if the file's name is its path. */
void inp_chunk_source(inp_chunk_writer *writer, inprof_text file, inp_revision revision,
                      inprof_text path);

/* Returns the number of a module of native code. */
uint32_t inp_chunk_module(inp_chunk_writer *writer, const inp_module_info *module);

/* Returns the number of an address in a native function. */
uint32_t inp_chunk_native_function(inp_chunk_writer *writer, const inp_native_function *function);

/* Returns the number of a function that may be renamed later. `key` keeps it apart from others that
 * look the same. */
uint32_t inp_chunk_provisional_function(inp_chunk_writer *writer, inprof_text name,
                                        inprof_text file, uint32_t first_line, uint32_t key);

/* Gives a provisional function its final name, for all its samples in the chunk. */
void inp_chunk_rename(inp_chunk_writer *writer, uint32_t function, inprof_text name,
                      inprof_text file, uint32_t first_line);

/* Adds a sample of CPU time. */
void inp_chunk_sample(inp_chunk_writer *writer, int64_t time, uint32_t thread, uint32_t stack,
                      uint32_t tags, uint64_t cpu);

/* Adds a gap: CPU time that has no stack, and the `count` samples that were lost in it. */
void inp_chunk_gap(inp_chunk_writer *writer, int64_t time, uint32_t thread, inp_cause cause,
                   uint64_t count, uint64_t cpu);

/* This is where a sample was taken, in the chunk's numbers. */
typedef struct inp_chunk_site {
    uint32_t thread, stack, tags;
    inp_state state;
} inp_chunk_site;

/* Adds a sample with amounts of any of the process's types, in the section that suits them. */
void inp_chunk_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                       const inp_values *values);

/* Adds a gap with amounts of any of the process's types. Only a native gap keeps its tags. */
void inp_chunk_lost_amounts(inp_chunk_writer *writer, int64_t time, inp_chunk_site site,
                            inp_cause cause, const inp_values *values);

/* Adds a wait that has not ended. It lasts as long as the chunk, unless it is withdrawn. */
void inp_chunk_open_wait(inp_chunk_writer *writer, int64_t since, inp_chunk_site site);

/* Withdraws the thread's open wait. */
void inp_chunk_withdraw_wait(inp_chunk_writer *writer, uint32_t thread);

/* Keeps what the tables hold at this moment from counting towards a full chunk, since the next
 * chunk would have to repeat it. */
void inp_chunk_discount_tables(inp_chunk_writer *writer);

/* Adds a sum to the chunk of an import. `types` are those of its process. */
void inp_chunk_sum(inp_chunk_writer *writer, inp_chunk_site site, inp_type_set types,
                   const inp_values *values);

/* Makes the next block worth writing for its time alone. */
void inp_chunk_touch(inp_chunk_writer *writer);

/* Says how far the time of day is ahead of the times that are written. A change makes the next
 * block worth writing, and from then on every block tells the step. */
void inp_chunk_clock_step(inp_chunk_writer *writer, int64_t step);

/* Puts the process's counters into the next block. */
void inp_chunk_counters(inp_chunk_writer *writer, const inp_counters *counters);

/* Puts the reason why sampling ended early into the next block. */
void inp_chunk_error(inp_chunk_writer *writer, inprof_text message);

/* Says that the next block adds `count` samples to the `earlier` ones that its process has written.
 * By these a reader tells whether it has the samples of a file that was moved away. */
void inp_chunk_count(inp_chunk_writer *writer, uint64_t earlier, uint64_t count);

/* Returns whether the next block is worth writing. */
bool inp_chunk_has_news(const inp_chunk_writer *writer);

/* Returns whether the chunk is so large that the caller should end the block and restart. */
bool inp_chunk_is_full(const inp_chunk_writer *writer);

/* Appends all that is new as one block. Returns false if memory ran out, and the caller must then
 * restart. */
bool inp_chunk_end_block(inp_chunk_writer *writer, int64_t time, inp_buffer *out);

/* Forgets every table, and whatever is not yet in a block. The next block opens a chunk. */
void inp_chunk_restart(inp_chunk_writer *writer);

#endif
