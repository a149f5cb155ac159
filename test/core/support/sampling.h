/* Runs the sampler on the fake runtime, and sums up what it saw. */
#ifndef TEST_SAMPLING_H
#define TEST_SAMPLING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "base/text.h"
#include "fake_runtime.h"

/* Each test runs in a new directory, which is also TMPDIR, and leaves nothing sampling. */
int sampling_set_up(void **state);
int sampling_tear_down(void **state);

#define SAMPLING_TEST(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, sampling_set_up, sampling_tear_down)
#define SAMPLING_TEST_WITH(test, options)                                                          \
    { #test " " options, test, sampling_set_up, sampling_tear_down, options }
#define UNDER_EACH_TIMER(test)                                                                     \
    SAMPLING_TEST_WITH(test, "timer=perf"), SAMPLING_TEST_WITH(test, "timer=thread"),              \
        SAMPLING_TEST_WITH(test, "timer=itimer")

/* `options` are NAME=VALUE, between spaces. */
bool try_start(const char *options, inprof_error *error);

/* Adds the test's own options, if `state` has any. Skips the test where perf is forbidden. */
void start_sampling(void **state, const char *options);

/* Returns the session, or NULL. No other thread may stop it meanwhile. */
struct inp_session *current_session(void);

/* As inprof_park, which gives up on a drain thread that gets no core. This waits until it is gone.
 */
bool park_drain(void);

/* These fail the test on an error or a warning. The profiles last until the test ends. */
inprof_profile *stop_sampling(void);
inprof_profile *load_recording(const char *path);
inprof_profile *keep_profile(inprof_profile *profile);

/* A count of the profile's, or of inprof_stats if that is NULL. Causes of loss go by their name. */
uint64_t figure(const inprof_profile *profile, const char *name);

typedef struct sample_total {
    uint64_t count;
    uint64_t cpu; /* nanoseconds */
} sample_total;

/* Of the samples whose leaf has that name, or of all if it is NULL. */
sample_total total_in(const inprof_profile *profile, const char *leaf);

/* Runs the next statement for each sample. */
#define FOR_EACH_SAMPLE(sample, profile)                                                           \
    for (const inprof_sample *(sample) = first_sample(profile); (sample); (sample) = next_sample())
const inprof_sample *first_sample(const inprof_profile *profile);
const inprof_sample *next_sample(void);

bool has_leaf(const inprof_sample *sample, const char *name);
inprof_text tag_of(const inprof_sample *sample, const char *key); /* empty if there is none */

#define assert_near(actual, expected, share)                                                       \
    assert_in_range(actual, (uint64_t)((double)(expected) * (1 - (share))),                        \
                    (uint64_t)((double)(expected) * (1 + (share))))

/* Each thread gets a pointer to its size_t number. Returns once all have ended. */
void run_threads(size_t count, void *(*run)(void *number));

size_t count_files(const char *pattern);
void limit_file_size(uint64_t size);

#endif
