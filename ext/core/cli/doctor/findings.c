#include "cli/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static void put_words(inp_text_writer *writer, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    inp_text_writer_paragraph(writer, inp_text_of(text));
}

void inp_found(inp_findings *findings, inp_verdict verdict, const char *subject, const char *format,
               ...) {
    static const struct {
        const char *word;
        inp_style style;
    } marks[] = {[INP_FINE] = {"ok", INP_GREEN},
                 [INP_ABSENT] = {"-", INP_FAINT},
                 [INP_LIMITED] = {"warn", INP_YELLOW},
                 [INP_BROKEN] = {"FAIL", INP_RED}};
    inp_text_writer *writer = &findings->writer;
    findings->counts[verdict]++;
    inp_text_writer_style(writer, marks[verdict].style);
    inp_buffer_printf(&writer->out, "%-6s", marks[verdict].word);
    inp_text_writer_style(writer, INP_PLAIN);
    inp_buffer_printf(&writer->out, "%-13s", subject);
    va_list arguments;
    va_start(arguments, format);
    put_words(writer, format, arguments);
    va_end(arguments);
}

void inp_found_remedy(inp_findings *findings, const char *format, ...) {
    inp_buffer_printf(&findings->writer.out, "%19sfix: ", "");
    va_list arguments;
    va_start(arguments, format);
    put_words(&findings->writer, format, arguments);
    va_end(arguments);
}
