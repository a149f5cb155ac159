/* The process that pushes for a host which was started with `server`. It follows the family's
 * recording, so neither a fork nor the network concerns the host. Context: a process of its own. */
#ifndef INP_PUSH_UPLOADER_H
#define INP_PUSH_UPLOADER_H

/* Reads its orders from standard input, and returns an exit status. */
int inp_uploader_main(void);

#endif
