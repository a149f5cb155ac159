/* The controller's rules, as a table. No process, thread or clock takes part. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "controller/rules.h"

typedef struct expectation {
    inp_control_event event;
    inp_rule_inputs inputs;
    inp_decision decision;
} expectation;

#define OWNER (INP_OWNS_OUTPUT | INP_FOLLOWS_FORKS)
#define OWN_STANDBY (INP_STANDS_BY | INP_STARTED_STANDBY)
#define LAST_RUN (INP_RUN_IS_OPEN | INP_RUN_IS_LAST)

// clang-format off
static const expectation expectations[] = {
    {INP_EVENT_START, {INP_OFF, INP_STARTED, 0}, {{INP_DO_START}}},
    {INP_EVENT_START, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_REFUSE}}},
    {INP_EVENT_START, {INP_HALTED, INP_STARTED, OWNER}, {{INP_DO_REFUSE}}},
    {INP_EVENT_START, {INP_ON, INP_FORKED, 0}, {{INP_DO_START}}},
    {INP_EVENT_START, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_START}}},
    {INP_EVENT_START, {INP_ON, INP_EXECED, OWNER}, {{INP_DO_RESTART}}},
    {INP_EVENT_START, {INP_FINISHING, INP_ATTACHED, 0}, {{INP_DO_DROP, INP_DO_START}}},
    {INP_EVENT_STANDBY, {INP_ON, INP_FORKED, 0}, {{INP_DO_LEAVE, INP_DO_STAND_BY}}},
    {INP_EVENT_STANDBY, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_STAND_BY}}},
    {INP_EVENT_STANDBY, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_REFUSE}}},

    {INP_EVENT_STOP, {INP_OFF, INP_STARTED, 0}, {{INP_DO_NOTHING}}},
    {INP_EVENT_STOP, {INP_OFF, INP_STARTED, INP_STANDS_BY}, {{INP_DO_NOTHING}}},
    {INP_EVENT_STOP, {INP_OFF, INP_STARTED, OWN_STANDBY}, {{INP_DO_END_STANDBY}}},
    {INP_EVENT_STOP, {INP_ON, INP_STARTED, OWNER | OWN_STANDBY}, {{INP_DO_STOP}}},
    {INP_EVENT_STOP, {INP_HALTED, INP_FORKED, 0}, {{INP_DO_STOP}}},
    {INP_EVENT_STOP, {INP_ON, INP_ATTACHED, INP_STANDS_BY}, {{INP_DO_NOTHING}}},
    {INP_EVENT_STOP, {INP_ON, INP_ATTACHED, OWN_STANDBY}, {{INP_DO_END_STANDBY, INP_DO_DROP}}},

    {INP_EVENT_RUN_BEGIN, {INP_OFF, INP_STARTED, 0}, {{INP_DO_START, INP_DO_OPEN_FIRST_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_OPEN_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_HALTED, INP_STARTED, OWNER}, {{INP_DO_OPEN_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_ON, INP_STARTED, OWNER | INP_ASKS_STANDBY}, {{INP_DO_OPEN_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_OFF, INP_STARTED, INP_ASKS_STANDBY}, {{INP_DO_REFUSE}}},
    {INP_EVENT_RUN_BEGIN, {INP_ON, INP_EXECED, OWNER}, {{INP_DO_OPEN_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_ON, INP_FORKED, 0}, {{INP_DO_HOLD, INP_DO_OPEN_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_HALTED, INP_FORKED, 0}, {{INP_DO_START, INP_DO_OPEN_FIRST_RUN}}},
    {INP_EVENT_RUN_BEGIN, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_START, INP_DO_OPEN_FIRST_RUN}}},
    {INP_EVENT_RUN_END, {INP_ON, INP_STARTED, INP_RUN_IS_OPEN}, {{INP_DO_CLOSE_RUN, INP_DO_READ}}},
    {INP_EVENT_RUN_END, {INP_ON, INP_STARTED, LAST_RUN}, {{INP_DO_CLOSE_RUN, INP_DO_STOP}}},
    {INP_EVENT_RUN_END, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_NOTHING}}},
    {INP_EVENT_SNAPSHOT, {INP_HALTED, INP_FORKED, 0}, {{INP_DO_READ}}},
    {INP_EVENT_SNAPSHOT, {INP_OFF, INP_STARTED, OWN_STANDBY}, {{INP_DO_REFUSE}}},

    {INP_EVENT_JOIN, {INP_OFF, INP_STARTED, 0}, {{INP_DO_JOIN}}},
    {INP_EVENT_JOIN, {INP_ON, INP_FORKED, 0}, {{INP_DO_JOIN}}},
    {INP_EVENT_JOIN, {INP_ON, INP_FORKED, INP_SAME_TREE}, {{INP_DO_NOTHING}}},
    {INP_EVENT_JOIN, {INP_ON, INP_EXECED, OWNER}, {{INP_DO_NOTHING}}},
    {INP_EVENT_JOIN_STANDBY, {INP_OFF, INP_STARTED, 0}, {{INP_DO_STAND_BY}}},
    {INP_EVENT_JOIN_STANDBY, {INP_OFF, INP_STARTED, INP_STANDS_BY}, {{INP_DO_NOTHING}}},

    {INP_EVENT_ATTACH, {INP_OFF, INP_STARTED, INP_STANDS_BY}, {{INP_DO_ATTACH}}},
    {INP_EVENT_ATTACH, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_REFUSE}}},
    {INP_EVENT_ATTACH, {INP_HALTED, INP_ATTACHED, 0}, {{INP_DO_DROP, INP_DO_ATTACH}}},
    {INP_EVENT_ATTACH, {INP_HALTED, INP_STARTED, OWNER}, {{INP_DO_REFUSE}}},
    {INP_EVENT_DETACH, {INP_HALTED, INP_ATTACHED, 0}, {{INP_DO_DROP}}},
    {INP_EVENT_DETACH, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_NOTHING}}},
    {INP_EVENT_DETACH, {INP_HALTED, INP_STARTED, OWNER}, {{INP_DO_NOTHING}}},
    {INP_EVENT_WITHDRAW, {INP_ON, INP_EXECED, 0},
     {{INP_DO_END_STANDBY, INP_DO_DROP, INP_DO_RELEASE_SIGNAL}}},

    {INP_EVENT_PARK, {INP_OFF, INP_STARTED, 0}, {{INP_DO_NOTHING}}},
    {INP_EVENT_PARK, {INP_OFF, INP_STARTED, INP_STANDS_BY}, {{INP_DO_PARK}}},
    {INP_EVENT_UNPARK, {INP_OFF, INP_STARTED, 0}, {{INP_DO_UNPARK}}},
    {INP_EVENT_DAEMONIZE, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_FLUSH}}},
    {INP_EVENT_FORK, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_KEEP_STANDBY, INP_DO_INHERIT}}},
    {INP_EVENT_FORK, {INP_ON, INP_STARTED, INP_OWNS_OUTPUT}, {{INP_DO_KEEP_STANDBY, INP_DO_FORGET}}},
    {INP_EVENT_FORK, {INP_HALTED, INP_STARTED, OWNER}, {{INP_DO_KEEP_STANDBY, INP_DO_FORGET}}},
    {INP_EVENT_FORK_TO_SUCCEED, {INP_ON, INP_STARTED, 0}, {{INP_DO_KEEP_STANDBY, INP_DO_SUCCEED}}},
    {INP_EVENT_FORK_TO_EXEC, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_END_STANDBY, INP_DO_FORGET}}},
    {INP_EVENT_EXEC, {INP_ON, INP_FORKED, 0}, {{INP_DO_PREPARE_EXEC}}},
    {INP_EVENT_FAILED_EXEC, {INP_ON, INP_FORKED, 0}, {{INP_DO_RESUME}}},
    {INP_EVENT_FAILED_EXEC, {INP_HALTED, INP_FORKED, 0}, {{INP_DO_NOTHING}}},

    {INP_EVENT_USER_CHANGE, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_HAND_OVER, INP_DO_TELL_UPLOADER}}},
    {INP_EVENT_FAILURE, {INP_ON, INP_EXECED, 0}, {{INP_DO_FAIL}}},
    {INP_EVENT_FAILURE, {INP_HALTED, INP_EXECED, 0}, {{INP_DO_NOTHING}}},
    {INP_EVENT_SIGNAL_CHANGE, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_LOSE_SIGNAL}}},
    {INP_EVENT_INTERRUPT, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_NOTE_INTERRUPT}}},

    {INP_EVENT_MAIN_THREAD_EXIT, {INP_ON, INP_ATTACHED, INP_STANDS_BY}, {{INP_DO_END_STANDBY}}},
    {INP_EVENT_TEARDOWN, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_END_STANDBY, INP_DO_TEAR_DOWN}}},
    {INP_EVENT_EXIT, {INP_TORN_DOWN, INP_STARTED, OWNER}, {{INP_DO_END_STANDBY, INP_DO_EXIT}}},
    {INP_EVENT_EXIT, {INP_ON, INP_ATTACHED, 0}, {{INP_DO_END_STANDBY, INP_DO_DROP}}},
    {INP_EVENT_EXIT, {INP_FINISHING, INP_STARTED, OWNER}, {{INP_DO_NOTHING}}},
    {INP_EVENT_ABRUPT_EXIT, {INP_ON, INP_STARTED, OWNER}, {{INP_DO_EXIT}}},
    {INP_EVENT_ABRUPT_EXIT, {INP_ON, INP_STARTED, OWNER | INP_HAS_CHILDREN}, {{INP_DO_EXIT_ABRUPTLY}}},
    {INP_EVENT_ABRUPT_EXIT, {INP_TORN_DOWN, INP_STARTED, OWNER | INP_HAS_CHILDREN}, {{INP_DO_EXIT}}},
    {INP_EVENT_ABRUPT_EXIT, {INP_ON, INP_FORKED, 0}, {{INP_DO_EXIT_ABRUPTLY}}},
};
// clang-format on

static void each_event_does_what_the_table_says(void **state) {
    (void)state;
    bool is_covered[INP_EVENT_COUNT] = {0};
    for (size_t row = 0; row < sizeof expectations / sizeof *expectations; row++) {
        const expectation *expected = &expectations[row];
        inp_decision decision = inp_decide(expected->inputs, expected->event);
        for (size_t i = 0; i < INP_MOST_ACTIONS; i++)
            if (decision.actions[i] != expected->decision.actions[i])
                fail_msg("row %zu has action %d in place %zu", row, decision.actions[i], i);
        is_covered[expected->event] = true;
    }
    for (int event = 0; event < INP_EVENT_COUNT; event++)
        if (!is_covered[event]) fail_msg("no row has event %d", event);
}

/* Calls `holds` for every event for all inputs. */
static void check_everywhere(bool (*holds)(inp_rule_inputs, inp_control_event, inp_decision)) {
    for (inp_control_event event = 0; event < INP_EVENT_COUNT; event++)
        for (inp_status status = 0; status < INP_STATUS_COUNT; status++)
            for (inp_process_origin origin = 0; origin <= INP_ATTACHED; origin++)
                for (unsigned facts = 0; facts <= INP_ALL_FACTS; facts++) {
                    inp_rule_inputs inputs = {status, origin, facts};
                    if (!holds(inputs, event, inp_decide(inputs, event)))
                        fail_msg("event %d, status %d, origin %d, facts %#x", event, status, origin,
                                 facts);
                }
}

