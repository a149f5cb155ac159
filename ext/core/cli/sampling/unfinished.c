/* Tells the views what only the sampler knows of a directory of parts. */
#include "cli/newest.h"
#include "output/parts.h"

const char *inp_explain_unfinished(const char *directory) {
    return inp_parts_are_in_use(directory)
               ? "its program is still running"
               : "its program was killed or exec'd another, and left no final file: `inprof "
                 "export` can make one";
}
