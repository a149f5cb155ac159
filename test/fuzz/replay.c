/* Runs a fuzz target on each file named, and on damaged copies that are the same on every run. */
#include <stdio.h>

#include "exercise.h"
#include "support/recordings.h"
#include "support/seeded.h"

enum { DAMAGED_COPIES = 40 };

static void replay(const char *path) {
    inp_buffer file = rec_read_file(path);
    uint8_t *bytes = (uint8_t *)file.data;
    const uint32_t size = (uint32_t)file.size;
    LLVMFuzzerTestOneInput(bytes, size);
    uint64_t seed = size;
    for (int i = 0; i < DAMAGED_COPIES; i++) {
        const uint32_t place = seeded_below(&seed, size);
        const uint8_t sound = bytes[place];
        bytes[place] ^= (uint8_t)(1 + seeded_below(&seed, 255));
        LLVMFuzzerTestOneInput(bytes, i % 4 ? size : place + 1);
        bytes[place] = sound;
    }
    inp_buffer_free(&file);
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        replay(arguments[i]);
    printf("%s: %d seeds, each with %d damaged copies\n", arguments[0], count - 1, DAMAGED_COPIES);
    return 0;
}
