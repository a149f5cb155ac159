#include "push/send/schedule.h"

#include "base/random.h"
#include "os/capture/system.h"

/* The back-off grows to this many steps. */
enum { LONGEST_BACKOFF = 16 };

/* A request gets this many tries once the sender has a deadline. */
enum { FINAL_TRIES = 2 };

/* A Retry-After may be meant for one request alone, and only a new window can find that out. */
#define LONGEST_HOLD_OF_FRESH (60 * INP_SECOND)

static uint64_t later(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* The wait is partly random, so that a fleet does not come back all at once. With no failure, it is
 * the pause between the requests of a backlog. */
static uint64_t backoff(const inp_schedule *schedule, unsigned failures) {
    uint64_t wait = failures ? schedule->step : schedule->step / 10;
    for (unsigned i = 1; i < failures && wait < LONGEST_BACKOFF * schedule->step; i++)
        wait *= 2;
    return wait * 7 / 8 + inp_random() % (wait / 4);
}

static bool is_fresh(inp_choice choice) {
    return choice.window->is_fresh && !choice.request->has_failed;
}

static uint64_t time_of(const inp_schedule *schedule, inp_choice choice) {
    const inp_request *request = choice.request;
    if (!request->record.unsent) return UINT64_MAX;
    if (schedule->has_deadline && request->final_tries >= FINAL_TRIES) return UINT64_MAX;
    if (schedule->has_deadline)
        return request->final_tries ? request->tried_at + schedule->step / 4 : 0;
    return is_fresh(choice) ? schedule->fresh_at : later(request->due, schedule->retry_at);
}

/* `one` is never of a newer window than `other`. */
static bool goes_before(const inp_schedule *schedule, inp_choice one, inp_choice other) {
    const inp_request *its = one.request, *others = other.request;
    if (its->final_tries != others->final_tries) return its->final_tries < others->final_tries;
    if (is_fresh(one) != is_fresh(other)) return is_fresh(one);
    if (its->solo_failures != others->solo_failures)
        return its->solo_failures < others->solo_failures;
    if (schedule->has_deadline || schedule->prefers_newest) return false;
    if (its->has_failed != others->has_failed) return !its->has_failed;
    /* Each request has its turn while the server fails. After that, the oldest has the least time
     * left. */
    return schedule->failures ? its->tried_at < others->tried_at : one.window != other.window;
}

inp_choice inp_schedule_choose(const inp_schedule *schedule, const inp_backlog *backlog,
                               uint64_t now) {
    inp_choice best = {.time = UINT64_MAX}, each = {0};
    INP_EACH_QUEUED_WINDOW(*backlog, each.window) {
        INP_EACH_REQUEST (each.window, each.request) {
            each.time = time_of(schedule, each);
            if (each.time <= now && (!best.request || goes_before(schedule, each, best)))
                best = each;
            else if (!best.request && each.time < best.time)
                best.time = each.time;
        }
    }
    return best;
}

inp_request *inp_schedule_companion(const inp_schedule *schedule, inp_choice choice, uint64_t now) {
    if (schedule->failures && !is_fresh(choice)) return NULL;
    inp_choice each = choice;
    INP_EACH_REQUEST (each.window, each.request)
        if (each.request != choice.request && !each.request->solo_failures &&
            time_of(schedule, each) <= now)
            return each.request;
    return NULL;
}

void inp_schedule_note_success(inp_schedule *schedule, bool was_newest, uint64_t now) {
    schedule->prefers_newest = schedule->failures > 0 && !was_newest;
    schedule->successes++;
    schedule->failures = 0;
    schedule->retry_at = later(schedule->fresh_at, now + backoff(schedule, 0));
}

void inp_schedule_note_failure(inp_schedule *schedule, inp_request *request, uint64_t asked,
                               uint64_t now) {
    bool fails_alone = request->has_failed && request->successes != schedule->successes;
    if (fails_alone && request->solo_failures < UINT16_MAX) request->solo_failures++;
    request->has_failed = true;
    request->successes = schedule->successes;
    request->tried_at = now;
    request->due =
        now + later(asked, request->solo_failures ? backoff(schedule, request->solo_failures) : 0);
    request->final_tries += schedule->has_deadline;

    /* New windows that fail do not put off the retries, or those would never come. */
    bool is_first = schedule->failures == 0;
    if (is_first || schedule->retry_at <= now) {
        schedule->failures++;
        schedule->prefers_newest = schedule->failures % 2 == 0;
        schedule->retry_at = now + backoff(schedule, schedule->failures - fails_alone);
    }
    if (fails_alone && is_first) return;
    schedule->retry_at = later(schedule->retry_at, now + asked);
    if (request->solo_failures) return;
    uint64_t hold = asked < LONGEST_HOLD_OF_FRESH ? asked : LONGEST_HOLD_OF_FRESH;
    schedule->fresh_at = later(schedule->fresh_at, now + hold);
}

void inp_schedule_note_silence(inp_schedule *schedule, uint64_t now) {
    schedule->retry_at = later(schedule->retry_at, now + LONGEST_BACKOFF * schedule->step);
}
