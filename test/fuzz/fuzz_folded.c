/* Folded text in any encoding, and gzip. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_exercise(fuzz_write("in.folded", (inprof_text){(const char *)data, size}));
    return 0;
}
