#include "capture/job.h"

inp_job inp_ruby_job;

void inp_job_request(const inprof_capture *capture) {
#if INP_JOBS_ARE_PREREGISTERED
    (void)capture;
    rb_postponed_job_trigger(inp_ruby_job.handle);
#else
    /* The runner frees a job's slot before it reads it, so a job added just then could be mixed up
     * with another. The next sample asks again. */
    uintptr_t pc = inprof_capture_pc(capture);
    if (pc < inp_ruby_job.runner.start || pc >= inp_ruby_job.runner.end)
        rb_postponed_job_register_one(0, inp_ruby_job.run, NULL);
#endif
}
