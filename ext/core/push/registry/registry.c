#include "push/registry/registry.h"

#include <string.h>

#include "push/pyroscope/pyroscope.h"

/* The first row is the default. */
static const inp_exporter *const exporters[] = {
    &inp_pyroscope_exporter,
};

const inp_exporter *inp_exporter_find(const char *name) {
    for (size_t i = 0; i < INP_LENGTH(exporters); i++)
        if (!name || strcmp(name, exporters[i]->name) == 0) return exporters[i];
    return NULL;
}
