/* Whatever the server does, each window arrives once or is counted as lost. The back-off is partly
 * random, and every bound here holds for all that it can be. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "support/push_world.h"
#include "uploader/config.h"

#define MINUTE (60 * INP_SECOND)
#define HOUR (60 * MINUTE)

static push_world *begin_outage(long answer, uint64_t length) {
    push_world *world = world_begin();
    world->answer = answer;
    world->outage_start = 25 * INP_SECOND;
    world->outage_end = world->outage_start + length;
    return world;
}

static uint64_t tally(const push_world *world, inp_fate fate) {
    return world->sender.tally.windows[fate];
}

static uint64_t all_windows(const push_world *world) {
    uint64_t count = 0;
    for (inp_fate fate = 0; fate < INP_FATE_COUNT; fate++)
        count += tally(world, fate);
    return count;
}

static void assert_all_arrived_once(const push_world *world) {
    assert_true(world->seconds > 0);
    for (size_t second = 0; second < world->seconds; second++)
        for (size_t kind = 0; kind < WORLD_KINDS && world->writers[kind]; kind++)
            assert_int_equal(world->arrivals[kind][second], 1);
}

static inp_fate fate_after(long last_answer) {
    if (last_answer == 200) return INP_FATE_SENT;
    if (last_answer == WORLD_HANGS) return INP_FATE_UNCERTAIN;
    return last_answer == 400 ? INP_FATE_REFUSED : INP_FATE_UNSENT;
}

/* The windows cover every second, and are counted as what the server last saw of them. */
static void assert_books_balance(const push_world *world) {
    uint64_t windows[INP_FATE_COUNT] = {0}, retries = 0;
    size_t second = 0;
    while (second < world->seconds) {
        world_request last = {0};
        for (size_t i = 0; i < world->request_count; i++) {
            if (world->requests[i].first != second) continue;
            if (last.count) assert_int_equal(world->requests[i].checksum, last.checksum);
            retries += last.count > 0;
            last = world->requests[i];
        }
        assert_in_range(last.count, 1, 15);
        inp_fate fate = fate_after(last.answer);
        windows[fate]++;
        for (; second < last.first + last.count; second++)
            assert_int_equal(world->arrivals[WORLD_CPU][second],
                             fate == INP_FATE_SENT || fate == INP_FATE_UNCERTAIN);
    }
    for (inp_fate fate = 0; fate < INP_FATE_COUNT; fate++)
        assert_int_equal(tally(world, fate), windows[fate]);
    assert_int_equal(world->sender.tally.retries, retries);
}

static void live_through(push_world *world) {
    world_run(world, world->outage_end + 2 * MINUTE);
    assert_books_balance(world);
    assert_int_equal(world->requests[world->request_count - 1].answer, 200);
    /* The backlog waits on disk. Memory has under 256 bytes for each window, which is less than
     * even these small requests would take. */
    assert_in_range(world->most_memory, 1, world->early_memory + (90 << 10));
}

static bool is_retry(const push_world *world, const world_request *request) {
    for (const world_request *earlier = world->requests; earlier < request; earlier++)
        if (earlier->checksum == request->checksum) return true;
    return false;
}

/* The waits between retries double from 1 second to 16, give or take an eighth. */
static void assert_backs_off(const push_world *world) {
    uint64_t usual = INP_SECOND, waits = 0, first_at_cap = 0, last = 0;
    bool varies = false;
    for (size_t i = 0; i < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        if (request->answer != world->answer || (last && !is_retry(world, request))) continue;
        uint64_t wait = request->time - last;
        bool is_first = last == 0;
        last = request->end;
        if (is_first) continue;
        assert_in_range(wait, usual * 7 / 8, usual * 9 / 8 + INP_SECOND / 8);
        if (usual < 16 * INP_SECOND)
            usual *= 2;
        else if (!first_at_cap)
            first_at_cap = wait;
        else
            varies |= wait != first_at_cap;
        waits++;
    }
    assert_true(waits > 5 && varies);
}

