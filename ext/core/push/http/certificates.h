/* Finds the certificate authorities, and keeps them within reach of a process that changes its
 * user. Context: anywhere but a signal handler or a host, since it changes the environment. */
#ifndef INP_PUSH_HTTP_CERTIFICATES_H
#define INP_PUSH_HTTP_CERTIFICATES_H

#include "base/buffer.h"

/* Returns the path of the bundle that the environment names, or else that of the system, or NULL.
 */
const char *inp_certificates_find_bundle(void);

/* Makes the paths in the environment absolute, before the process leaves its working directory. */
void inp_certificates_resolve(void);

/* Returns all the authorities as one bundle, which is empty if the environment names none. */
inp_buffer inp_certificates_read(void);

/* Points the environment to a copy of `before`, a result of inp_certificates_read, if some of that
 * can no longer be read. Returns whether it has done so. */
bool inp_certificates_fall_back(const inp_buffer *before);

#endif
