/* Jinja and Mako compile each template to Python. This gives such code its template's name, file
 * and lines. Context: as in capture/copies.h. No read here can fault. */
#ifndef INP_PYTHON_CAPTURE_TEMPLATES_H
#define INP_PYTHON_CAPTURE_TEMPLATES_H

#include "capture/scratch.h"

/* Writes a name such as `block body in shop/cart.html` over the draft, which must have the code's
 * first line and no file. False, with the draft as it was, unless the code is a template's. */
bool inp_template_name(inp_draft *draft, uintptr_t code, const inp_globals *globals);

/* Turns a line of the function with that name into its template's, or 0. False if that cannot be
 * read just now. */
bool inp_jinja_line(inprof_name name, inp_code_kind kind, uintptr_t globals, uint32_t *line,
                    inp_scratch *scratch);

#endif
