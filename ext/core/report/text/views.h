/* The sections of `inprof report`, some of which other views use too. Context: anywhere but a
 * signal handler. Running out of memory sets the output's `failed`. */
#ifndef INP_REPORT_TEXT_VIEWS_H
#define INP_REPORT_TEXT_VIEWS_H

#include "analysis/call_tree.h"
#include "analysis/ranking.h"
#include "report/text/writer.h"

/* Writes a report's table without its header. It fails if no sample has the writer's key. */
bool inp_view_table(inp_text_writer *writer, const inprof_profile *profile, inprof_error *error);

/* Writes the header, which says what was sampled and what was lost. */
void inp_view_header(inp_text_writer *writer, const inprof_profile *profile);

/* Returns whether there are samples to show. If not, it writes why. */
bool inp_view_has_samples(inp_text_writer *writer, const inprof_profile *profile);

/* Writes the header, and then does what inp_view_has_samples does. */
bool inp_view_opening(inp_text_writer *writer, const inprof_profile *profile);

/* Appends a sentence that says why a profile has nothing to show. */
void inp_view_emptiness(const inprof_profile *profile, inp_buffer *out);

/* Appends "none", or the losses of each type with their causes, with no end of line. */
void inp_view_losses(const inprof_profile *profile, inp_buffer *out);

/* Writes a ranking as a table. */
void inp_view_ranking(inp_text_writer *writer, const inp_ranking *ranking);

/* Writes at most `most` of a ranking's rows, indented to go under a tag's value. */
void inp_view_hottest(inp_text_writer *writer, const inp_ranking *ranking, size_t most);

/* Returns the label of a ranking's row. */
inp_function_label inp_function_label_of_row(const inp_ranking *ranking, const inp_row *row);

/* Returns the breakdown columns that suit the profile and the writer's width, and sets the writer's
 * `other_measure`. */
inp_breakdown_layout inp_breakdown_layout_for(inp_text_writer *writer,
                                              const inprof_profile *profile);

/* Writes the headings of the writer's breakdown columns, or with `is_blank` as many spaces. */
void inp_view_breakdown_heading(inp_text_writer *writer, bool is_blank);

/* Writes one row's breakdown columns, if the writer has any. */
void inp_view_breakdown(inp_text_writer *writer, const inp_breakdown *breakdown);

/* Appends the time in each thread state in words, with no end of line. */
void inp_view_states(const inp_breakdown *breakdown, inp_buffer *out);

/* Appends a comma, and the breakdown as the JSON member `key`. */
void inp_json_breakdown(inp_buffer *out, const char *key, const inprof_profile *profile,
                        const inp_breakdown *breakdown);

/* Writes the heaviest branches of a call tree. */
void inp_view_tree(inp_text_writer *writer, const inp_call_tree *tree);

/* Returns the label of a call tree's branch. */
inp_function_label inp_function_label_of_branch(const inp_call_tree *tree,
                                                const inp_branch *branch);

/* A cut picks the heaviest branches of a tree. Ties are taken in order, so whatever is kept has its
 * caller kept. */
typedef struct inp_tree_cut {
    int64_t least;
    size_t ties_left;
} inp_tree_cut;

/* Returns the cut that keeps `count` branches. */
inp_tree_cut inp_tree_cut_to(inp_text_writer *writer, const inp_call_tree *tree, size_t count);

/* Returns whether the cut keeps a branch. Ask it about each branch but the root, in order. */
bool inp_tree_cut_keeps(inp_tree_cut *cut, const inp_branch *branch);

/* Appends the JSON members `stats`, `type`, `unit` and `total`, with no comma around them. */
void inp_json_profile(inp_buffer *out, const inprof_profile *profile, inp_sample_type type);

/* Appends the JSON members `name`, `file` and `line`, with no comma around them. */
void inp_json_function(inp_buffer *out, inp_function_label label);

/* Appends a ranking as the JSON member `functions` or `lines`. */
void inp_json_ranking(inp_text_writer *writer, const inp_ranking *ranking);

/* Appends a call tree as the JSON member `tree`. */
void inp_json_tree(inp_text_writer *writer, const inp_call_tree *tree);

#endif
