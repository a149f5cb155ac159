/* The self-tests, each a job for an inp_subprocess. A test spins at 1,000 Hz asked, for 0.2 s of
 * CPU and then until it has some samples, and prints lines that begin with "inprof:" and a word:
 *
 *   version TEXT      of the interpreter
 *   unsupported       inprof does not serve that version
 *   installed TEXT    the version of inprof there, unless there is none
 *   error TEXT        why it could not load or sample
 *   result CLOCK SAMPLED RATE TIMER     the first two in nanoseconds
 *
 * Context: a forked child. */
#ifndef INP_CLI_DOCTOR_WORKLOADS_H
#define INP_CLI_DOCTOR_WORKLOADS_H

/* Executes the Python at `path` with the self-test. */
void inp_try_python(const void *path);

/* Executes the Ruby at `path` with the self-test. */
void inp_try_ruby(const void *path);

/* Runs the self-test in C. It ignores `path`. */
void inp_try_c(const void *path);

#endif
