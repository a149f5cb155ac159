#include "collectors/wall_poll.h"

#include "capture/process_tags.h"
#include "collectors/blocked_stack.h"
#include "os/blocked.h"
#include "os/thread.h"

/* Of what is owed, the next wait that is found pays this part. */
enum { REPAYMENT = 8 };

/* A thread is passed over only once a wait has lasted for this many looks for each of the stride.
 */
enum { LOOKS_PER_STRIDE = 20 };

/* One thread, during one look. */
typedef struct look {
    inp_wall_sampler *watch;
    inp_sampler *sampler;
    inp_thread *thread;
    inp_wall_account *books;
    pid_t id;
    uint64_t step; /* the time since the last look that is still to be accounted for */
} look;

void inp_wall_poll_lose_unread(inp_wall_sampler *watch, inp_wall_account *books) {
    const inp_wait *unread = &books->unread;
    if (unread->looks == 0) return;
    inp_extra extra = {unread->length / INP_MICROSECOND, .state = (uint8_t)unread->site.state};
    inp_encode_extra(watch->encoder, unread->end - (int64_t)extra.amount, unread->site,
                     INP_CAUSE_STACK, (inp_amount){unread->looks, 0}, &extra);
    inp_tally_add(&watch->slots->sampler->gaps[INP_CAUSE_STACK], unread->looks, 0);
    books->unread = (inp_wait){0};
}

void inp_wall_poll_follow_chunk(inp_wall_sampler *watch) {
    if (watch->restarts == watch->encoder->restarts) return;
    watch->restarts = watch->encoder->restarts;
    watch->knows_chunk = false;
    int64_t past_last_round = watch->encoder->written_until - watch->time;
    for (inp_slot *slot = watch->slots->all; slot; slot = slot->next) {
        if (slot->watched.wait.is_announced && past_last_round > 0) {
            slot->watched.covered = (uint64_t)past_last_round * INP_MICROSECOND;
            watch->slots->sampler->waited += (uint64_t)past_last_round;
        }
        slot->watched.wait = (inp_wait){0};
        slot->watched.unread.site.thread = 0;
    }
}

static uint32_t number_thread(const look *self) {
    char name[INP_THREAD_NAME_SIZE];
    uint32_t version = self->books->name_version;
    size_t size = inp_thread_copy_name(self->thread, name);
    if (version % 2 != 0 || version != self->thread->name_version) size = 0;
    inp_sampler_see_thread(self->sampler, self->thread);
    return inp_chunk_thread(self->watch->encoder->writer, self->books->serial, self->id,
                            (inprof_text){name, size});
}

/* How far chance may take the books from the clocks. */
static int64_t slack(const look *self) {
    uint64_t least = 50 * INP_MILLISECOND, periods = 8 * self->sampler->plan.period;
    return (int64_t)(periods > least ? periods : least);
}

static void hand_on_queued(const look *self, uint64_t time) {
    self->books->queued += time;
    self->books->owed -= (int64_t)time;
    self->thread->queued += time;
}

/* A thread that hardly computes waits for a core mostly as it wakes, and no sample comes for that.
 */
static uint64_t take_back_queued(const look *self) {
    bool has_piled_up = self->thread->queued > 4 * inp_timer_tick_period(&self->sampler->plan);
    return has_piled_up ? atomic_exchange(&self->thread->queued, 0) : 0;
}

static void pay(const look *self, inp_chunk_site site, uint64_t length, bool was_read) {
    inp_wall_account *books = self->books;
    inp_wait *unread = &books->unread;
    *unread =
        (inp_wait){site, self->watch->time, unread->length + length, .looks = unread->looks + 1};
    self->sampler->waited += length / INP_MICROSECOND;
    if (!was_read) return;
    self->sampler->samples.count += unread->looks;
    inp_wait_extend(&books->wait, unread, self->watch->encoder);
    *unread = (inp_wait){0};
}

