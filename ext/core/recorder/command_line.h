/* What a recording keeps of the process's command line, whose arguments often hold passwords.
 * Context: anywhere but a signal handler. */
#ifndef INP_RECORDER_COMMAND_LINE_H
#define INP_RECORDER_COMMAND_LINE_H

#include "base/buffer.h"
#include "options/options.h"

/* Appends the program and its script or module to `command`, or every argument under the option
 * `command_line`. A NUL follows each. */
void inp_command_line_read(const inp_options *options, inp_buffer *command);

/* Appends the program and its script or module, given the arguments of a process that runs the file
 * `executable`. A NUL must follow `arguments`. */
void inp_command_line_shorten(inprof_text arguments, const char *executable, inp_buffer *command);

#endif
