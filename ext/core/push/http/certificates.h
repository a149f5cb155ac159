/* Keeps the authorities that the environment names within reach of a process that changes its user.
 * Context: the uploader or its monitor. */
#ifndef INP_PUSH_CERTIFICATES_H
#define INP_PUSH_CERTIFICATES_H

#include "base/buffer.h"

/* Makes their paths absolute, for a process that is about to leave its working directory. */
void inp_certificates_resolve(void);

/* Gives them all as one bundle, which is empty if the environment names none. */
inp_buffer inp_certificates_read(void);

/* Has the environment name a copy of what was read before, if not all of that can be read any more.
 * Returns whether it has done so. */
bool inp_certificates_fall_back(const inp_buffer *before);

#endif
