/* Turns the records of rings into blocks, for the drain thread and for the reader of a live file.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_LIVE_ENCODER_H
#define INP_LIVE_ENCODER_H

#include "base/table.h"
#include "live/layout.h"
#include "recording/chunk_writer.h"

/* This is what has gone into the blocks since they were last cleared. */
typedef struct inp_encoded {
    inp_amount samples;
    inp_amount gaps[INP_CAUSE_COUNT]; /* The loose gaps are not among these. */
    inp_amount nameless;              /* These samples became gaps, because a name had expired. */
    uint64_t secondary_samples;       /* This many samples were not of the main count. */
    uint64_t secondary_nameless;      /* This many others like them met an expired name. */
    inp_extra_totals extras;          /* This sums the records' other amounts. */
} inp_encoded;

/* This adds native frames. Without one, a sample has the interpreter's alone. */
typedef struct inp_stack_merger {
    void (*merge)(void *context, inp_frame handle, const inp_frame *frames, size_t count,
                  inp_buffer *out);
    uint32_t (*write_location)(uint32_t location, inp_chunk_writer *writer);
    void *context;
} inp_stack_merger;

/* This turns records into the rows of a chunk. */
typedef struct inp_encoder {
    inp_stack_merger merger;

    /* It is called before a full chunk ends, so that whoever holds its numbers can use them up. */
    void (*before_restart)(void *context);
    void *restart_context;
    uint64_t restarts; /* This many chunks have been begun anew. */

    /* It is told the file of each function that the chunk gains, and the time of that sample. */
    void (*on_file)(void *context, inprof_text file, int64_t time);
    void *file_context;
    int64_t time; /* It is that of the record in hand. */

    /* The recording had this many samples before `content`. If it is NULL, blocks have no counts.
     */
    const uint64_t *written;
    int64_t written_until; /* The last block that extended open waits has this time. */

    uint32_t version; /* The records have the layout of this version of the live file. */
    inp_chunk_writer *writer;
    inp_buffer blocks;
    inp_encoded content;
    uint64_t counted; /* This many samples of `content` are in blocks that have ended. */

    inp_name_log names;
    inp_table known;            /* The chunk has the names of these refs. */
    inp_buffer numbers;         /* It has the chunk's number, a uint32_t, for each known ref. */
    inp_buffer frames;          /* These are the frames of the record in hand. */
    inp_buffer merged;          /* This is room for those frames with the native ones. */
    inp_buffer last_stack;      /* This is the stack before, which the next mostly repeats. */
    inp_buffer last_samples;    /* It has the last sample of each of the chunk's threads. */
    inp_buffer text, file;      /* These are room for the name in hand. */
    inp_buffer awaited;         /* The names of these functions are still provisional. */
    uint32_t records_past_full; /* The chunk has taken this many records since it was full. */
    bool failed;
} inp_encoder;

/* Sets an encoder up for a live file's names and process. Returns false if memory ran out. */
bool inp_encoder_init(inp_encoder *encoder, inp_live_header *live);

/* Frees the encoder's memory. */
void inp_encoder_free(inp_encoder *encoder);

/* Takes the records between two positions, and stops at one that makes no sense. */
void inp_encode_ring(inp_encoder *encoder, inp_ring_buffer ring, uint64_t from, uint64_t to);

/* Fills in the stack and tags of the last sample that `site->thread` has in the chunk. Returns
 * false unless there is one from after `since`. */
bool inp_encoder_last_sample(const inp_encoder *encoder, int64_t since, inp_chunk_site *site);

/* Ends the chunk if it is full. */
void inp_encoder_make_room(inp_encoder *encoder, int64_t time);

/* Numbers a stack, which is given leaf first. Returns false if a name has expired. */
bool inp_encode_stack(inp_encoder *encoder, const inp_frame *frames, size_t depth, uint32_t *stack);

/* Returns the chunk's number for the bytes of a tag set. */
uint32_t inp_encode_tags(inp_encoder *encoder, inprof_text tag_set);

/* Returns the chunk's number for a tag set in the name log, or 0 if that has expired. */
uint32_t inp_encode_tags_by_ref(inp_encoder *encoder, inp_name_ref tags);

/* Returns the chunk's number for a record's thread. */
uint32_t inp_encode_thread(inp_encoder *encoder, const inp_record *record);

/* Writes a sample that has an extra or, if `loss` is not 0, its loss. */
void inp_encode_extra(inp_encoder *encoder, int64_t time, inp_chunk_site site, inp_cause loss,
                      inp_amount amount, const inp_extra_amounts *extra);

/* Writes what the totals hold as losses of no thread, and empties them. */
void inp_encode_lost_extras(inp_encoder *encoder, int64_t time, inp_cause cause,
                            inp_extra_totals *totals);

/* Writes a gap of the main samples and their CPU time. */
void inp_encode_gap(inp_encoder *encoder, int64_t time, uint32_t thread, inp_cause cause,
                    inp_amount amount);

/* Writes a gap of the cause `native` that has tags. The site's state is running in wall mode, and
 * otherwise none. */
void inp_encode_tagged_gap(inp_encoder *encoder, int64_t time, inp_chunk_site site, uint64_t cpu);

/* Writes what `loose` has gained over `written`, and brings `written` up to date. */
void inp_encode_loose_gaps(inp_encoder *encoder, int64_t time, const inp_sample_totals *loose,
                           inp_amount *written);

/* Renames the functions whose final names have come. Returns whether any are still awaited. */
bool inp_encode_renames(inp_encoder *encoder);

/* Completes `blocks`. Returns false if memory ran out at any point, and then the chunk must
 * restart. */
bool inp_encoder_end_block(inp_encoder *encoder, int64_t time);

/* Forgets which numbers the refs have. Call it when the merger has numbered its locations anew. */
void inp_encoder_forget_refs(inp_encoder *encoder);

/* Empties `blocks` and `content`. With `restart`, the next block opens a new chunk. */
void inp_encoder_clear(inp_encoder *encoder, bool restart);

#endif
