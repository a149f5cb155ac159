/* Live files. Their last rings are mostly zeros, so an input leaves those out. */
#include <unistd.h>

#include "exercise.h"

enum { FILE_SIZE = 256 * 1024 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_write("in.live", (inprof_text){(const char *)data, size});
    if (truncate(path, FILE_SIZE) == 0) fuzz_exercise(path);
    return 0;
}
