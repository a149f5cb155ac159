/* How often a comparison is wrong, over seeded pairs of simulated programs sampled at 100 Hz. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "diff/diff.h"
#include "support/profiles.h"

enum { PAIRS = 200, FUNCTIONS = 40, MODULES = 5, SUBJECT = 0, TICK = 10000 };

/* The first function has a tenth of the time, and the others' parts fall off as 1/N. */
typedef struct program {
    inp_ending ending;
    double seconds;       /* of a job's work, or for which a server is sampled */
    double load;          /* the share of a server's time that it works; 0 for a job */
    double subject, rest; /* factors on the cost of the first function, and of the others */
    int burst;            /* unless 0, the samples of each call of the second function */
} program;

static uint64_t seed;

static double chance(void) {
    return (double)inp_random_below(&seed, 1U << 30) / (1U << 30);
}

static double find_costs(const program *self, double costs[FUNCTIONS]) {
    double others = 0;
    for (int i = 1; i < FUNCTIONS; i++)
        others += 1.0 / i;
    costs[SUBJECT] = 0.1 * self->subject;
    for (int i = 1; i < FUNCTIONS; i++)
        costs[i] = 0.9 * self->rest / i / others;
    return 0.1 * self->subject + 0.9 * self->rest;
}

static uint32_t call(inprof_profile *profile, uint32_t caller, char letter, int number) {
    char name[16];
    snprintf(name, sizeof name, "%c%d", letter, number);
    inp_function function = {.name = inp_profile_string(profile, inp_text_of(name))};
    return inp_profile_node(profile,
                            (inp_node){caller, inp_profile_function(profile, function), 0});
}

/* Each tick finds a function by lot. A job's length varies by as much as a count of it would. */
static inprof_profile *draw(const program *self) {
    double costs[FUNCTIONS], cost = find_costs(self, costs);
    double busy = self->load > 0 ? fmin(1, self->load * cost) : 1;
    double ticks = 100 * self->seconds * (self->load > 0 ? 1 : cost);
    if (self->load == 0) ticks += sqrt(-2 * ticks * log(1 - chance())) * cos(2 * M_PI * chance());
    inprof_profile *profile = inp_profile_new(false);
    const inp_process process = {.id = inp_profile_string(profile, inp_text_of("id")),
                                 .start = REC_START,
                                 .end = REC_START + (int64_t)ticks * TICK,
                                 .counters.ending = self->ending,
                                 .types = INP_CPU_TYPES};
    uint32_t thread = inp_profile_add_thread(
        profile, &(inp_profile_thread){.process = inp_profile_add_process(profile, &process)});
    uint32_t main = call(profile, INP_NODE_ROOT, 'p', 0), stacks[FUNCTIONS];
    for (int i = 0; i < FUNCTIONS; i++)
        stacks[i] = call(profile, call(profile, main, 'm', i % MODULES), 'f', i);
    for (int64_t tick = 0; tick < (int64_t)ticks; tick++) {
        double lot = chance() / busy * cost;
        int found = 0, count = 1;
        while (found < FUNCTIONS && (lot -= costs[found]) >= 0)
            found++;
        if (found == 1 && self->burst) count = chance() * self->burst < 1 ? self->burst : 0;
        for (int i = 0; found < FUNCTIONS && i < count; i++)
            inp_profile_add_event(profile, REC_START + tick * TICK + i,
                                  (inp_site){thread, .stack = stacks[found]},
                                  &(inp_weight){{{1, TICK * INT64_C(1000)}}, INP_NOT_A_GAP});
    }
    assert_true(inp_profile_finish(profile, 0, 0));
    return profile;
}

typedef struct tally {
    int wrong;                   /* pairs with any false verdict, or with none on the basis */
    int found;                   /* pairs in which the first function's growth was real */
    int whole;                   /* the same, for the whole */
    double growth, whole_growth; /* means over the pairs that have a basis */
    int told;                    /* those pairs */
} tally;

/* A verdict is false if it is real where nothing changed, or has the wrong sign. */
static bool is_false(const inp_change *change, double true_factor) {
    return change->is_real && (true_factor == 1 || (change->growth > 0) != (true_factor > 1));
}

