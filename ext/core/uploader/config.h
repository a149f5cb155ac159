/* What a host tells the uploader that it starts. They go through a socket, so that no credential is
 * in a command line or an environment. Context: anywhere but a signal handler. */
#ifndef INP_UPLOADER_CONFIG_H
#define INP_UPLOADER_CONFIG_H

#include <sys/types.h>

#include "options/destination.h"
#include "output/output.h"
#include "push/timing.h"

#define INP_UPLOADER_PROGRAM "inprof-uploader"

/* What is later written to its FIFO. It closes that when it has done what it could in this time. */
enum { INP_MESSAGE_FINISH = 'f', INP_MESSAGE_ROOT_EXITS = 's' };
#define INP_TIME_TO_FINISH (1600 * INP_MILLISECOND)

/* This one tells that a process is about to change its user, and nobody waits for it. */
enum { INP_MESSAGE_CHECK_USER = 'u' };

typedef struct inp_uploader_config {
    inp_destination destination;
    const char *directory;
    const char *checkpoint_directory; /* a directory, or NULL */
    inp_push_timing timing;
    uint64_t tree;
    int64_t since;
    pid_t root_pid;
    inp_output_kind kind;
    bool has_native_frames;
    bool is_shared;    /* other trees may record into the directory */
    bool is_temporary; /* nothing is to be left of it */
} inp_uploader_config;

bool inp_uploader_config_send(int socket, const inp_uploader_config *config);

/* The orders borrow from `storage`. */
bool inp_uploader_config_receive(int socket, inp_uploader_config *config, inp_buffer *storage);

/* The uploader's answer: NULL once it is ready. The second is false if it is not, or says nothing.
 */
bool inp_uploader_send_readiness(int socket, const inprof_error *failure);
bool inp_uploader_await_readiness(int socket, inprof_error *error);

#endif
