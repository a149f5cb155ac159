/* The ways in which a process comes to be sampled. Context: anywhere. */
#ifndef INP_TREE_ORIGIN_H
#define INP_TREE_ORIGIN_H

/* This says how a process came into its process tree. */
typedef enum inp_process_origin {
    INP_STARTED, /* The program called start or run. */
    INP_FORKED,  /* The process was forked from one that was being sampled. */
    INP_EXECED,  /* The program found a child config in its environment. */
    INP_ATTACHED /* `inprof attach` asked for it, or for a process that it was forked from. */
} inp_process_origin;

#endif
