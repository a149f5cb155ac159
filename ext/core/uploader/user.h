/* Decides which user the uploader and its monitor run as. Both follow a host that gives up its
 * privileges for good. While the host keeps them, the uploader alone gives them up as soon as
 * another user can write what it reads. Context: the uploader or its monitor, between requests. */
#ifndef INP_UPLOADER_USER_H
#define INP_UPLOADER_USER_H

#include "os/identity.h"
#include "uploader/state.h"

/* Returns true, with the host's identity, if that differs from this process's and can no longer
 * change. Once the root process has ended, its orphans are the host. If the host has become another
 * user, this also gives its files to that user. */
bool inp_uploader_find_host(const inp_uploader *self, inp_identity *host);

/* Returns true, with the identity to read the recordings as, if this process is too privileged to
 * read them safely. */
bool inp_uploader_find_reader(const inp_uploader *self, inp_identity *reader);

/* Switches to an identity, and keeps the directory, the libraries and the certificates within
 * reach. Returns false if the kernel refuses. */
bool inp_uploader_switch_user(inp_uploader *self, const inp_identity *identity);

#endif
