/* The monitor: the process that a host starts to have its process tree pushed. It reads no
 * recording and talks to no server. It forks the uploader for that, and forks it again if it is
 * killed or must run as another user. It passes on the host's control messages and the uploader's
 * counters. Context: a process of its own. */
#ifndef INP_UPLOADER_MONITOR_H
#define INP_UPLOADER_MONITOR_H

/* Runs the monitor. It reads the config from standard input, and returns an exit status. */
int inp_monitor_main(void);

#endif
