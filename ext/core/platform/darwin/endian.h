/* Stands in for Linux's <endian.h>. Context: any. */
#ifndef INP_PLATFORM_DARWIN_ENDIAN_H
#define INP_PLATFORM_DARWIN_ENDIAN_H

#include <libkern/OSByteOrder.h>

/* This turns a big-endian word of 32 bits into a number. */
#define be32toh(word) OSSwapBigToHostInt32(word)

/* This turns a big-endian word of 64 bits into a number. */
#define be64toh(word) OSSwapBigToHostInt64(word)

#endif
