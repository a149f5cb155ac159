/* How a runtime hands over one sample's frames and tags. UNSTABLE: see inprof/runtime.h.
 *
 * Context: inside the runtime's `capture` functions. All of these are async-signal-safe. */
#ifndef INPROF_RUNTIME_CAPTURE_H
#define INPROF_RUNTIME_CAPTURE_H

#include "inprof.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This is the addresses from `start` up to, but not including, `end`. */
typedef struct inprof_range {
    uintptr_t start;
    uintptr_t end;
} inprof_range;

/* This is one sample in the making. */
typedef struct inprof_capture inprof_capture;

/* ---- Inside `capture` ---- */

/* This stands for a function whose text the sampler has copied. A runtime may keep it for as long
 * as it likes, but must check before each use that it is fresh, and define it again if not. 0 is
 * never fresh. */
typedef uint64_t inprof_name;

/* A function's name is cut to this many bytes. */
#define INPROF_MAX_NAME_SIZE 1024

/* A file's name is cut to this many bytes. */
#define INPROF_MAX_FILE_SIZE 3072

/* Returns the oldest name that is fresh. Every greater one is fresh too. */
INPROF_API inprof_name inprof_capture_oldest_name(const inprof_capture *capture);

/* Copies a function's text and returns its name. It returns 0 if there is no room, and the sample
 * then counts as lost. */
INPROF_API inprof_name inprof_capture_define(inprof_capture *capture, inprof_text name,
                                             inprof_text file, uint32_t first_line);

/* Returns room for one function's name and one file's, since the handler's stack may be small. */
INPROF_API char *inprof_capture_scratch(inprof_capture *capture);

/* Defines a name that only code outside the handler can complete, with inprof_name_settle. */
INPROF_API inprof_name inprof_capture_define_provisional(inprof_capture *capture, inprof_text name,
                                                         inprof_text file, uint32_t first_line);

/* This is a frame that is not code, such as "(garbage collection)". It must last for ever. */
typedef struct inprof_marker {
    inprof_text text;
    inprof_name name;
} inprof_marker;

/* This initialises a marker from a string literal. */
#define INPROF_MARKER(literal)                                                                     \
    { {(literal), sizeof(literal) - 1}, 0 }

/* Adds a marker as the next frame. */
INPROF_API void inprof_capture_marker(inprof_capture *capture, inprof_marker *marker);

/* Adds the next frame, which is the caller of the last. `line` is 0 if it is not known. */
INPROF_API void inprof_capture_frame(inprof_capture *capture, inprof_name name, uint32_t line);

/* Drops the frames that have been added, so that a walk can begin again. */
INPROF_API void inprof_capture_forget_frames(inprof_capture *capture);

/* Returns whether the sample gets native frames. The runtime then says where its own lie among
 * them, by inprof_capture_entry or inprof_capture_callee. */
INPROF_API bool inprof_capture_is_native(const inprof_capture *capture);

/* Says that the frames so far run within the native frame that has this address on its stack. */
INPROF_API void inprof_capture_entry(inprof_capture *capture, uintptr_t stack_address);

/* Says that the next frame is a method that is written in C, as this function. */
INPROF_API void inprof_capture_callee(inprof_capture *capture, uintptr_t function);

/* Returns whether a loaded file has code there. That is only known while native frames are on. */
INPROF_API bool inprof_is_in_file(uintptr_t address);

/* Gives the sample its tags, or with NULL none. They need only live until this returns, and those
 * of a blocked thread not even that long. */
INPROF_API void inprof_capture_tags(inprof_capture *capture, inprof_tags *tags);

/* Returns the address of the interrupted instruction. */
INPROF_API uintptr_t inprof_capture_pc(const inprof_capture *capture);

/* Returns the range from the interrupted stack pointer to the top of the thread's stack, all of
 * which is readable. It is empty while the top is unknown, and on a stack that is not the thread's
 * own. */
INPROF_API inprof_range inprof_capture_stack(const inprof_capture *capture);

/* Returns whether an address is in the thread's stack but below the stack pointer, where nothing
 * lasts. */
INPROF_API bool inprof_capture_is_below_stack(const inprof_capture *capture, uintptr_t address);

/* Copies memory, and returns false if that is not mapped. It takes microseconds, so keep it off the
 * usual path. */
INPROF_API bool inprof_guarded_read(void *to, uintptr_t from, size_t size);

/* Calls `call` under the fault guard, and returns false if it does so or faults. It needs
 * inprof_fault_guard_install. Calls do not nest. */
INPROF_API bool inprof_capture_guarded(inprof_capture *capture,
                                       bool (*call)(inprof_capture *capture));

/* Returns false while the host has put another handler in the fault guard's place. The guard then
 * protects nothing. */
INPROF_API bool inprof_fault_guard_is_intact(void);

/* Returns the token that inprof_thread_bind gave the sampled thread, or 0. */
INPROF_API uintptr_t inprof_capture_token(const inprof_capture *capture);

/* Returns memory that is the thread's own, and is untouched between its samples. It may hold what
 * an earlier thread left. */
INPROF_API void *inprof_capture_memory(const inprof_capture *capture);

/* Each thread has this many queues of deferred samples. */
#define INPROF_DEFERRED_QUEUES 2

/* Puts the sample on a queue, with its time and weight, because the stack cannot be read just now.
 * A deferred sample that is never resolved counts as lost. */
INPROF_API void inprof_capture_defer(inprof_capture *capture, unsigned queue);

/* Returns whether the thread has samples on that queue. */
INPROF_API bool inprof_capture_has_deferred(const inprof_capture *capture, unsigned queue);

/* Gives the queue's samples the frames and tags that have been added so far, and forgets those.
 * Unless `whole` is true, the samples count as lost. */
INPROF_API void inprof_capture_resolve(inprof_capture *capture, unsigned queue, bool whole);

/* ---- Inside `capture_blocked` ---- */

/* Returns whether the thread has not run since the capture began, so that all that was read is
 * true. */
INPROF_API bool inprof_capture_is_still(const inprof_capture *capture);

/* Returns whether the thread is asleep in a call, and not held up by a page fault or the like. */
INPROF_API bool inprof_capture_is_asleep(const inprof_capture *capture);

/* Returns the kernel's id of the thread. */
INPROF_API int64_t inprof_capture_thread_id(const inprof_capture *capture);

/* Returns whether the thread's first function lies in that range, and false if that cannot be told.
 */
INPROF_API bool inprof_capture_began_in(const inprof_capture *capture, inprof_range code);

/* Drops the sample, because the thread is none of the program's, or is only kept for later use. */
INPROF_API void inprof_capture_dismiss(inprof_capture *capture);

#ifdef __cplusplus
}
#endif
#endif
