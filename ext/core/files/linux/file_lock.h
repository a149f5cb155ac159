/* Locks that belong to an open file, and so last until its last descriptor or mapping has gone,
 * whichever processes hold those. None of these waits. Context: anywhere but a signal handler. */
#ifndef INP_FILES_LINUX_FILE_LOCK_H
#define INP_FILES_LINUX_FILE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* This is the lock that an open file holds. An exclusive one needs the file to be open for writing.
 */
typedef enum inp_lock { INP_UNLOCKED, INP_SHARED, INP_EXCLUSIVE } inp_lock;

/* Changes the lock. It fails with EAGAIN, and keeps the old lock, if another is in the way. */
bool inp_file_lock(int fd, inp_lock lock);

/* Returns whether another open file holds a lock. Asking takes none, so it disturbs nobody. */
bool inp_file_is_locked(int fd);

/* Takes a shared lock on a number, which every process with the same /dev can see. Returns a
 * mapping of one byte that keeps the lock, or NULL. */
void *inp_number_lock(uint64_t number);

/* Returns whether any process holds a lock on that number. */
bool inp_number_is_locked(uint64_t number);

#endif