/* No request at all follows a failure sooner than this. */
static void assert_waits_for(const push_world *world, uint64_t asked) {
    for (size_t i = 0; i + 1 < world->request_count; i++)
        if (world->requests[i].answer != 200)
            assert_true(world->requests[i + 1].time >= world->requests[i].end + asked);
}

/* Each sample from then on, but for the poisoned windows', was stored within its window's length.
 */
static void assert_on_time_from(const push_world *world, uint64_t time) {
    for (size_t i = 0; i < world->request_count; i++) {
        const world_request *request = &world->requests[i];
        if (request->answer == 200 && (request->first + request->count) * INP_SECOND >= time)
            assert_true(request->time <= (request->first + 10) * INP_SECOND + INP_SECOND / 8);
    }
}

static void windows_are_ten_seconds_long(void **state) {
    (void)state;
    push_world *world = world_begin();
    world_run(world, MINUTE + 5 * INP_SECOND);
    assert_books_balance(world);
    assert_int_equal(world->request_count, 7);
    for (size_t i = 0; i < 6; i++) {
        assert_int_equal(world->requests[i].time, (i + 1) * 10 * INP_SECOND);
        assert_int_equal(world->requests[i].count, 10);
    }
    world_end(world);
}

/* Only the windows that have become too old for the server are lost. */
static void wait_out_an_hour(long answer, int64_t retry_after) {
    push_world *world = begin_outage(answer, HOUR);
    world->retry_after = retry_after;
    live_through(world);
    if (!retry_after) assert_backs_off(world);
    assert_waits_for(world, (uint64_t)retry_after * INP_SECOND);
    assert_in_range(all_windows(world), 373, 377);
    assert_in_range(all_windows(world) - tally(world, INP_FATE_SENT), 1, 3);
    world_end(world);
}

static void an_hour_of_refused_connections(void **state) {
    (void)state;
    wait_out_an_hour(WORLD_REFUSES, 0);
}

static void an_hour_of_429_with_retry_after(void **state) {
    (void)state;
    wait_out_an_hour(429, 5);
}

static void an_hour_of_503(void **state) {
    (void)state;
    wait_out_an_hour(503, 0);
}

static void an_hour_of_500(void **state) {
    (void)state;
    wait_out_an_hour(500, 0);
}

static void an_hour_of_400_is_not_tried_again(void **state) {
    (void)state;
    push_world *world = begin_outage(400, HOUR);
    live_through(world);
    assert_int_equal(tally(world, INP_FATE_REFUSED), 360);
    assert_int_equal(world->sender.tally.retries, 0);
    world_end(world);
}

static void a_window_without_an_answer_is_not_sent_again(void **state) {
    (void)state;
    push_world *world = begin_outage(WORLD_HANGS, HOUR);
    live_through(world);
    assert_all_arrived_once(world);
    assert_int_equal(tally(world, INP_FATE_UNCERTAIN), 360);
    assert_int_equal(world->sender.tally.retries, 0);
    world_end(world);
}

static void an_outage_of_under_an_hour_loses_nothing(void **state) {
    (void)state;
    const long answers[] = {500, 503, 404};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = begin_outage(answers[i], 59 * MINUTE);
        live_through(world);
        assert_all_arrived_once(world);
        assert_false(inp_sender_has_lost_any(&world->sender));
        world_end(world);
    }
}

static void the_newest_goes_first_and_the_backlog_drains_at_a_pace(void **state) {
    (void)state;
    push_world *world = begin_outage(500, 30 * MINUTE);
    live_through(world);
    assert_on_time_from(world, world->outage_end);
    const world_request *first = world->requests;
    while (first->time < world->outage_end)
        first++;
    size_t newest = first[0].first > first[1].first ? first[0].first : first[1].first;
    assert_true((newest + 20) * INP_SECOND >= first->time);
    for (; first + 13 < world->requests + world->request_count; first++)
        assert_true(first[13].time - first->time >= INP_SECOND);
    world_end(world);
}

