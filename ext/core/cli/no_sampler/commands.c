/* Stands in for cli/sampling and cli/doctor in a build that only reads profiles. */
#include "cli/command.h"
#include "cli/newest.h"

#define REFUSAL                                                                                    \
    "needs the sampler, which runs on Linux, on x86-64 and AArch64. inprof was installed without " \
    "its sampler here, so it can only read profiles: use report, annotate, diff or export"

const inp_command inp_run_command = {"run", .refusal = REFUSAL};
const inp_command inp_attach_command = {"attach", .refusal = REFUSAL};
const inp_command inp_top_command = {"top", .refusal = REFUSAL};
const inp_command inp_push_command = {"push", .refusal = REFUSAL};
const inp_command inp_doctor_command = {"doctor", .refusal = REFUSAL};

/* A program on another system may be recording into a shared directory. */
const char *inp_explain_unfinished(const char *directory) {
    (void)directory;
    return "its program is still running, or left no final file: `inprof export` can make one";
}
