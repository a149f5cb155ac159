#include "tree/symbols_check.h"

#include "base/error.h"
#include "base/text.h"
#include "recording/file_names.h"
#include "symbols/elf/libdw.h"

bool inp_symbols_check(const inp_options *options, const inp_output *output, inprof_error *error) {
    bool is_view = output->kind == INP_OUTPUT_FILE &&
                   !inp_text_ends_with(inp_text_of(output->file), INP_RECORDING_SUFFIX);
    if (!options->native || !(is_view || options->destination.server)) return true;
    const char *failure = inp_libdw_load();
    return !failure ||
           inp_fail(error, INPROF_UNSUPPORTED,
                    "native frames would have no names in %s without libdw (libdw1 on Debian): "
                    "install it, or only record to a " INP_RECORDING_SUFFIX " file (%.600s)",
                    is_view ? "this output" : "a push", failure);
}
