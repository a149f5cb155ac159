/* Locks that belong to an open file, and so last until its last descriptor or mapping has gone,
 * whichever processes hold those. None of these waits. Context: anywhere but a signal handler. */
#ifndef INP_FILES_LINUX_FILE_LOCK_H
#define INP_FILES_LINUX_FILE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* What an open file holds. An exclusive lock needs a file that is open for writing. */
typedef enum inp_lock { INP_UNLOCKED, INP_SHARED, INP_EXCLUSIVE } inp_lock;

/* Changes the lock. It fails with EAGAIN, and keeps the old lock, if another is in the way. */
bool inp_file_lock(int fd, inp_lock lock);

/* Whether another open file holds a lock. Asking takes none, so it disturbs nobody. */
bool inp_file_is_locked(int fd);

/* Takes a shared lock on a number, which all that have the same /dev can see. It lasts as long as
 * the mapping that is returned, of one byte. NULL on failure. */
void *inp_number_lock(uint64_t number);

/* Whether any process holds a lock on that number. */
bool inp_number_is_locked(uint64_t number);

#endif
