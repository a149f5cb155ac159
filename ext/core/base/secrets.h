/* Credentials that this process knows of, so that nothing which it records or says holds them.
 * Context: anywhere but a signal handler. One thread at a time may add; any may mask. */
#ifndef INP_BASE_SECRETS_H
#define INP_BASE_SECRETS_H

#include "inprof/common.h"

/* Keeps a copy for ever. Text of under 4 bytes would match by chance, and is ignored. */
void inp_secrets_add(inprof_text secret);

/* Overwrites each known credential with asterisks, even one that the end of the text has cut. */
void inp_secrets_mask(char *text, size_t size);

#endif
