#include "collectors/wall_poll.h"

#include "capture/process_tags.h"
#include "collectors/blocked_stack.h"
#include "os/blocked.h"
#include "os/thread.h"

/* The next wait that is found makes up one part in this many of the deficit. */
enum { CORRECTION_PARTS = 8 };

/* A thread is passed over only once a wait has lasted for this many polls for each of the stride.
 */
enum { POLLS_PER_STRIDE = 20 };

/* This is the poll of one thread. */
typedef struct thread_poll {
    inp_wall_sampler *wall;
    inp_sampler *sampler;
    inp_thread *thread;
    inp_wall_account *account;
    pid_t id;
    uint64_t step; /* This much of the time since the last poll is still to be accounted for. */
} thread_poll;

void inp_wall_poll_lose_unread(inp_wall_sampler *wall, inp_wall_account *account) {
    const inp_wait *unread = &account->unread;
    if (unread->polls == 0) return;
    inp_extra_amounts extra = {unread->length / INP_MICROSECOND,
                               .state = (uint8_t)unread->site.state};
    inp_encode_extra(wall->encoder, unread->end - (int64_t)extra.amount, unread->site,
                     INP_CAUSE_STACK, (inp_amount){unread->polls, 0}, &extra);
    inp_sample_totals_add(&wall->slots->sampler->gaps[INP_CAUSE_STACK], unread->polls, 0);
    account->unread = (inp_wait){0};
}

void inp_wall_poll_follow_chunk(inp_wall_sampler *wall) {
    if (wall->restarts == wall->encoder->restarts) return;
    wall->restarts = wall->encoder->restarts;
    wall->knows_chunk = false;
    int64_t past_last_poll = wall->encoder->written_until - wall->time;
    for (inp_wall_account *account = wall->accounts; account; account = account->next) {
        if (account->wait.is_announced && past_last_poll > 0) {
            account->covered = (uint64_t)past_last_poll * INP_MICROSECOND;
            wall->slots->sampler->waited += (uint64_t)past_last_poll;
        }
        account->wait = (inp_wait){0};
        account->unread.site.thread = 0;
    }
}

static uint32_t number_thread(const thread_poll *self) {
    char name[INP_THREAD_NAME_SIZE];
    uint32_t version = self->account->name_version;
    size_t size = inp_thread_copy_name(self->thread, name);
    if (version % 2 != 0 || version != self->thread->name_version) size = 0;
    inp_sampler_see_thread(self->sampler, self->thread);
    return inp_chunk_thread(self->wall->encoder->writer, self->account->serial, self->id,
                            (inprof_text){name, size});
}

/* Returns how far chance may take the account from the clocks. */
static int64_t slack(const thread_poll *self) {
    uint64_t least = 50 * INP_MILLISECOND, periods = 8 * self->sampler->plan.period;
    return (int64_t)(periods > least ? periods : least);
}

/* Leaves time in the queue for a core to the thread's next sample. */
static void hand_on_queued(const thread_poll *self, uint64_t time) {
    self->account->queued += time;
    self->account->deficit -= (int64_t)time;
    self->thread->queued += time;
}

/* A thread that hardly computes waits for a core mostly as it wakes, and no sample comes for that.
 */
static uint64_t take_back_queued(const thread_poll *self) {
    bool is_large = self->thread->queued > 4 * inp_timer_tick_period(&self->sampler->plan);
    return is_large ? atomic_exchange(&self->thread->queued, 0) : 0;
}

/* Adds one poll at that site. Until the stack has been read, the polls wait in `unread`. */
static void add_poll(const thread_poll *self, inp_chunk_site site, uint64_t length, bool was_read) {
    inp_wall_account *account = self->account;
    inp_wait *unread = &account->unread;
    *unread =
        (inp_wait){site, self->wall->time, unread->length + length, .polls = unread->polls + 1};
    self->sampler->waited += length / INP_MICROSECOND;
    if (!was_read) return;
    self->sampler->samples.count += unread->polls;
    inp_wait_extend(&account->wait, unread, self->wall->encoder);
    *unread = (inp_wait){0};
}