static void a_window_that_is_never_taken_holds_up_no_other(void **state) {
    (void)state;
    const long answers[] = {500, 429};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = world_begin();
        world_add_memory(world);
        world->poison[WORLD_CPU][25] = world->poison[WORLD_MEMORY][45] = answers[i];
        world_run(world, HOUR + 5 * INP_SECOND);
        assert_on_time_from(world, 0);
        world->sender.deadline = 0;
        world_run(world, HOUR + 35 * INP_SECOND);
        assert_int_equal(INP_COUNT(world->sender.backlog.windows, inp_waiting), 1);
        world->sender.deadline = 0;
        world_run(world, HOUR + MINUTE);
        assert_int_equal(tally(world, INP_FATE_UNSENT), 2);
        assert_int_equal(all_windows(world) - tally(world, INP_FATE_SENT), 2);
        for (size_t second = 0; second < world->seconds; second++) {
            assert_int_equal(world->arrivals[WORLD_CPU][second], second / 10 != 2);
            assert_int_equal(world->arrivals[WORLD_MEMORY][second], second / 10 != 4);
        }
        world_end(world);
    }
}

static void a_retry_after_for_one_request_holds_up_the_others_once(void **state) {
    (void)state;
    push_world *world = world_begin();
    world->poison[WORLD_CPU][25] = 429;
    world->retry_after = 30;
    world_run(world, 10 * MINUTE);
    assert_on_time_from(world, 70 * INP_SECOND);
    assert_int_equal(tally(world, INP_FATE_SENT), 59);
    world_end(world);
}

static void a_long_retry_after_is_honoured_and_loses_nothing(void **state) {
    (void)state;
    const int64_t asked[] = {300, 86400};
    for (size_t i = 0; i < INP_LENGTH(asked); i++) {
        push_world *world = begin_outage(429, 10 * MINUTE);
        world->retry_after = asked[i];
        world_run(world, 45 * MINUTE);
        assert_waits_for(world, MINUTE);
        for (size_t one = 0; one < world->request_count; one++)
            for (size_t again = one + 1; again < world->request_count; again++)
                if (world->requests[again].checksum == world->requests[one].checksum)
                    assert_true(world->requests[again].time - world->requests[one].end >=
                                5 * MINUTE);
        assert_on_time_from(world, world->outage_end + 70 * INP_SECOND);
        assert_all_arrived_once(world);
        world_end(world);
    }
}

static void a_request_that_is_too_large_goes_in_parts(void **state) {
    (void)state;
    push_world *world = world_begin();
    world->most_samples = 2;
    world_run(world, MINUTE + 5 * INP_SECOND);
    assert_all_arrived_once(world);
    assert_int_equal(all_windows(world), tally(world, INP_FATE_SENT));
    for (size_t one = 0; one < world->request_count; one++)
        for (size_t other = 0; other < one; other++)
            if (world->requests[one].answer == 200 && world->requests[other].answer == 200)
                assert_true(llabs(world->requests[one].start - world->requests[other].start) >
                            1000);
    world_end(world);
}

static void the_back_off_begins_anew_after_a_success(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 2 * MINUTE);
    world_run(world, 3 * MINUTE);
    world->sender.deadline = 0; /* as for a host's survivors */
    world->request_count = 0;
    world->outage_end = 6 * MINUTE;
    world_run(world, 7 * MINUTE);
    assert_backs_off(world);
    assert_all_arrived_once(world);
    world_end(world);
}

/* The exit comes amid the outage. The transport looks at the time every 100 ms. */
static push_world *exit_amid(long answer, uint64_t delay, uint64_t exit_time) {
    push_world *world = begin_outage(answer, HOUR);
    world->delay = delay;
    world->retry_after = answer == 429 ? 60 : 0;
    world_run(world, exit_time);
    assert_in_range(world->now, exit_time, exit_time + INP_TIME_TO_FINISH + 100 * INP_MILLISECOND);
    assert_true(inp_sender_has_lost_any(&world->sender));
    return world;
}

static void no_outage_holds_up_the_exit(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, WORLD_HANGS, 400, 429, 500, 503};
    for (size_t i = 0; i < INP_LENGTH(answers); i++)
        for (uint64_t delay = 0; delay <= 2 * INP_SECOND; delay += INP_SECOND / 4) {
            world_end(exit_amid(answers[i], delay, 27 * INP_SECOND));
            world_end(exit_amid(answers[i], delay, 45 * INP_SECOND));
        }
}

