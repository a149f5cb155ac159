/* Asks Ruby to call back, with the GVL, at the interrupted thread's next safe point.
 * Context: the signal handler, on a Ruby thread; naming.c fills in the job at load. */
#ifndef INP_RUBY_CAPTURE_JOB_H
#define INP_RUBY_CAPTURE_JOB_H

#include <ruby.h>
#include <ruby/debug.h>
#include <ruby/version.h>

#include "inprof/runtime.h"

/* This is true where a postponed job is registered once and then triggered. */
#define INP_JOBS_ARE_PREREGISTERED (RUBY_API_VERSION_CODE >= 30300)

/* This describes inprof's postponed job. */
typedef struct inp_job {
#if INP_JOBS_ARE_PREREGISTERED
    rb_postponed_job_handle_t handle;
#else
    rb_postponed_job_func_t run;
    inprof_range runner; /* the code that takes jobs off the queue */
#endif
} inp_job;

/* This is the one job. */
extern inp_job inp_ruby_job;

/* Asks Ruby to run the job. */
void inp_job_request(const inprof_capture *capture);

#endif
