#include <unistd.h>

#include "base/text.h"
#include "cli/doctor/findings.h"
#include "cli/view.h"
#include "terminal/terminal.h"

enum { PYTHON, RUBY };

static void put_summary(inp_findings *findings) {
    inp_text_writer *writer = &findings->writer;
    inp_text_writer_end_line(writer);
    inp_text_writer_style(writer, INP_STRONG);
    inp_text_writer_paragraph(
        writer, inp_text_of(findings->counts[INP_BROKEN]    ? "Profiling cannot work: see FAIL."
                            : findings->counts[INP_LIMITED] ? "Profiling works, with the limits "
                                                              "that are marked warn."
                                                            : "Profiling works."));
}

static int run(const inp_call *call) {
    if (call->operand_count)
        return inp_cli_wrong_call(call->command, "unexpected argument '%s'", call->operands[0]);
    inp_terminal terminal = inp_terminal_at(STDOUT_FILENO);
    inp_findings findings = {.writer = {.width = terminal.width, .color = terminal.has_color}};
    inp_buffer_printf(&findings.writer.out, "inprof " INPROF_VERSION "\n\n");
    inp_examine_languages(&findings, call->values[PYTHON], call->values[RUBY]);
    inp_examine_system(&findings);
    put_summary(&findings);
    inprof_error error;
    int status = inp_view_print(inp_text_writer_close(&findings.writer, true, &error), &error);
    return findings.counts[INP_BROKEN] ? INP_EXIT_FAILURE : status;
}

const inp_command inp_doctor_command = {
    .name = "doctor",
    .usage = "[--python PATH] [--ruby PATH]",
    .summary = "Check what works on this machine, and say how to mend what does not",
    .details = "  --python PATH          check this Python, and not the one that is found\n"
               "  --ruby PATH            the same for Ruby\n"
               "\nThe exit status is 1 only if profiling cannot work.\n",
    .flags = {[PYTHON] = {.name = "--python"}, [RUBY] = {.name = "--ruby"}},
    .run = run,
};