static void count_verdicts(const inp_diff *diff, const program *before, const program *after,
                           tally *sum) {
    double subject = after->subject / before->subject, rest = after->rest / before->rest;
    double whole = before->load >= 1 ? 1 : (subject + 9 * rest) / 10;
    bool is_wrong = is_false(&diff->whole, whole) ||
                    diff->basis != (before->load > 0 ? INP_PER_SECOND : INP_PER_RUN);
    if (diff->basis_reason == INP_REASON_NONE) {
        sum->wrong++;
        return;
    }
    sum->told++;
    INP_EACH_DIFF_ROW (diff, row) {
        inprof_text name =
            inp_string_at(row->profile, inp_function_at(row->profile, row->function)->name);
        bool is_subject = inp_text_is(name, "f0");
        double factor = is_subject || inp_text_is(name, "m0") ? subject
                        : inp_text_is(name, "p0")             ? whole
                                                              : rest;
        is_wrong |= is_false(&row->self_change, factor) || is_false(&row->total_change, factor);
        if (is_subject) sum->found += row->self_change.is_real && row->self_change.growth > 0;
        if (is_subject) sum->growth += row->self_change.growth;
    }
    sum->wrong += is_wrong;
    sum->whole += diff->whole.is_real && diff->whole.growth > 0;
    sum->whole_growth += diff->whole.growth;
}

static tally compare(program before, program after) {
    tally sum = {0};
    seed = 1;
    for (int pair = 0; pair < PAIRS; pair++) {
        inprof_profile *sides[INP_SIDES];
        sides[INP_BEFORE] = draw(&before);
        sides[INP_AFTER] = draw(&after);
        inp_diff diff = {.sides = {{.profile = sides[INP_BEFORE]}, {.profile = sides[INP_AFTER]}}};
        assert_true(inp_diff_make(&diff, NULL));
        count_verdicts(&diff, &before, &after, &sum);
        inp_diff_free(&diff);
        inprof_profile_free(sides[INP_BEFORE]);
        inprof_profile_free(sides[INP_AFTER]);
    }
    sum.growth /= sum.told;
    sum.whole_growth /= sum.told;
    print_message("of %d: %d wrong, function found in %d (%+.0f%%), whole in %d (%+.0f%%)\n", PAIRS,
                  sum.wrong, sum.found, 100 * sum.growth, sum.whole, 100 * sum.whole_growth);
    assert_in_range(sum.wrong, 0, PAIRS / 20);
    return sum;
}

static program job(double subject, double rest) {
    return (program){INP_ENDING_EXIT, 10, .subject = subject, .rest = rest};
}

static program server(double seconds, double load, double subject) {
    return (program){INP_ENDING_TIME, seconds, load, subject, .rest = 1};
}

static void assert_nearly_always(int count) {
    assert_in_range(count, PAIRS * 19 / 20, PAIRS);
}

static void a_job_with_one_dearer_function(void **state) {
    (void)state;
    compare(job(1, 1), job(1, 1));
    assert_nearly_always(compare(job(1, 1), job(2, 1)).found);
    tally tripled = compare(job(1, 1), job(3, 1));
    assert_nearly_always(tripled.found);
    assert_float_equal(tripled.growth, 2, 0.1);
}

static void a_job_that_is_dearer_throughout(void **state) {
    (void)state;
    tally tripled = compare(job(1, 1), job(3, 3));
    assert_nearly_always(tripled.whole);
    assert_float_equal(tripled.whole_growth, 2, 0.05);
}

static void a_server_that_is_sampled_for_longer(void **state) {
    (void)state;
    compare(server(10, 0.5, 1), server(30, 0.5, 1));
    compare(server(30, 0.1, 1), server(10, 0.1, 1));
}

static void a_server_with_one_dearer_function(void **state) {
    (void)state;
    assert_nearly_always(compare(server(10, 0.5, 1), server(30, 0.5, 2)).found);
}

static void a_saturated_server_with_one_dearer_function(void **state) {
    (void)state;
    tally found = compare(server(10, 2, 1), server(10, 2, 4));
    assert_nearly_always(found.found);
    assert_float_equal(found.growth, 3, 0.3);
    assert_nearly_always(compare(server(10, 2, 1), server(30, 2, 2)).found);
}

static void a_server_whose_rare_requests_are_long(void **state) {
    (void)state;
    program before = server(30, 0.5, 1), after = before;
    before.burst = after.burst = 20;
    compare(before, after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_with_one_dearer_function),
        cmocka_unit_test(a_job_that_is_dearer_throughout),
        cmocka_unit_test(a_server_that_is_sampled_for_longer),
        cmocka_unit_test(a_server_with_one_dearer_function),
        cmocka_unit_test(a_saturated_server_with_one_dearer_function),
        cmocka_unit_test(a_server_whose_rare_requests_are_long),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