/* Whether the last look still holds. */
static bool look_again(const look *self) {
    const inp_wall_account *books = self->books;
    if (books->token != self->thread->token) return false;
    if (books->is_dismissed) return true;
    if (!inp_wait_is_open(&books->wait) || books->name_version != self->thread->name_version ||
        books->process_tags_version != inp_process_tags_version)
        return false;
    inp_chunk_site site = books->wait.site;
    const inprof_runtime *runtime = self->sampler->runtime;
    if (runtime->is_queued && runtime->is_queued(books->token)) site.state = INP_STATE_LOCK;
    pay(self, site, self->step, true);
    return true;
}

/* Brings the books up to the clocks. Returns what a look that finds it blocked stands for. */
static int64_t weigh(const look *self, uint64_t clock) {
    inp_wall_account *books = self->books;
    int64_t step = (int64_t)self->step, off_cpu = step - (int64_t)(clock - books->clock);
    uint64_t queued = off_cpu > step / 50 ? inp_thread_queued_time(self->id) : 0;
    /* After a wait, it was most likely queued as it woke, and looks count that with the wait. */
    int64_t handed_on =
        queued > books->queued && !books->is_blocked ? (int64_t)(queued - books->queued) : 0;
    if (handed_on) hand_on_queued(self, (uint64_t)handed_on);
    if (queued > books->queued) books->queued = queued;
    int64_t weight = step + books->owed / REPAYMENT;
    /* A late look tends to come just as a thread blocks and frees a core, so it is no fair sample.
     */
    if (self->watch->is_late && weight > off_cpu - handed_on) weight = off_cpu - handed_on;
    books->owed += off_cpu;
    if (weight > books->owed + slack(self)) weight = books->owed + slack(self);
    return weight > 0 ? weight : 0;
}

static void look_afresh(const look *self, uint64_t clock, int64_t weight) {
    inp_wall_sampler *watch = self->watch;
    inp_wall_account *books = self->books;
    inp_encoder_make_room(watch->encoder, watch->time);
    inp_wall_poll_follow_chunk(watch);
    inp_chunk_site site = {0};
    books->token = self->thread->token;
    books->name_version = self->thread->name_version;
    books->process_tags_version = inp_process_tags_version;
    inp_sight sight = inp_blocked_stack_read(self->sampler, self->thread, self->id, watch->room,
                                             watch->encoder, &clock, &site);
    if (self->thread->serial != books->serial) sight = INP_SEEN_RUNNING;
    if (sight != INP_SEEN_BLOCKED) inp_wait_end(&books->wait, watch->encoder);
    if (sight == INP_SEEN_RUNNING || clock != books->still_clock)
        inp_wall_poll_lose_unread(watch, books);
    books->is_blocked = sight != INP_SEEN_RUNNING;
    books->is_dismissed = sight == INP_SEEN_DISMISSED;
    books->still_clock = clock;
    if (!books->is_blocked) {
        /* The rest was stolen by a hypervisor, or spent in a queue that the kernel does not time.
         */
        if (books->owed > slack(self)) hand_on_queued(self, (uint64_t)(books->owed - slack(self)));
        return;
    }
    books->owed -= weight;
    books->blocked_until = watch->time;
    if (books->is_dismissed) return;
    site.thread = number_thread(self);
    pay(self, site, (uint64_t)weight + take_back_queued(self), sight == INP_SEEN_BLOCKED);
}

static bool put_off(const inp_wall_sampler *watch, inp_wall_account *books) {
    if (books->put_off.looks + 1 >= watch->stride ||
        books->wait.looks < watch->stride * LOOKS_PER_STRIDE ||
        books->process_tags_version != inp_process_tags_version)
        return false;
    books->put_off.looks++;
    books->put_off.length += watch->step;
    return true;
}

/* A clock that has stood still vouches for those rounds. If it has moved, half were before that. */
static void catch_up(const look *self, bool is_still) {
    inp_wall_account *books = self->books;
    inp_wait rounds = books->put_off;
    books->put_off = (inp_wait){0};
    if (rounds.looks == 0 || !inp_wait_is_open(&books->wait)) return;
    if (!is_still) {
        books->owed += (int64_t)(rounds.length /= 2);
        rounds.looks /= 2;
    }
    rounds.site = books->wait.site;
    rounds.end = books->wait.end + (int64_t)(rounds.length / INP_MICROSECOND);
    self->sampler->waited += rounds.length / INP_MICROSECOND;
    self->sampler->samples.count += rounds.looks;
    inp_wait_extend(&books->wait, &rounds, self->watch->encoder);
}

