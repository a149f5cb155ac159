/* Profiles a C program by tag. Build and run it with:
 *
 *     make build/c/examples/embed && build/c/examples/embed embed.pb.gz
 *
 * With INPROF_NATIVE=1 it has its frames. Otherwise every stack is `(native thread)`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <inprof.h>

static unsigned count_primes(unsigned limit) {
    unsigned count = 0;
    for (unsigned number = 2; number < limit; number++) {
        unsigned divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        count += divisor * divisor > number;
    }
    return count;
}

static bool run_job(const char *name, unsigned limit, inprof_error *error) {
    inprof_tag job = {{"job", strlen("job")}, {name, strlen(name)}};
    inprof_tags *tags = inprof_tags_new(&job, 1, error);
    if (!tags) return false;
    inprof_tags_push(tags);
    printf("%u primes below %u\n", count_primes(limit), limit);
    inprof_tags_pop(tags);
    inprof_tags_release(tags);
    return true;
}

int main(int argc, char **argv) {
    const inprof_option options[] = {{"rate", "1000"}};
    inprof_error error;
    inprof_profile *profile = NULL;
    char *report = NULL;
    if (inprof_start(options, 1, NULL, &error) && run_job("small", 500000, &error) &&
        run_job("large", 2000000, &error) && inprof_stop(&profile, &error) &&
        (argc < 2 || inprof_profile_save(profile, argv[1], &error)))
        report = inprof_profile_report(profile, &(inprof_option){"by", "job"}, 1, &error);
    inprof_profile_free(profile);
    if (!report) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    fputs(report, stdout);
    free(report);
    return 0;
}
