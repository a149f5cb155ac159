/* Writes one process's samples as the blocks and chunks of docs/format.md.
 * Context: anywhere but a signal handler; one thread at a time for each writer. */
#ifndef INP_RECORDING_CHUNK_WRITER_H
#define INP_RECORDING_CHUNK_WRITER_H

#include "base/buffer.h"
#include "files/file_access.h"
#include "profile/stats.h"
#include "recording/process_types.h"
#include "schema/states.h"
#include "source/revision.h"
#include "symbols/module_info.h"

#define INP_FORMAT_VERSION 1

/* A block begins with the array marker and the name, then the version, then the size and the
 * checksum of its body as 32-bit integers. */
#define INP_BLOCK_MAGIC "\x95\xa6inprof"
#define INP_BLOCK_MAGIC_SIZE 8
#define INP_BLOCK_HEAD_SIZE 19

typedef struct inp_process_info {
    inprof_text id;
    inprof_text parent_id; /* empty if the parent was not sampling */
    int64_t pid;
    int64_t parent_pid;
    int64_t start; /* microseconds since the Unix epoch */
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
    inp_users users;    /* of the profile that this is saved from: see profile/users.h */

    /* Only a sampler knows these, and they are left out while `tree` is 0. See
     * recording/provenance.h.
     */
    uint64_t tree, pid_space, birth;
    int64_t boot_time;
} inp_process_info;

/* Appends the `process` map, which opens every chunk. */
void inp_pack_process(const inp_process_info *process, inp_buffer *out);

typedef struct inp_chunk_writer inp_chunk_writer;

/* Copies `packed_process`. NULL if memory ran out. */
inp_chunk_writer *inp_chunk_writer_new(inprof_text packed_process);
void inp_chunk_writer_free(inp_chunk_writer *writer);

/* Returns what the writer's `process` map says of its types. */
const inp_process_types *inp_chunk_types(const inp_chunk_writer *writer);

/* Each returns a number, from 1, that holds until the next restart. 0 is the empty stack or tag
 * set. Text is repaired. Running out of memory is reported by inp_chunk_end_block. */
uint32_t inp_chunk_function(inp_chunk_writer *writer, inprof_text name, inprof_text file,
                            uint32_t first_line);
uint32_t inp_chunk_stack(inp_chunk_writer *writer, uint32_t caller, uint32_t function,
                         uint32_t line);
uint32_t inp_chunk_tags(inp_chunk_writer *writer, const inprof_tag *tags, size_t count);
uint32_t inp_chunk_thread(inp_chunk_writer *writer, uint64_t serial, int64_t thread_id,
                          inprof_text name);

/* Tells which revision of a function's file ran. `path` is empty if the file's name is its path. */
void inp_chunk_source(inp_chunk_writer *writer, inprof_text file, inp_revision revision,
                      inprof_text path);

uint32_t inp_chunk_module(inp_chunk_writer *writer, const inp_module_info *module);
uint32_t inp_chunk_native_function(inp_chunk_writer *writer, const inp_native_function *function);

/* A function that stays apart from others that look the same, by `key`, so that it can be renamed.
 */
uint32_t inp_chunk_provisional_function(inp_chunk_writer *writer, inprof_text name,
                                        inprof_text file, uint32_t first_line, uint32_t key);
void inp_chunk_rename(inp_chunk_writer *writer, uint32_t function, inprof_text name,
                      inprof_text file, uint32_t first_line);

/* `time` and `cpu` are microseconds. */
void inp_chunk_sample(inp_chunk_writer *writer, int64_t time, uint32_t thread, uint32_t stack,
                      uint32_t tags, uint64_t cpu);
void inp_chunk_gap(inp_chunk_writer *writer, int64_t time, uint32_t thread, inp_cause cause,
                   uint64_t count, uint64_t cpu);

/* What a row says of where a sample was taken, in the chunk's numbers. */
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

/* A thread's wait that lasts as long as the chunk, unless the second call withdraws it. */
void inp_chunk_open_wait(inp_chunk_writer *writer, int64_t since, inp_chunk_site site);
void inp_chunk_withdraw_wait(inp_chunk_writer *writer, uint32_t thread);

/* What the tables hold now does not fill the chunk, since the next would have to repeat it. */
void inp_chunk_discount_tables(inp_chunk_writer *writer);

/* For an import alone. `types` are those of its process. */
void inp_chunk_sum(inp_chunk_writer *writer, inp_chunk_site site, inp_type_set types,
                   const inp_values *values);

/* Makes the next block worth writing for its time alone. */
void inp_chunk_touch(inp_chunk_writer *writer);

/* Says how far the time of day is ahead of the times that are written. After a change, which is
 * news, every block tells it. */
void inp_chunk_clock_step(inp_chunk_writer *writer, int64_t step);

/* These go into the next block. */
void inp_chunk_counters(inp_chunk_writer *writer, const inp_counters *counters);
void inp_chunk_error(inp_chunk_writer *writer, inprof_text message);

/* The next block adds `count` samples to the `earlier` ones that its process has written. By these
 * a reader tells whether it has the samples of a file that was moved away. */
void inp_chunk_count(inp_chunk_writer *writer, uint64_t earlier, uint64_t count);

/* Whether the next block would hold anything but its time. */
bool inp_chunk_has_news(const inp_chunk_writer *writer);

/* Whether the chunk has reached the size at which its user should end the block and restart. */
bool inp_chunk_is_full(const inp_chunk_writer *writer);

/* Appends all that is new as one block. False if memory ran out: restart then. */
bool inp_chunk_end_block(inp_chunk_writer *writer, int64_t time, inp_buffer *out);

/* Forgets every table, and whatever is not yet in a block. The next block opens a chunk. */
void inp_chunk_restart(inp_chunk_writer *writer);

#endif