/* Gives the status after the action, or INP_STATUS_COUNT if the action cannot be taken in it. */
static inp_status after(inp_action action, inp_status status) {
    bool is_in_tree = status == INP_ON || status == INP_HALTED || status == INP_TORN_DOWN;
    const inp_status never = INP_STATUS_COUNT;
    switch (action) {
    case INP_DO_NOTHING:
    case INP_DO_REFUSE:
        return status;
    case INP_DO_STAND_BY:
    case INP_DO_END_STANDBY:
    case INP_DO_KEEP_STANDBY:
    case INP_DO_PARK:
    case INP_DO_UNPARK:
        return status == INP_IN_VFORK_CHILD ? never : status;
    case INP_DO_FORGET:
        return status == INP_IN_VFORK_CHILD ? never : INP_OFF;
    case INP_DO_START:
    case INP_DO_JOIN:
        return status == INP_OFF || is_in_tree ? INP_ON : never;
    case INP_DO_ATTACH:
        return status == INP_OFF ? INP_ON : never;
    case INP_DO_RESTART:
        return is_in_tree ? INP_ON : never;
    case INP_DO_RELEASE_SIGNAL:
        return status == INP_OFF ? status : never;
    case INP_DO_DROP:
        return is_in_tree || status == INP_FINISHING ? INP_OFF : never;
    case INP_DO_STOP:
    case INP_DO_EXIT:
    case INP_DO_EXIT_ABRUPTLY:
    case INP_DO_LEAVE:
        return is_in_tree ? INP_OFF : never;
    case INP_DO_INHERIT:
    case INP_DO_SUCCEED:
    case INP_DO_OPEN_FIRST_RUN:
    case INP_DO_HOLD:
    case INP_DO_RESUME:
    case INP_DO_HAND_OVER:
        return status == INP_ON ? status : never;
    default:
        return is_in_tree ? status : never;
    }
}

