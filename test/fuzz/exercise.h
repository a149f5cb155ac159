/* What the fuzz targets share. Context: libFuzzer's one thread. A broken promise aborts. */
#ifndef TEST_FUZZ_EXERCISE_H
#define TEST_FUZZ_EXERCISE_H

#include "base/text.h"
#include "profile/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file of that name in $FUZZ_SCRATCH. The path is valid until the next call. */
const char *fuzz_write(const char *name, inprof_text bytes);

/* Loads the file, and passes what was read through the filters, the views and the writers. */
void fuzz_exercise(const char *path);

#endif