void inp_wall_poll_thread(inp_wall_sampler *watch, inp_slot *slot) {
    inp_wall_account *books = &slot->watched;
    if (put_off(watch, books)) return;
    uint32_t serial = slot->thread.serial;
    uint64_t step = watch->step > books->covered ? watch->step - books->covered : 0;
    books->covered = 0;
    look self = {watch, watch->slots->sampler, &slot->thread, books, slot->owner, step};
    uint64_t clock = self.id ? inp_thread_cpu(self.id) : 0;
    if (clock == 0) serial = 0;
    catch_up(&self, serial == books->serial && clock == books->still_clock);
    if (serial != books->serial) {
        inp_wait_end(&books->wait, watch->encoder);
        inp_wall_poll_lose_unread(watch, books);
        *books = (inp_wall_account){.serial = serial, .clock = clock};
        if (serial == 0) return;
        books->queued = inp_thread_queued_time(self.id);
        look_afresh(&self, clock, (int64_t)watch->step);
        books->owed = 0;
    } else if (serial != 0 && books->is_blocked && clock == books->still_clock) {
        if (look_again(&self)) return;
        books->owed += (int64_t)step;
        look_afresh(&self, clock, (int64_t)step);
    } else if (serial != 0) {
        int64_t weight = weigh(&self, clock);
        books->clock = clock;
        look_afresh(&self, clock, weight);
    }
}

/* Where the last look or sample found the thread. False if that is not known. */
static bool last_site(const look *self, inp_chunk_site *site) {
    const inp_wall_account *books = self->books;
    *site = books->wait.site;
    if (inp_wait_is_open(&books->wait)) return true;
    *site =
        (inp_chunk_site){.thread = self->thread->serial == books->serial ? number_thread(self) : 0};
    return !books->is_blocked &&
           inp_encoder_last_sample(self->watch->encoder, books->blocked_until, site);
}

/* Nobody saw where the thread waited meanwhile. The next look accounts for the rest of the step. */
static void lose_unseen_waits(const look *self, uint64_t clock) {
    inp_wall_account *books = self->books;
    inp_wait_end(&books->wait, self->watch->encoder);
    uint64_t queued = inp_thread_queued_time(self->id);
    uint64_t busy = clock - books->clock + (queued > books->queued ? queued - books->queued : 0);
    books->owed += (int64_t)(busy < self->step ? busy : self->step);
    if (busy >= self->step) return;
    inp_chunk_site site = {.thread = number_thread(self), .state = INP_STATE_WAITING};
    pay(self, site, self->step - busy, false);
}

void inp_wall_poll_over_stop(inp_wall_sampler *watch, inp_slot *slot, uint64_t length,
                             uint64_t now) {
    inp_wall_account *books = &slot->watched;
    uint64_t covered = books->covered < length ? books->covered : length;
    books->covered -= covered;
    if (!books->serial || books->is_dismissed || length == covered) return;
    look self = {watch, watch->slots->sampler, &slot->thread, books, slot->owner, length - covered};
    uint64_t clock = self.id && slot->thread.serial == books->serial ? inp_thread_cpu(self.id) : 0;
    /* If it has run for longer than the stop leaves, the drain thread alone stood still, as on a
     * slow disk. */
    bool has_run =
        clock > books->clock + (now - watch->last) + books->put_off.length + INP_MILLISECOND;
    catch_up(&self, !has_run);
    if (has_run) {
        lose_unseen_waits(&self, clock);
    } else {
        inp_chunk_site site;
        bool is_known = last_site(&self, &site);
        site.state = INP_STATE_WAITING;
        pay(&self, site, self.step, is_known);
    }
    inp_wall_poll_lose_unread(watch, books);
}
