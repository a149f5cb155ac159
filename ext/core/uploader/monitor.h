/* The process that a host starts to have its tree pushed. It reads no recording and talks to no
 * server: it forks the uploader for that, and forks it again if it is killed or needs another user.
 * It passes on the host's orders and the uploader's counts. Context: a process of its own. */
#ifndef INP_UPLOADER_MONITOR_H
#define INP_UPLOADER_MONITOR_H

/* Reads its orders from standard input, and returns an exit status. */
int inp_monitor_main(void);

#endif
