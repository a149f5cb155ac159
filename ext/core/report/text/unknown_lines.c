#include "report/text/unknown_lines.h"

#include "base/text.h"
#include "report/text/numbers.h"

static bool is_interpreted(const inprof_profile *profile, uint32_t index) {
    const inp_function *function = inp_function_at(profile, index);
    return function->file && !function->module &&
           !inp_text_is(inp_string_at(profile, function->file), INP_FILE_OF_LINELESS_KERNEL);
}

bool inp_line_is_unknown(inp_function_label label) {
    return label.line == 0 && !label.profile->has_imports &&
           is_interpreted(label.profile, label.function);
}

static bool ends_in_unknown_line(const inprof_profile *profile, uint32_t stack) {
    for (; stack != INP_NODE_ROOT; stack = inp_node_at(profile, stack)->caller) {
        const inp_node *node = inp_node_at(profile, stack);
        if (is_interpreted(profile, node->function))
            return inp_line_is_unknown((inp_function_label){profile, node->function, node->line});
    }
    return false;
}

void inp_view_unknown_lines(const inprof_profile *profile, inp_buffer *out) {
    enum { ONE_IN = 100 };
    inp_sample_type type = inp_shown_sample_type(profile);
    int64_t unknown = 0, whole = profile->total.of[type];
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if (ends_in_unknown_line(profile, inp_site_at(profile, site)->stack))
            unknown = inp_sum(unknown, inp_total_at(profile, site)->of[type]);
    if (unknown == 0 || unknown < whole / ONE_IN) return;
    inp_buffer_printf(out,
                      "%s has an unknown line: " INP_WHY_LINE_IS_UNKNOWN
                      ". A run without the JIT shows the lines.",
                      inp_format_share((uint64_t)unknown, (uint64_t)whole).text);
}
