/* What a host tells the uploader that it starts: first its config, and later control messages. The
 * config goes through a socket, so that no credential is in a command line or an environment.
 * Context: anywhere but a signal handler. */
#ifndef INP_UPLOADER_CONFIG_H
#define INP_UPLOADER_CONFIG_H

#include <sys/types.h>

#include "options/destination.h"
#include "output/output.h"
#include "push/timing.h"

/* This is the name of the uploader's executable. */
#define INP_UPLOADER_PROGRAM "inprof-uploader"

/* An uploader that is told to end has this many nanoseconds by default. It then closes its FIFO. */
#define INP_TIME_TO_FINISH (1600 * INP_MILLISECOND)

/* These are the control messages, of one byte each, that a host writes to the uploader's FIFO. */
enum {
    /* The uploader is to push what is left, and exit. */
    INP_MESSAGE_FINISH = 'f',
    /* It is to push what is left, and go on while any orphan lives. */
    INP_MESSAGE_ROOT_EXITS = 's',
    /* A process is about to change its user. Nobody waits for a reply. */
    INP_MESSAGE_CHECK_USER = 'u'
};

/* This is the uploader's config. */
typedef struct inp_uploader_config {
    inp_destination destination;
    const char *directory; /* The process tree records into this directory. */
    /* The push checkpoint goes here, or into `directory` if NULL. */
    const char *checkpoint_directory;
    inp_push_timing timing;
    uint64_t tree; /* This is the id of the process tree. */
    /* Samples from before this time, in microseconds since the Unix epoch, are left out. */
    int64_t since;
    pid_t root_pid;         /* This is the tree's root process. */
    inp_output_kind kind;   /* The tree has this kind of output. */
    bool has_native_frames; /* The uploader will need libdw to name frames. */
    bool is_shared;         /* Other trees may record into the directory. */
    bool is_temporary;      /* The directory is removed at the end. */
} inp_uploader_config;

/* Sends the config. Returns false if the socket fails. */
bool inp_uploader_config_send(int socket, const inp_uploader_config *config);

/* Receives a config, whose texts point into `storage`. Returns false if it is malformed, or of
 * another version of inprof. */
bool inp_uploader_config_receive(int socket, inp_uploader_config *config, inp_buffer *storage);

/* Tells the host that the uploader is ready if `failure` is NULL, and otherwise why it is not.
 * Returns false if the host has gone. */
bool inp_uploader_send_readiness(int socket, const inprof_error *failure);

/* Waits until the uploader is ready. Returns false if it reports a failure, or ends without a
 * reply. */
bool inp_uploader_await_readiness(int socket, inprof_error *error);

#endif
