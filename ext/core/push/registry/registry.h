/* The list of exporters. Nothing else outside an exporter's folder names one.
 * Context: anywhere but a signal handler. */
#ifndef INP_PUSH_REGISTRY_REGISTRY_H
#define INP_PUSH_REGISTRY_REGISTRY_H

#include "push/exporter.h"

/* Returns the exporter of that name, or NULL if there is none. A name of NULL gives the default. */
const inp_exporter *inp_exporter_find(const char *name);

#endif
