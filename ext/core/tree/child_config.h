/* The text by which a process that comes through exec learns of its family. It is KEY=VALUE pairs
 * between ampersands, percent-encoded. A reader ignores keys that it does not know, since the two
 * sides may be of different releases. Context: anywhere but a signal handler. */
#ifndef INP_TREE_CHILD_CONFIG_H
#define INP_TREE_CHILD_CONFIG_H

#include <sys/types.h>

#include <inttypes.h>

#include "base/buffer.h"
#include "tree/tree.h"

#define INP_INVITATION_VARIABLE "_INPROF_FAMILY"

/* These two fields are looked for in the environments of other processes. */
#define INP_FAMILY_FIELD "family=%016" PRIx64
#define INP_HOST_PID_FIELD "&pid=%08x"

/* The process that hands the invitation on. Its pid is 0 if it is `inprof run`. */
typedef struct inp_host {
    uint64_t id;
    pid_t pid;
    bool owns_output;
} inp_host;

void inp_invitation_write(const inp_family *family, inp_host host, inp_buffer *out);

/* Fills in all that the text holds. The caller must release the tags in the options, even if it
 * fails. */
bool inp_invitation_read(const char *text, inp_family *family, inp_host *host);

/* For a forked child: changes the one in the environment in place, since setenv takes a lock. */
void inp_invitation_sign(uint64_t family, inp_host host);

#endif
