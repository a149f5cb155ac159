/* The C side of the cases that the page's scripts share. */
#include <math.h>

#include "diff/significance.h"
#include "report/text/numbers.h"
#include "support/recordings.h"

static bool is_close(double found, double expected) {
    return fabs(found - expected) <= expected * 1e-6;
}

static inp_cost cost_of(double value, double samples) {
    return (inp_cost){(int64_t)value, (int64_t)samples, samples > 0 ? value * value / samples : 0};
}

static double statistic_of(inp_sample_type type, inp_basis basis, const double extents[INP_SIDES],
                           double weight, inp_change change, double factor) {
    inp_diff diff = {.type = type};
    for (int i = 0; i < INP_SIDES; i++) {
        diff.sides[i].weight = weight;
        if (basis == INP_PER_RUN) diff.sides[i].runs.count = (uint32_t)extents[i];
        if (basis == INP_PER_SECOND) diff.sides[i].seconds = extents[i];
        if (basis == INP_PER_TOTAL) diff.whole.costs[i].value = (int64_t)extents[i];
    }
    return inp_diff_statistic(&diff, basis, &change, factor);
}

#define AMOUNT(type, value, expected)                                                              \
    assert_string_equal(inp_format_amount(INP_TYPE_##type, value).text, expected);
#define SHARE(part, whole, expected)                                                               \
    assert_string_equal(inp_format_share(part, whole).text, expected);
#define P_VALUE(statistic, expected) assert_true(is_close(inp_diff_p_value(statistic), expected));
#define CHANGE(type, basis, extent_a, extent_b, weight, a, a_count, b, b_count, size, factor,      \
               expected)                                                                           \
    assert_true(is_close(                                                                          \
        statistic_of(INP_TYPE_##type, INP_PER_##basis, (double[]){extent_a, extent_b}, weight,     \
                     (inp_change){{cost_of(a, a_count), cost_of(b, b_count)}, .burst = (size)},    \
                     factor),                                                                      \
        expected));

static void each_case_has_its_result(void **state) {
    (void)state;
#include "support/view_cases.h"
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_case_has_its_result)};
    return cmocka_run_group_tests_name("view cases", tests, NULL, NULL);
}
