/* The parts of `inprof diff`. Context: anywhere but a signal handler. Running out of memory sets
 * the output's `failed`. */
#ifndef INP_REPORT_DIFF_VIEWS_H
#define INP_REPORT_DIFF_VIEWS_H

#include "diff/diff.h"
#include "report/text/numbers.h"
#include "report/text/writer.h"

/* diff_words.c. An amount on the current basis, such as "2.01 s", "400.0 ms/s" or "12.5%". */
inp_formatted inp_diff_format_rate(const inp_diff *diff, double rate);

/* Such as "+200%", "new" or "gone". */
inp_formatted inp_diff_format_growth(const inp_change *change);

/* Sentences on the current basis: what became of the whole, and which functions changed. */
void inp_diff_put_whole(inp_buffer *out, const inp_diff *diff);
void inp_diff_put_functions(inp_buffer *out, const inp_diff *diff);

/* The lines that a comparison begins with: its verdict, its basis, and why that one. The verdicts
 * are the same afterwards. */
void inp_diff_put_summary(inp_buffer *out, inp_diff *diff);

/* diff_text.c and diff_json.c. The text may leave other verdicts than it found. */
void inp_diff_put_text(inp_text_writer *writer, inp_diff *diff);
void inp_diff_put_json(inp_text_writer *writer, inp_diff *diff);

/* What `--fail-over` found. */
typedef enum inp_gate_result { INP_GATE_PASSED, INP_GATE_FAILED, INP_GATE_UNKNOWN } inp_gate_result;

/* diff_gate.c. Tells whether anything really grew by more than `limit`, which is 0.2 for 20%.
 * Unless it passes, `reason` says what did, or why that cannot be told. */
inp_gate_result inp_diff_gate(inp_diff *diff, double limit, inprof_error *reason);

static inline inp_function_label inp_diff_function_label(const inp_diff_row *row) {
    return (inp_function_label){row->profile, row->function,
                                inp_function_at(row->profile, row->function)->first_line};
}

static inline inprof_text inp_diff_name(const inp_diff_row *row) {
    return inp_string_at(row->profile, inp_function_at(row->profile, row->function)->name);
}

#endif
