/* pprof messages. The seeds are not gzipped, so that changes reach the fields. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_exercise(fuzz_write("in.pb", (inprof_text){(const char *)data, size}));
    return 0;
}
