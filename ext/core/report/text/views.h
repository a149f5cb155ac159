/* The parts of `inprof report`, some of which other views use too.
 * Context: anywhere but a signal handler. */
#ifndef INP_REPORT_TEXT_VIEWS_H
#define INP_REPORT_TEXT_VIEWS_H

#include "analysis/call_tree.h"
#include "analysis/ranking.h"
#include "report/text/writer.h"

/* report.c. The table alone. Fails if no sample has the writer's key. */
bool inp_view_table(inp_text_writer *writer, const inprof_profile *profile, inprof_error *error);

/* header.c. The second returns false, having said why, if there are no samples to show. The third
 * does both. */
void inp_view_header(inp_text_writer *writer, const inprof_profile *profile);
bool inp_view_has_samples(inp_text_writer *writer, const inprof_profile *profile);
bool inp_view_opening(inp_text_writer *writer, const inprof_profile *profile);

/* For a profile of which nothing shows: appends why, as a sentence. */
void inp_view_emptiness(const inprof_profile *profile, inp_buffer *out);

/* Appends "none", or the losses of each type with their causes, with no end of line. */
void inp_view_losses(const inprof_profile *profile, inp_buffer *out);

/* functions.c. The second is the few hottest, indented, under the line of a tag's value. */
void inp_view_ranking(inp_text_writer *writer, const inp_ranking *ranking);
void inp_view_hottest(inp_text_writer *writer, const inp_ranking *ranking, size_t most);
inp_function_label inp_function_label_of_row(const inp_ranking *ranking, const inp_row *row);

/* parts.c. The second and third write the columns that the writer's `breakdown_layout` names, if
 * any. */
inp_breakdown_layout inp_breakdown_layout_for(inp_text_writer *writer,
                                              const inprof_profile *profile);
void inp_view_breakdown_heading(inp_text_writer *writer, bool is_blank);
void inp_view_breakdown(inp_text_writer *writer, const inp_breakdown *breakdown);
/* The states in words, with no end of line. */
void inp_view_states(const inp_breakdown *breakdown, inp_buffer *out);
/* A comma, and a member of an object. */
void inp_json_breakdown(inp_buffer *out, const char *key, const inprof_profile *profile,
                        const inp_breakdown *breakdown);

/* tree.c */
void inp_view_tree(inp_text_writer *writer, const inp_call_tree *tree);
inp_function_label inp_function_label_of_branch(const inp_call_tree *tree,
                                                const inp_branch *branch);

/* Picks the `count` heaviest branches, if it is asked about each but the root in turn. Ties are
 * taken in order, so whatever is kept has its caller kept. */
typedef struct inp_tree_cut {
    int64_t least;
    size_t ties_left;
} inp_tree_cut;
inp_tree_cut inp_tree_cut_to(inp_text_writer *writer, const inp_call_tree *tree, size_t count);
bool inp_tree_cut_keeps(inp_tree_cut *cut, const inp_branch *branch);

/* json.c. Each appends members of an object, with no comma before or after them. */
void inp_json_profile(inp_buffer *out, const inprof_profile *profile, inp_sample_type type);
void inp_json_function(inp_buffer *out, inp_function_label label);
void inp_json_ranking(inp_text_writer *writer, const inp_ranking *ranking);
void inp_json_tree(inp_text_writer *writer, const inp_call_tree *tree);

/* An object, under the names of inprof_profile_stats. */
void inp_json_stats(inp_buffer *out, const inprof_profile *profile);

#endif
