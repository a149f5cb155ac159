/* The `inprof` executable of a build that only reads profiles. */
#include "inprof/profile.h"

int main(int argc, char **argv) {
    return inprof_main(argc, argv);
}