/* Extends the wait, and returns true, if what the last poll read is still so. */
static bool extend_wait(const thread_poll *self) {
    const inp_wall_account *account = self->account;
    if (account->token != self->thread->token) return false;
    if (account->is_dismissed) return true;
    if (!inp_wait_is_open(&account->wait) || account->name_version != self->thread->name_version ||
        account->process_tags_version != inp_process_tags_version)
        return false;
    inp_chunk_site site = account->wait.site;
    const inprof_runtime *runtime = self->sampler->runtime;
    if (runtime->is_queued && runtime->is_queued(account->token)) site.state = INP_STATE_LOCK;
    add_poll(self, site, self->step, true);
    return true;
}

/* Brings the account up to the clocks. Returns what a poll that finds it blocked stands for. */
static int64_t weigh(const thread_poll *self, uint64_t clock) {
    inp_wall_account *account = self->account;
    int64_t step = (int64_t)self->step, off_cpu = step - (int64_t)(clock - account->clock);
    uint64_t queued = off_cpu > step / 50 ? inp_thread_queued_time(self->id) : 0;
    /* After a wait, it was most likely queued as it woke, and polls count that with the wait. */
    int64_t handed_on =
        queued > account->queued && !account->is_blocked ? (int64_t)(queued - account->queued) : 0;
    if (handed_on) hand_on_queued(self, (uint64_t)handed_on);
    if (queued > account->queued) account->queued = queued;
    int64_t weight = step + account->deficit / CORRECTION_PARTS;
    /* A late poll tends to come just as a thread blocks and frees a core, so it is no fair sample.
     */
    if (self->wall->is_late && weight > off_cpu - handed_on) weight = off_cpu - handed_on;
    account->deficit += off_cpu;
    if (weight > account->deficit + slack(self)) weight = account->deficit + slack(self);
    return weight > 0 ? weight : 0;
}

static void read_afresh(const thread_poll *self, uint64_t clock, int64_t weight) {
    inp_wall_sampler *wall = self->wall;
    inp_wall_account *account = self->account;
    inp_encoder_make_room(wall->encoder, wall->time);
    inp_wall_poll_follow_chunk(wall);
    inp_chunk_site site = {0};
    account->token = self->thread->token;
    account->name_version = self->thread->name_version;
    account->process_tags_version = inp_process_tags_version;
    inp_poll_result found = inp_blocked_stack_read(self->sampler, self->thread, self->id,
                                                   wall->workspace, wall->encoder, &clock, &site);
    if (self->thread->serial != account->serial) found = INP_FOUND_RUNNING;
    if (found != INP_FOUND_BLOCKED) inp_wait_end(&account->wait, wall->encoder);
    if (found == INP_FOUND_RUNNING || clock != account->still_clock)
        inp_wall_poll_lose_unread(wall, account);
    account->is_blocked = found != INP_FOUND_RUNNING;
    account->is_dismissed = found == INP_FOUND_DISMISSED;
    account->still_clock = clock;
    if (!account->is_blocked) {
        /* The rest was stolen by a hypervisor, or spent in a queue that the kernel does not time.
         */
        if (account->deficit > slack(self))
            hand_on_queued(self, (uint64_t)(account->deficit - slack(self)));
        return;
    }
    account->deficit -= weight;
    account->blocked_until = wall->time;
    if (account->is_dismissed) return;
    site.thread = number_thread(self);
    add_poll(self, site, (uint64_t)weight + take_back_queued(self), found == INP_FOUND_BLOCKED);
}

/* Returns true if the thread has been idle for so long that this poll passes over it. */
static bool skip_if_idle(const inp_wall_sampler *wall, inp_wall_account *account) {
    if (account->skipped.polls + 1 >= wall->stride ||
        account->wait.polls < wall->stride * POLLS_PER_STRIDE ||
        account->process_tags_version != inp_process_tags_version)
        return false;
    account->skipped.polls++;
    account->skipped.length += wall->step;
    return true;
}

/* Accounts for the polls that were skipped. If the clock has stood still, the thread was in its
 * wait at all of them. If it has moved, the wait is taken to have ended halfway. */
