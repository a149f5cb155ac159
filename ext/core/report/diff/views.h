/* The views of `inprof diff`, and its `--fail-over` gate. Context: anywhere but a signal handler.
 * Running out of memory sets the output's `failed`. */
#ifndef INP_REPORT_DIFF_VIEWS_H
#define INP_REPORT_DIFF_VIEWS_H

#include "diff/diff.h"
#include "report/text/numbers.h"
#include "report/text/writer.h"

/* Formats an amount on the current basis, as "2.01 s", "400.0 ms/s" or "12.5%". */
inp_formatted inp_diff_format_rate(const inp_diff *diff, double rate);

/* Formats a change's growth, as "+200%", "new" or "gone". */
inp_formatted inp_diff_format_growth(const inp_change *change);

/* Appends the lines that a comparison begins with: its verdict, its basis, and the reason for that.
 * It leaves the verdicts as they were. */
void inp_diff_put_summary(inp_buffer *out, inp_diff *diff);

/* Writes a comparison as text. It may leave the verdicts on another basis. */
void inp_diff_put_text(inp_text_writer *writer, inp_diff *diff);

/* Writes a comparison as JSON. */
void inp_diff_put_json(inp_text_writer *writer, inp_diff *diff);

/* This is what `--fail-over` found. */
typedef enum inp_gate_result { INP_GATE_PASSED, INP_GATE_FAILED, INP_GATE_UNKNOWN } inp_gate_result;

/* Checks whether anything really grew by more than `limit`, which is 0.2 for 20%. Unless the gate
 * passes, `reason` says what did, or why that is unknown. */
inp_gate_result inp_diff_gate(inp_diff *diff, double limit, inprof_error *reason);

/* Returns the label of a row's function. */
static inline inp_function_label inp_diff_function_label(const inp_diff_row *row) {
    return (inp_function_label){row->profile, row->function,
                                inp_function_at(row->profile, row->function)->first_line};
}

/* Returns the name of a row's function. */
static inline inprof_text inp_diff_name(const inp_diff_row *row) {
    return inp_string_at(row->profile, inp_function_at(row->profile, row->function)->name);
}

#endif
