/* Whose code a function is. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_ORIGIN_H
#define INP_PROFILE_ORIGIN_H

#include "profile/model.h"

typedef enum inp_origin {
    INP_ORIGIN_OWN,     /* the program's */
    INP_ORIGIN_PACKAGE, /* an installed package's or gem's */
    INP_ORIGIN_RUNTIME, /* the interpreter's, the standard library's or the system's */
    INP_ORIGIN_BUILTIN, /* it has no file */
    INP_ORIGIN_MARKER   /* not code, such as `(lost)` */
} inp_origin;

inp_origin inp_origin_of(const inprof_profile *profile, uint32_t function);

/* A library's file as it is known within its installation, such as `django/urls/base.py`. */
inprof_text inp_origin_short_file(inprof_text file);

/* Whether it is among the frames by which an interpreter reaches a program's first one. */
bool inp_origin_is_launcher(inprof_text name);

/* Whether the frames above it are a launcher's too, although they look like a program's. */
bool inp_origin_begins_program(inprof_text name);

#endif
