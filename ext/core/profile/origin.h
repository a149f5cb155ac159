/* Whose code a function is. Context: anywhere but a signal handler. */
#ifndef INP_PROFILE_ORIGIN_H
#define INP_PROFILE_ORIGIN_H

#include "profile/model.h"

/* This is whose code a function is. */
typedef enum inp_origin {
    INP_ORIGIN_OWN,     /* It is the program's. */
    INP_ORIGIN_PACKAGE, /* It is an installed package's or gem's. */
    INP_ORIGIN_RUNTIME, /* It is the interpreter's, the standard library's or the system's. */
    INP_ORIGIN_BUILTIN, /* It has no file. */
    INP_ORIGIN_MARKER   /* It is not code, as `(lost)` is not. */
} inp_origin;

/* Returns whose code a function is. */
inp_origin inp_origin_of(const inprof_profile *profile, uint32_t function);

/* Returns a library's file as it is known within its installation, such as `django/urls/base.py`.
 */
inprof_text inp_origin_short_file(inprof_text file);

/* Returns whether a function is among those by which an interpreter reaches a program's first
 * frame. */
bool inp_origin_is_launcher(inprof_text name);

/* Returns whether the frames above a function are a launcher's too, although they look like a
 * program's. */
bool inp_origin_begins_program(inprof_text name);

#endif
