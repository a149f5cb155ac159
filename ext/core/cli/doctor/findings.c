#include "cli/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static void put_words(inp_sheet *sheet, const char *format, va_list arguments) {
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    inp_sheet_paragraph(sheet, inp_text_of(text));
}

void inp_found(inp_findings *findings, inp_verdict verdict, const char *subject, const char *format,
               ...) {
    static const struct {
        const char *word;
        inp_ink ink;
    } marks[] = {[INP_FINE] = {"ok", INP_GREEN},
                 [INP_ABSENT] = {"-", INP_FAINT},
                 [INP_LIMITED] = {"warn", INP_YELLOW},
                 [INP_BROKEN] = {"FAIL", INP_RED}};
    inp_sheet *sheet = &findings->sheet;
    findings->counts[verdict]++;
    inp_sheet_ink(sheet, marks[verdict].ink);
    inp_buffer_printf(&sheet->out, "%-6s", marks[verdict].word);
    inp_sheet_ink(sheet, INP_PLAIN);
    inp_buffer_printf(&sheet->out, "%-13s", subject);
    va_list arguments;
    va_start(arguments, format);
    put_words(sheet, format, arguments);
    va_end(arguments);
}

void inp_found_remedy(inp_findings *findings, const char *format, ...) {
    inp_buffer_printf(&findings->sheet.out, "%19sfix: ", "");
    va_list arguments;
    va_start(arguments, format);
    put_words(&findings->sheet, format, arguments);
    va_end(arguments);
}