static void a_backlog_at_the_exit_is_counted_once(void **state) {
    (void)state;
    const long answers[] = {WORLD_REFUSES, 500};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = exit_amid(answers[i], 0, 10 * MINUTE);
        assert_int_equal(tally(world, INP_FATE_SENT), 2);
        assert_in_range(all_windows(world), 60, 61);
        world_end(world);
    }
}

static void the_next_pusher_sends_only_what_has_not_arrived(void **state) {
    (void)state;
    const long answers[] = {WORLD_HANGS, WORLD_REFUSES, 503, 400};
    for (size_t i = 0; i < INP_LENGTH(answers); i++) {
        push_world *world = exit_amid(answers[i], 0, 65 * INP_SECOND);
        world->outage_end = 0;
        world_restart_pusher(world);
        world_run(world, 2 * MINUTE);
        assert_all_arrived_once(world);
        world_end(world);
    }
}

static void what_is_counted_at_the_exit_and_then_sent_for_survivors_is_not_lost(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
    world->outage_end = 0;
    world->sender.deadline = 0;
    world_run(world, 2 * MINUTE);
    assert_books_balance(world);
    assert_false(inp_sender_has_lost_any(&world->sender));
    world_end(world);
}

static void the_exit_sends_the_newest_first_and_cuts_off_nothing(void **state) {
    (void)state;
    push_world *world = begin_outage(503, 10 * MINUTE);
    world->delay = 300 * INP_MILLISECOND;
    world->retry_after = 60;
    world_run(world, world->outage_end);
    assert_int_equal(world->arrivals[WORLD_CPU][world->seconds - 1], 1);
    assert_int_equal(world->arrivals[WORLD_CPU][world->seconds - 25], 1);
    assert_int_equal(tally(world, INP_FATE_UNCERTAIN), 0);
    world_restart_pusher(world);
    world_run(world, 15 * MINUTE);
    assert_all_arrived_once(world);
    world_end(world);
}

static void the_backlog_is_not_spent_on_a_server_that_does_not_answer(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 2 * MINUTE);
    world->sender.timing.answer = INP_SECOND;
    world->answer = WORLD_HANGS;
    world->outage_end = 5 * MINUTE;
    world->sender.deadline = 0;
    world_run(world, 6 * MINUTE);
    size_t spent = 0;
    for (size_t i = 0; i < world->request_count; i++)
        spent += world->requests[i].answer == WORLD_HANGS && world->requests[i].first < 120;
    assert_in_range(spent, 0, 1);
    assert_all_arrived_once(world);
    world_end(world);
}

/* No file can be made in a directory that is gone, whoever runs the test. */
static void windows_wait_in_memory_where_no_file_can_hold_them(void **state) {
    (void)state;
    push_world *world = begin_outage(500, 5 * MINUTE);
    inp_backlog_files *files = &world->sender.backlog.files;
    inp_backlog_files_close(files, inp_backlog_files_own(files), true);
    inp_backlog_files_free(files);
    assert_true(inp_backlog_files_add_directory(files, "gone"));
    live_through(world);
    assert_all_arrived_once(world);
    world->sender.deadline = 0;
    world->outage_end = HOUR;
    world_run(world, 10 * MINUTE);
    world->outage_end = 0;
    world_restart_pusher(world);
    world_run(world, 11 * MINUTE);
    assert_all_arrived_once(world);
    world_end(world);
}

static void a_ledger_of_marks_alone_still_holds(void **state) {
    (void)state;
    push_world *world = world_begin();
    glob_t ledgers;
    assert_int_equal(glob(".*.pushed", 0, NULL, &ledgers), 0);
    char line[64];
    snprintf(line, sizeof line, "00000000000000a1 %18lld\n", (long long)REC_START + 20000000);
    rec_write_file(ledgers.gl_pathv[0], inp_text_of(line));
    globfree(&ledgers);
    world_restart_pusher(world);
    world_run(world, MINUTE);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[WORLD_CPU][second], second >= 20);
    world_end(world);
}

