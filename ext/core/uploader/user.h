/* Whom the uploader and its monitor run as. Both follow a host that gives up its privileges for
 * good. While the host keeps them, the uploader alone gives them up as soon as another user can
 * write what it reads. Context: the uploader or its monitor, between requests. */
#ifndef INP_UPLOADER_USER_H
#define INP_UPLOADER_USER_H

#include "os/identity.h"
#include "uploader/state.h"

/* Tells whether this process differs from a host that can no longer change, and gives that host's
 * identity if so. Once the first process has ended, its orphans are the host. A host that has
 * become another user is handed its files. */
bool inp_uploader_find_host(const inp_uploader *self, inp_identity *host);

/* Tells whether this process is too privileged to read the recordings, and as whom to do so. */
bool inp_uploader_find_reader(const inp_uploader *self, inp_identity *reader);

/* Takes that identity, and keeps the directory, the libraries and the certificates within reach. */
bool inp_uploader_switch_user(inp_uploader *self, const inp_identity *identity);

#endif