static void catch_up(const thread_poll *self, bool is_still) {
    inp_wall_account *account = self->account;
    inp_wait skipped = account->skipped;
    account->skipped = (inp_wait){0};
    if (skipped.polls == 0 || !inp_wait_is_open(&account->wait)) return;
    if (!is_still) {
        account->deficit += (int64_t)(skipped.length /= 2);
        skipped.polls /= 2;
    }
    skipped.site = account->wait.site;
    skipped.end = account->wait.end + (int64_t)(skipped.length / INP_MICROSECOND);
    self->sampler->waited += skipped.length / INP_MICROSECOND;
    self->sampler->samples.count += skipped.polls;
    inp_wait_extend(&account->wait, &skipped, self->wall->encoder);
}

void inp_wall_poll_thread(inp_wall_sampler *wall, inp_wall_account *account) {
    inp_slot *slot = account->slot;
    if (skip_if_idle(wall, account)) return;
    uint32_t serial = slot->thread.serial;
    uint64_t step = wall->step > account->covered ? wall->step - account->covered : 0;
    account->covered = 0;
    thread_poll self = {wall, wall->slots->sampler, &slot->thread, account, slot->owner, step};
    uint64_t clock = self.id ? inp_thread_cpu(self.id) : 0;
    if (clock == 0) serial = 0;
    catch_up(&self, serial == account->serial && clock == account->still_clock);
    if (serial != account->serial) {
        inp_wait_end(&account->wait, wall->encoder);
        inp_wall_poll_lose_unread(wall, account);
        *account = (inp_wall_account){slot, account->next, .serial = serial, .clock = clock};
        if (serial == 0) return;
        account->queued = inp_thread_queued_time(self.id);
        read_afresh(&self, clock, (int64_t)wall->step);
        account->deficit = 0;
    } else if (serial != 0 && account->is_blocked && clock == account->still_clock) {
        if (extend_wait(&self)) return;
        account->deficit += (int64_t)step;
        read_afresh(&self, clock, (int64_t)step);
    } else if (serial != 0) {
        int64_t weight = weigh(&self, clock);
        account->clock = clock;
        read_afresh(&self, clock, weight);
    }
}

/* Gives where the last poll or sample found the thread, and returns false if that is not known. */
static bool last_site(const thread_poll *self, inp_chunk_site *site) {
    const inp_wall_account *account = self->account;
    *site = account->wait.site;
    if (inp_wait_is_open(&account->wait)) return true;
    *site = (inp_chunk_site){.thread =
                                 self->thread->serial == account->serial ? number_thread(self) : 0};
    return !account->is_blocked &&
           inp_encoder_last_sample(self->wall->encoder, account->blocked_until, site);
}

/* Nobody saw where the thread waited meanwhile. The next poll accounts for the rest of the step. */
static void lose_unseen_waits(const thread_poll *self, uint64_t clock) {
    inp_wall_account *account = self->account;
    inp_wait_end(&account->wait, self->wall->encoder);
    uint64_t queued = inp_thread_queued_time(self->id);
    uint64_t busy =
        clock - account->clock + (queued > account->queued ? queued - account->queued : 0);
    account->deficit += (int64_t)(busy < self->step ? busy : self->step);
    if (busy >= self->step) return;
    inp_chunk_site site = {.thread = number_thread(self), .state = INP_STATE_WAITING};
    add_poll(self, site, self->step - busy, false);
}

void inp_wall_poll_over_stop(inp_wall_sampler *wall, inp_wall_account *account, uint64_t length,
                             uint64_t now) {
    inp_slot *slot = account->slot;
    uint64_t covered = account->covered < length ? account->covered : length;
    account->covered -= covered;
    if (!account->serial || account->is_dismissed || length == covered) return;
    thread_poll self = {wall,    wall->slots->sampler, &slot->thread,
                        account, slot->owner,          length - covered};
    uint64_t clock =
        self.id && slot->thread.serial == account->serial ? inp_thread_cpu(self.id) : 0;
    /* If it has run for longer than the stop leaves, the drain thread alone stood still, as on a
     * slow disk. */
    bool has_run =
        clock > account->clock + (now - wall->last) + account->skipped.length + INP_MILLISECOND;
    catch_up(&self, !has_run);
    if (has_run) {
        lose_unseen_waits(&self, clock);
    } else {
        inp_chunk_site site;
        bool is_known = last_site(&self, &site);
        site.state = INP_STATE_WAITING;
        add_poll(&self, site, self.step, is_known);
    }
    inp_wall_poll_lose_unread(wall, account);
}
