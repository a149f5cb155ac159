/* What one file may cost, as "Bad input" in docs/command.md states it. Context: any. */
#ifndef INP_IO_INPUT_LIMITS_H
#define INP_IO_INPUT_LIMITS_H

enum {
    INP_MEBIBYTE = 1024 * 1024,

    /* A .pprof file is gzipped already when someone gzips it. */
    INP_MOST_GZIP_LAYERS = 2,
    /* Real profiles shrink up to some 50 times, and a bomb 1,000 times. */
    INP_MOST_GZIP_RATIO = 200,
    /* The ratio applies only beyond this size. */
    INP_FREELY_UNPACKED_BYTES = 32 * INP_MEBIBYTE,

    /* This bounds a line of folded text. */
    INP_MOST_LINE_BYTES = 16 * INP_MEBIBYTE,

    /* This bounds a pprof file once it is unpacked. */
    INP_MOST_PPROF_BYTES = 512 * INP_MEBIBYTE,
    /* This bounds each table of a pprof file. */
    INP_MOST_PPROF_ENTRIES = 8 * 1024 * 1024,
    /* This bounds the sample types of a pprof file. */
    INP_MOST_PPROF_TYPES = 64,
    /* One byte can name a location of many inlined frames. */
    INP_MOST_FRAMES_PER_BYTE = 16,

    /* This bounds the distinct names, stacks and tags that a pprof file or folded text brings. */
    INP_MOST_IMPORT_BYTES = 256 * INP_MEBIBYTE,

    /* One file gets no more warnings of damage than this. */
    INP_MOST_DAMAGE_WARNINGS = 10
};

#endif
