/* Gives a frame's function the name that a reader knows it by. Context: as in capture/copies.h. */
#ifndef INP_PYTHON_CAPTURE_NAMING_H
#define INP_PYTHON_CAPTURE_NAMING_H

#include "capture/code.h"

/* Defines a name such as `shop.cart.Cart.total`, fills it into `facts`, and keeps those in the
 * cache. The name stays 0 if the sampler has no room, or the globals are being moved. The frame
 * must be known to be running. `globals` is 0 if it is not yet set up, and then only its code is
 * read. */
void inp_naming_define(inprof_capture *capture, inp_copies *from, uintptr_t frame,
                       uintptr_t globals, inp_code_facts *facts);

/* Gives the variant for code whose names are kept by their module's text, or 0. `globals` may be
 * any number. */
uintptr_t inp_naming_variant(inprof_capture *capture, uintptr_t globals);

/* Does as inp_naming_variant for a running thread, and spares most of the reading if the globals
 * are long-lived. */
uintptr_t inp_naming_settled_variant(inprof_capture *capture, uintptr_t globals);

#endif
