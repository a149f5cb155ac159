#include "source/syntax.h"

#include "base/text.h"

static const char *const suffixes[] = {
    [INP_SYNTAX_PYTHON] = "py pyw pyi py3 ipy wsgi tac rpy",
    [INP_SYNTAX_CYTHON] = "pyx pxd pxi",
    [INP_SYNTAX_RUBY] = "rb rbw ru rake gemspec thor cap podspec",
    [INP_SYNTAX_BRACES] = "c h cc cpp cxx c++ C hh hpp hxx h++ H inc inl ipp tcc tpp src cu cuh m "
                          "mm rs go zig d java kt scala cs swift js mjs cjs ts y",
    [INP_SYNTAX_MARKUP] = "erb rhtml html htm jinja jinja2 j2 mako tmpl tpl",
    [INP_SYNTAX_OTHER] =
        "haml slim jbuilder builder rabl rsb ruby arb prawn f for f77 f90 f95 f03 f08 F "
        "F90 s S asm",
};

/* Files of these kinds are templates if they lie in a directory of that name. */
static const char template_suffixes[] = "txt xml svg md sql csv tex json";

static const char ruby_names[] = "Rakefile rakefile Gemfile Guardfile Capfile Thorfile Fastfile";

/* The headers of C++'s own library have no suffix. */
static const char cxx_headers[] = "/include/c++/";

inprof_text inp_base_name(inprof_text path) {
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? inp_text_from(path, (size_t)(slash - path.data) + 1) : path;
}

inp_syntax inp_syntax_of_name(inprof_text name) {
    inprof_text base = inp_base_name(name);
    if (inp_word_is_among(base, ruby_names)) return INP_SYNTAX_RUBY;
    const char *dot = base.size ? memrchr(base.data, '.', base.size) : NULL;
    if (!dot) return inp_has_part(name, cxx_headers) ? INP_SYNTAX_BRACES : INP_SYNTAX_UNKNOWN;
    inprof_text suffix = inp_text_from(base, (size_t)(dot - base.data) + 1);
    for (inp_syntax syntax = INP_SYNTAX_PYTHON; syntax < INP_LENGTH(suffixes); syntax++)
        if (inp_word_is_among(suffix, suffixes[syntax])) return syntax;
    bool is_template =
        inp_word_is_among(suffix, template_suffixes) && inp_has_part(name, "/templates/");
    return is_template ? INP_SYNTAX_MARKUP : INP_SYNTAX_UNKNOWN;
}

static inp_syntax syntax_of_line(inprof_text line) {
    if (inp_indent_of(line) > 0) return INP_SYNTAX_UNKNOWN;
    if (inp_text_starts_with(line, "import ") ||
        (inp_text_starts_with(line, "from ") && inp_has_part(line, " import ")) ||
        (inp_begins_with_word(line, "def async class for while") && inp_text_ends_with(line, ":")))
        return INP_SYNTAX_PYTHON;
    if (inp_text_starts_with(line, "def "))
        return inp_has_part(line, "):") ? INP_SYNTAX_PYTHON : INP_SYNTAX_RUBY;
    if (inp_text_is(line, "end") || inp_text_starts_with(line, "require ") ||
        inp_text_starts_with(line, "require_relative "))
        return INP_SYNTAX_RUBY;
    return INP_SYNTAX_UNKNOWN;
}

inp_syntax inp_syntax_of_script(const inp_lines *lines) {
    inprof_text first = inp_lines_at(lines, 1);
    if (inp_text_starts_with(first, "#!")) {
        if (inp_has_part(first, "python")) return INP_SYNTAX_PYTHON;
        if (inp_has_part(first, "ruby")) return INP_SYNTAX_RUBY;
    }
    inp_syntax syntax = INP_SYNTAX_UNKNOWN;
    for (uint32_t line = 1; !syntax && line <= inp_lines_count(lines); line++)
        syntax = syntax_of_line(inp_lines_at(lines, line));
    return syntax;
}
