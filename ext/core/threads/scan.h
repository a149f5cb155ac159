/* The thread scan. It finds the threads that have not announced themselves, forgets dead ones, and
 * checks each thread's samples against its CPU clock. What no sample stands for becomes a gap.
 * Context: anywhere but a signal handler, without the registry's lock. */
#ifndef INP_THREADS_SCAN_H
#define INP_THREADS_SCAN_H

#include "threads/sampled.h"

/* This says why a scan is made. */
typedef enum inp_scan_kind {
    INP_SCAN_ROUTINE, /* The drain thread makes these a few times a second. */
    INP_SCAN_AT_EDGE, /* The tags of every thread are about to change, so nothing may be put off. */
    INP_SCAN_LAST     /* Sampling is ending, so no signal that is still due will come. */
} inp_scan_kind;

/* Arms the threads that exist as sampling begins. Their CPU time so far does not count. */
void inp_threads_arm_existing(inp_threads *threads);

/* Makes one scan. After the threads have been disarmed it only accounts for their CPU time. */
void inp_threads_scan(inp_threads *threads, inp_scan_kind kind);

/* Hands over the inp_thread_gap items that scans have found. The caller records them, and frees
 * them with inp_thread_gaps_free. */
inp_buffer inp_threads_take_gaps(inp_threads *threads);

#endif
