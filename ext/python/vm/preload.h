/* How a preloaded copy of inprof and an imported one, which may be of other releases, see to it
 * that only one samples. Nothing here may change: a new protocol takes a new name. Context: with an
 * attached thread state. */
#ifndef INP_PYTHON_VM_PRELOAD_H
#define INP_PYTHON_VM_PRELOAD_H

/* This is the function that the preloaded copy exports. */
#define INP_PRELOAD_ENTRY inprof_preloaded_1

/* This is that function's name, for dlsym. */
#define INP_PRELOAD_ENTRY_NAME "inprof_preloaded_1"

/* This is what the imported copy may ask. */
typedef enum inp_preload_request {
    INP_PRELOAD_IS_AT_WORK, /* whether it samples or stands by */
    INP_PRELOAD_GIVE_WAY    /* it ends that for good, and gives the signal up */
} inp_preload_request;

/* Answers a request, with 0 if it does not know it. */
typedef int inp_preload_entry(inp_preload_request request);

#endif
