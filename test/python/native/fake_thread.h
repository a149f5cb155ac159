/* A CPython thread that exists only as memory, in the layout of inp_python, and a stand-in for the
 * sampler that notes what a walk hands over. */
#ifndef FAKE_THREAD_H
#define FAKE_THREAD_H

#include "capture/code.h"

enum { DEEPEST = 10, FUNCTIONS = 6, MODULES = 2, CODE_LENGTH = 20, FIRST_STARTED = 2 };

/* Code objects past the sound ones. */
enum { NOT_CODE = FUNCTIONS, FREED_CODE, UNMAPPED_CODE };

/* What the frame above holds in place of a frame's address. */
typedef enum fake_link {
    TRUE_LINK,
    TO_NOTHING,
    TO_THE_CALLER,
    TO_UNMAPPED_MEMORY,
    TO_THE_LAST_ADDRESS,
    TO_THE_CHUNKS_LAST_WORD
} fake_link;

/* What is wrong with the record of an entry, before 3.13. */
typedef enum fake_record {
    TRUE_RECORD,
    OTHER_CALLER,
    BLANK_OUTER,
    NO_RECORD,
    RECORD_ALONE
} fake_record;

typedef struct fake_frame {
    bool is_generator, is_entry, starts_chunk, is_collecting, has_yielded;
    bool is_its_own_caller, has_looping_entry, has_markers_owner;
    int function, module, unit;
    int tag_bits;
    int copy;  /* of the bytecode, without the GIL: 0, 1, or one that does not exist */
    int gap;   /* bytes between its end and the next call, or the top */
    int shift; /* bytes from where it belongs */
    fake_link link;
    fake_record record;
    uintptr_t address, entry; /* set by fake_thread_build */
} fake_frame;

typedef struct fake_thread {
    fake_frame frames[DEEPEST]; /* leaf first */
    int depth;
    bool chunks_descend, lacks_data_stack, uses_greenlet;
} fake_thread;

/* A frame and its line, an entry and its address, or the marker of a collection. */
typedef struct event {
    uint64_t what, where;
} event;
enum { ENTRY_EVENT = 1, COLLECTION_EVENT = 2, MOST_EVENTS = 3 * DEEPEST };

struct inprof_capture {
    size_t count;
    event events[MOST_EVENTS];
};

void fake_interpreter_begin(void);

/* Gives the thread's state. It overwrites the last one. */
uintptr_t fake_thread_build(fake_thread *thread);

inprof_name fake_name(const fake_frame *frame);
uint32_t fake_line(const fake_frame *frame);
void fake_note(inprof_capture *capture, uint64_t what, uint64_t where);

typedef enum fake_names { ALL_KNOWN, ALL_STALE, NONE_KNOWN } fake_names;
void fake_names_set(fake_names state);

#endif
