/* The sampler's options as flags. Context: anywhere but a signal handler. */
#ifndef INP_CLI_SAMPLING_FLAGS_H
#define INP_CLI_SAMPLING_FLAGS_H

#include "cli/command.h"
#include "options/options.h"

/* These are the flags of every command that samples, for its table of flags. */
#define INP_SAMPLING_FLAGS                                                                         \
    {"--rate", .letter = "-r"}, {.name = "--mode"}, {.name = "--alloc-interval"},                  \
        {.name = "--tags"}, {"--native", .is_switch = true},                                       \
        {"--subprocesses", .is_switch = true}, {.name = "--max-depth"}, {.name = "--timer"},       \
        {.name = "--signal"}, {"--command-line", .is_switch = true}, {                             \
        .name = "--max-size"                                                                       \
    }

/* This is the help text of INP_SAMPLING_FLAGS. */
#define INP_SAMPLING_DETAILS                                                                       \
    "  --mode MODE,...        cpu; wall, which adds waits; alloc, for allocations;\n"              \
    "                         several, as in wall,alloc; or all\n"                                 \
    "  -r, --rate HZ          samples for each second of a thread's time (100)\n"                  \
    "  --alloc-interval N     allocations for each sample of alloc mode (1024)\n"                  \
    "  --tags KEY=VALUE,...   tags for every sample\n"                                             \
    "  --native               frames of C, C++, Rust and Numba too\n"                              \
    "  --no-subprocesses      leave out what the interpreters themselves start\n"                  \
    "  --command-line         keep each process's arguments, and any passwords in them\n"          \
    "  --max-depth FRAMES     a deeper stack keeps both ends (1024)\n"                             \
    "  --max-size BYTES       of the whole process tree's recording (1GiB)\n"                      \
    "  --timer TIMER          auto, perf, thread or itimer\n"                                      \
    "  --signal SIGNAL        for a program that owns SIGPROF\n"

/* These are the flags of every command that pushes. */
#define INP_PUSH_FLAGS                                                                             \
    {.name = "--server"}, {.name = "--service"}, {.name = "--auth"}, {.name = "--tenant"},         \
        {.name = "--headers"}, {                                                                   \
        .name = "--labels"                                                                         \
    }

/* This is the help text of INP_PUSH_FLAGS. */
#define INP_PUSH_DETAILS                                                                           \
    "  --server URL           a Pyroscope server to push to\n"                                     \
    "  --service NAME         under which it shows the profiles\n"                                 \
    "  --auth USER:PASSWORD   for basic auth; INPROF_AUTH keeps it out of a shell's history\n"     \
    "  --tenant ID            for a server that has several\n"                                     \
    "  --headers NAME=VALUE,...  further headers for each request\n"                               \
    "  --labels LABEL,...     which of pid, thread_id and thread_name to push too\n"

/* Reads each of the command's flags from `first` on as the option of that name, with `_` for `-`.
 * It masks credentials in this process's command line. */
bool inp_sampling_flags_read(const inp_call *call, size_t first, inp_options *options,
                             inprof_error *error);

/* Reads the value of `--duration`. A `text` of NULL gives 0. */
bool inp_duration_flag_read(const char *text, uint64_t *nanoseconds, inprof_error *error);

#endif
