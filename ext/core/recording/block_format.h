/* How a block of docs/format.md is framed. Context: any. */
#ifndef INP_RECORDING_BLOCK_FORMAT_H
#define INP_RECORDING_BLOCK_FORMAT_H

/* This is the version that this release writes. */
#define INP_FORMAT_VERSION 1

/* Every block begins with these bytes: MessagePack's marker of an array of five, and a name. */
#define INP_BLOCK_MAGIC "\x95\xa6inprof"

/* This is the number of those bytes. */
#define INP_BLOCK_MAGIC_SIZE 8

/* A head has this many bytes: the magic, the version, and the size and the checksum of the body. */
#define INP_BLOCK_HEAD_SIZE 19

#endif
