#include "report/html/assets.h"

#include "base/text.h"
#include "platform/libc.h"

#define FILE_OF_PAGE(name) ".incbin \"report/html/page/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
    __attribute__((visibility("hidden"))) extern const char(symbol)[] __asm__(#symbol);            \
    __asm__(".pushsection " INP_READ_ONLY_SECTION "\n" #symbol ":\n" files ".byte 0\n.popsection")

// clang-format off
EMBED(inp_page_html, FILE_OF_PAGE("page.html"));
EMBED(inp_page_css, FILE_OF_PAGE("theme.css") FILE_OF_PAGE("page.css") FILE_OF_PAGE("panes.css")
      FILE_OF_PAGE("states.css"));
EMBED(inp_page_js,
      FILE_OF_PAGE("dom.js")
      FILE_OF_PAGE("format.js")
      FILE_OF_PAGE("profile.js")
      FILE_OF_PAGE("namesakes.js")
      FILE_OF_PAGE("state.js")
      FILE_OF_PAGE("selection.js")
      FILE_OF_PAGE("thread_states.js")
      FILE_OF_PAGE("costs.js")
      FILE_OF_PAGE("significance.js")
      FILE_OF_PAGE("changes.js")
      FILE_OF_PAGE("call_tree.js")
      FILE_OF_PAGE("palette.js")
      FILE_OF_PAGE("flame_painter.js")
      FILE_OF_PAGE("flame_tip.js")
      FILE_OF_PAGE("flame.js")
      FILE_OF_PAGE("header.js")
      FILE_OF_PAGE("controls.js")
      FILE_OF_PAGE("labels.js")
      FILE_OF_PAGE("untagged.js")
      FILE_OF_PAGE("strip.js")
      FILE_OF_PAGE("lanes.js")
      FILE_OF_PAGE("table.js")
      FILE_OF_PAGE("source.js")
      FILE_OF_PAGE("main.js"));
// clang-format on

inprof_text inp_page_template(void) {
    return inp_text_of(inp_page_html);
}

void inp_page_put_style(inp_buffer *out) {
    inp_buffer_append(out, inp_page_css, strlen(inp_page_css));
}

/* The scripts are written as modules, so that the linter can check what each uses. One file cannot
 * import from itself, so here they become one script, less their `import` and `export`. */
void inp_page_put_script(inp_buffer *out) {
    for (inprof_text rest = inp_text_of(inp_page_js); rest.size > 0;) {
        bool is_import = inp_text_starts_with(rest, "import ");
        if (inp_text_starts_with(rest, "export ")) rest = inp_text_from(rest, strlen("export "));
        const char *end = memchr(rest.data, is_import ? ';' : '\n', rest.size);
        size_t size = end ? (size_t)(end - rest.data) + 1 : rest.size;
        if (!is_import) inp_buffer_append(out, rest.data, size);
        rest = inp_text_from(rest, size);
    }
}
