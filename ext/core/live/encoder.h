/* Turns the records of rings into blocks, for the drain thread and for the reader of a live file.
 * Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_LIVE_ENCODER_H
#define INP_LIVE_ENCODER_H

#include "base/table.h"
#include "live/layout.h"
#include "recording/chunk_writer.h"

/* What has gone into the blocks since they were last cleared. */
typedef struct inp_encoded {
    inp_amount samples;
    inp_amount gaps[INP_CAUSE_COUNT]; /* but for the loose ones */
    inp_amount nameless;              /* samples that turned into gaps, as a name had expired */
    inp_extra_tally extras;
} inp_encoded;

/* What adds native frames. Without one, a sample has the interpreter's alone. */
typedef struct inp_stack_merger {
    void (*weave)(void *context, inp_frame ticket, const inp_frame *frames, size_t count,
                  inp_buffer *out);
    uint32_t (*write_place)(uint32_t place, inp_chunk_writer *writer);
    void *context;
} inp_stack_merger;

typedef struct inp_encoder {
    inp_stack_merger merger;
    /* Whoever holds numbers of the chunk is called before a full one ends, to use them up. */
    void (*before_restart)(void *context);
    void *restart_context;
    uint64_t restarts;

    /* It is told the file of each function that the chunk gains, and the time of that sample. */
    void (*on_file)(void *context, inprof_text file, int64_t time);
    void *file_context;
    int64_t time; /* of the record in hand */

    /* The recording keeps these. Without the first, blocks have no counts. */
    const uint64_t *written; /* the samples before `content` */
    int64_t written_until;   /* the time of the last block that extended open waits */

    uint32_t version; /* The records have the layout of this version of the live file. */
    inp_chunk_writer *writer;
    inp_buffer blocks;
    inp_encoded content;
    uint64_t counted; /* the samples of `content` whose block has ended */

    inp_name_log names;
    inp_table known;    /* name refs that the chunk has */
    inp_buffer numbers; /* uint32_t: the chunk's number for each of them */
    inp_buffer frames;  /* of the record in hand */
    inp_buffer woven;
    inp_buffer last_stack;   /* of the one before, which it mostly repeats */
    inp_buffer last_samples; /* of each of the chunk's threads */
    inp_buffer text, file;
    inp_buffer awaited; /* the chunk's functions whose names are still provisional */
    uint32_t records_past_full;
    bool failed;
} inp_encoder;

bool inp_encoder_init(inp_encoder *encoder, inp_live_header *live);
void inp_encoder_free(inp_encoder *encoder);

/* Takes the records between two positions, and stops at one that makes no sense. */
void inp_encode_ring(inp_encoder *encoder, inp_ring_buffer ring, uint64_t from, uint64_t to);

/* Fills in the stack and tags of the last sample that `site->thread` has in the chunk. False unless
 * there is one from after `since`. */
bool inp_encoder_last_sample(const inp_encoder *encoder, int64_t since, inp_chunk_site *site);

/* Ends the chunk if it is full. */
void inp_encoder_make_room(inp_encoder *encoder, int64_t time);

/* Numbers a stack that has been in no ring, leaf first. False if a name has expired. */
bool inp_encode_stack(inp_encoder *encoder, const inp_frame *frames, size_t depth, uint32_t *stack);
uint32_t inp_encode_tags(inp_encoder *encoder, inprof_text tag_set);

/* A sample of wall or alloc mode, or with a cause other than 0 a loss. */
void inp_encode_extra(inp_encoder *encoder, int64_t time, inp_chunk_site site, inp_cause loss,
                      inp_amount amount, const inp_extra *extra);

/* Writes what the tally holds as losses of no thread, and empties it. */
void inp_encode_lost_extras(inp_encoder *encoder, int64_t time, inp_cause cause,
                            inp_extra_tally *tally);

void inp_encode_gap(inp_encoder *encoder, int64_t time, uint32_t thread, inp_cause cause,
                    inp_amount amount);

/* A gap of the cause `native` with tags. The site's state is running in wall mode, and else none.
 */
void inp_encode_tagged_gap(inp_encoder *encoder, int64_t time, inp_chunk_site site, uint64_t cpu);

/* Takes what `loose` has gained over `written`, and brings that up to date. */
void inp_encode_loose_gaps(inp_encoder *encoder, int64_t time, const inp_tally *loose,
                           inp_amount *written);

/* Renames the functions whose final names have come. Returns whether any are still awaited. */
bool inp_encode_renames(inp_encoder *encoder);

/* Completes `blocks`. False if memory ran out at any point: restart then. */
bool inp_encoder_end_block(inp_encoder *encoder, int64_t time);

/* Call when the merger has numbered its places anew. */
void inp_encoder_forget_places(inp_encoder *encoder);

/* Empties `blocks` and `content`. With `restart`, the next block opens a new chunk. */
void inp_encoder_clear(inp_encoder *encoder, bool restart);

#endif
