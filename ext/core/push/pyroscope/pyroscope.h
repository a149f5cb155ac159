/* The exporter for Pyroscope's Push endpoint.
 * Context: that of push/exporter.h. */
#ifndef INP_PUSH_PYROSCOPE_PYROSCOPE_H
#define INP_PUSH_PYROSCOPE_PYROSCOPE_H

#include "push/exporter.h"

/* This is the exporter for Pyroscope. */
extern const inp_exporter inp_pyroscope_exporter;

#endif