static void a_ledger_and_backlog_that_a_cleaner_takes_are_written_again(void **state) {
    (void)state;
    for (int truncates = 0; truncates < 2; truncates++) {
        push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
        glob_t files;
        assert_int_equal(glob(truncates ? ".*.pushed" : ".*.[pu]*", 0, NULL, &files), 0);
        for (size_t i = 0; i < files.gl_pathc; i++)
            assert_int_equal(truncates ? truncate(files.gl_pathv[i], 0) : unlink(files.gl_pathv[i]),
                             0);
        globfree(&files);
        world->sender.deadline = 0;
        world_run(world, 95 * INP_SECOND);
        world->outage_end = 0;
        world_restart_pusher(world);
        world_run(world, 2 * MINUTE);
        assert_all_arrived_once(world);
        world_end(world);
    }
}

static void a_damaged_backlog_is_counted_and_never_sent(void **state) {
    (void)state;
    push_world *world = exit_amid(503, 0, 65 * INP_SECOND);
    glob_t files;
    assert_int_equal(glob(".*.unsent", 0, NULL, &files), 0);
    assert_int_equal(truncate(files.gl_pathv[0], 100), 0);
    globfree(&files);
    world->outage_end = world->sender.deadline = 0;
    world_run(world, 2 * MINUTE);
    assert_int_equal(tally(world, INP_FATE_UNSENT), 5);
    for (size_t second = 0; second < world->seconds; second++)
        assert_int_equal(world->arrivals[WORLD_CPU][second], second < 20 || second >= 65);
    world_end(world);
}

static void the_private_variables_change_the_timing(void **state) {
    (void)state;
    const char *const bad[] = {"", "0", "-200", "200ms", "99999999999999999999"};
    for (size_t i = 0; i < INP_LENGTH(bad); i++) {
        setenv("_INPROF_PUSH_WINDOW_MS", bad[i], 1);
        assert_int_equal(inp_push_timing_read(1).window, 10 * INP_SECOND);
    }
    setenv("_INPROF_PUSH_WINDOW_MS", "200", 1);
    inp_push_timing timing = inp_push_timing_read(1);
    unsetenv("_INPROF_PUSH_WINDOW_MS");
    assert_int_equal(timing.window, 200 * INP_MILLISECOND);
    assert_int_equal(inp_push_step(&timing), 20 * INP_MILLISECOND);
    assert_int_equal(timing.answer, 10 * INP_SECOND);
    assert_int_equal(timing.finish, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(windows_are_ten_seconds_long),
        rec_test(an_hour_of_refused_connections),
        rec_test(an_hour_of_429_with_retry_after),
        rec_test(an_hour_of_503),
        rec_test(an_hour_of_500),
        rec_test(an_hour_of_400_is_not_tried_again),
        rec_test(a_window_without_an_answer_is_not_sent_again),
        rec_test(an_outage_of_under_an_hour_loses_nothing),
        rec_test(the_newest_goes_first_and_the_backlog_drains_at_a_pace),
        rec_test(a_window_that_is_never_taken_holds_up_no_other),
        rec_test(a_retry_after_for_one_request_holds_up_the_others_once),
        rec_test(a_long_retry_after_is_honoured_and_loses_nothing),
        rec_test(a_request_that_is_too_large_goes_in_parts),
        rec_test(the_back_off_begins_anew_after_a_success),
        rec_test(no_outage_holds_up_the_exit),
        rec_test(a_backlog_at_the_exit_is_counted_once),
        rec_test(the_next_pusher_sends_only_what_has_not_arrived),
        rec_test(what_is_counted_at_the_exit_and_then_sent_for_survivors_is_not_lost),
        rec_test(the_exit_sends_the_newest_first_and_cuts_off_nothing),
        rec_test(the_backlog_is_not_spent_on_a_server_that_does_not_answer),
        rec_test(windows_wait_in_memory_where_no_file_can_hold_them),
        rec_test(a_ledger_of_marks_alone_still_holds),
        rec_test(a_ledger_and_backlog_that_a_cleaner_takes_are_written_again),
        rec_test(a_damaged_backlog_is_counted_and_never_sent),
        cmocka_unit_test(the_private_variables_change_the_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