static bool fits_status(inp_rule_inputs inputs, inp_control_event event, inp_decision decision) {
    (void)event;
    inp_status status = inputs.status;
    for (size_t i = 0; i < INP_MOST_ACTIONS && status != INP_STATUS_COUNT; i++)
        status = after(decision.actions[i], status);
    return status != INP_STATUS_COUNT;
}

static void no_action_is_taken_in_a_status_that_it_cannot_work_in(void **state) {
    (void)state;
    check_everywhere(fits_status);
}

static bool refuses_only_what_it_may(inp_rule_inputs inputs, inp_control_event event,
                                     inp_decision decision) {
    bool may = event == INP_EVENT_START || event == INP_EVENT_STANDBY ||
               event == INP_EVENT_SNAPSHOT || event == INP_EVENT_ATTACH ||
               (event == INP_EVENT_RUN_BEGIN &&
                (inputs.status == INP_IN_VFORK_CHILD || inputs.facts & INP_ASKS_STANDBY));
    return may || !inp_decision_has(decision, INP_DO_REFUSE);
}

static void a_stop_a_run_block_and_the_hosts_life_are_never_refused(void **state) {
    (void)state;
    check_everywhere(refuses_only_what_it_may);
}

static bool answers_each_call(inp_rule_inputs inputs, inp_control_event event,
                              inp_decision decision) {
    (void)inputs;
    bool needs_answer = event == INP_EVENT_START || event == INP_EVENT_STANDBY ||
                        event == INP_EVENT_RUN_BEGIN || event == INP_EVENT_SNAPSHOT ||
                        event == INP_EVENT_ATTACH;
    return !needs_answer || decision.actions[0] != INP_DO_NOTHING;
}

static void no_request_to_sample_is_ignored_in_silence(void **state) {
    (void)state;
    check_everywhere(answers_each_call);
}

static void nothing_in_the_hosts_life_waits_without_a_bound(void **state) {
    (void)state;
    const uint64_t ten_seconds = 10000000000;
    for (inp_control_event event = INP_EVENT_PARK; event < INP_EVENT_COUNT; event++) {
        assert_in_range(inp_timeouts_of(event).for_lock, 1, ten_seconds);
        assert_in_range(inp_timeouts_of(event).for_disk, 1, ten_seconds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_event_does_what_the_table_says),
        cmocka_unit_test(no_action_is_taken_in_a_status_that_it_cannot_work_in),
        cmocka_unit_test(a_stop_a_run_block_and_the_hosts_life_are_never_refused),
        cmocka_unit_test(no_request_to_sample_is_ignored_in_silence),
        cmocka_unit_test(nothing_in_the_hosts_life_waits_without_a_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
