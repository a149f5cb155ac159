#include "matching/alignment.h"

/* A function with fewer samples than this may well get none in a like run. */
enum { FEW_SAMPLES = 6 };

/* Among more functions than this, a caller and a callee are not likely to single one out. */
enum { MOST_BY_CALLS = 64 };

static int64_t line_at(const inp_match_hunk *self, int revision, uint32_t at) {
    return self->members[revision][at]->function->line;
}

static void pair(const inp_match_hunk *self, inp_match_member *first, inp_match_member *second) {
    first->partner = (uint32_t)(second - self->revisions[1].members);
    second->partner = (uint32_t)(first - self->revisions[0].members);
}

/* Returns the function of the other revision that `own` is if its line moved by `shift`, or
 * NULL. */
static inp_match_member *moved_by(const inp_match_hunk *self, int revision,
                                  const inp_match_member *own, int64_t shift) {
    int64_t line = own->function->line + (revision ? -shift : shift);
    for (uint32_t low = 0, high = self->counts[!revision]; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (line_at(self, !revision, middle) == line) return self->members[!revision][middle];
        if (line_at(self, !revision, middle) < line)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static uint32_t count_moved_by(const inp_match_hunk *self, int64_t shift) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < self->counts[0]; at++)
        count += moved_by(self, 0, self->members[0][at], shift) != NULL;
    return count;
}

/* Returns whether the luck of sampling explains all that one shift leaves without a partner. */
static bool leaves_few_samples(const inp_match_hunk *self, int64_t shift) {
    for (int revision = 0; revision < 2; revision++) {
        for (uint32_t at = 0; at < self->counts[revision]; at++) {
            const inp_match_member *own = self->members[revision][at];
            if (own->function->samples >= FEW_SAMPLES && !moved_by(self, revision, own, shift))
                return false;
        }
    }
    return true;
}

static int64_t shift_of_last(const inp_match_hunk *self) {
    return line_at(self, 1, self->counts[1] - 1) - line_at(self, 0, self->counts[0] - 1);
}

static bool moved_as_one(const inp_match_hunk *self) {
    if (self->is_closed) return self->above == self->below;
    if (!self->counts[0] || !self->counts[1]) return false;
    return shift_of_last(self) == self->above ||
           (count_moved_by(self, self->above) && leaves_few_samples(self, self->above));
}

/* Pairs the functions in order if both sides have as many. It declines if the luck of sampling
 * explains them as well, or if one would have moved further than either end. */
static bool pair_in_order(const inp_match_hunk *self) {
    uint32_t count = self->counts[0];
    if (count != self->counts[1] || (count == 1 && !self->is_closed && !self->is_edited))
        return false;
    if (leaves_few_samples(self, self->above)) return false;
    bool is_one_shift = count > 1 && count_moved_by(self, shift_of_last(self)) == count;
    for (uint32_t at = 0; at < count && self->is_closed && !is_one_shift; at++) {
        int64_t shift = line_at(self, 1, at) - line_at(self, 0, at);
        if (shift < self->above && shift < self->below) return false;
        if (shift > self->above && shift > self->below) return false;
    }
    for (uint32_t at = 0; at < count; at++)
        pair(self, self->members[0][at], self->members[1][at]);
    return true;
}

/* Returns the only function of a revision that has the caller and the callee of `like`, or NULL. */
static inp_match_member *called_like(const inp_match_hunk *self, int revision,
                                     const inp_match_function *like) {
    inp_match_member *found = NULL;
    for (uint32_t at = 0; at < self->counts[revision]; at++) {
        inp_match_member *own = self->members[revision][at];
        if (own->function->caller != like->caller || own->function->callee != like->callee)
            continue;
        if (found) return NULL;
        found = own;
    }
    return found;
}

static bool has_varied_calls(const inp_match_hunk *self, int revision) {
    const inp_match_function *first = self->members[revision][0]->function;
    for (uint32_t at = 1; at < self->counts[revision]; at++) {
        const inp_match_function *own = self->members[revision][at]->function;
        if (own->caller != first->caller || own->callee != first->callee) return true;
    }
    return false;
}

static void pair_by_calls(const inp_match_hunk *self) {
    if (self->counts[0] + self->counts[1] > MOST_BY_CALLS) return;
    bool tells = has_varied_calls(self, 0) || has_varied_calls(self, 1);
    for (uint32_t at = 0; at < self->counts[0]; at++) {
        inp_match_member *own = self->members[0][at], *other = called_like(self, 1, own->function);
        if (other && called_like(self, 0, own->function) && (tells || own->function->callee) &&
            own->function->samples >= FEW_SAMPLES && other->function->samples >= FEW_SAMPLES)
            pair(self, own, other);
    }
}

/* Counts the functions without a partner that `own` may be, having moved as one of the ends. */
static uint32_t find_choices(const inp_match_hunk *self, int revision, const inp_match_member *own,
                             inp_match_member **choice) {
    uint32_t count = 0;
    for (int end = 0; end < 1 + (self->above != self->below); end++) {
        inp_match_member *other = moved_by(self, revision, own, end ? self->below : self->above);
        if (!other || other->partner != INP_NO_INDEX) continue;
        *choice = other;
        count++;
    }
    return count;
}

static void pair_by_shifts(const inp_match_hunk *self) {
    for (uint32_t at = 0; at < self->counts[0]; at++) {
        inp_match_member *own = self->members[0][at], *other = NULL, *back = NULL;
        if (own->partner == INP_NO_INDEX && find_choices(self, 0, own, &other) == 1 &&
            find_choices(self, 1, other, &back) == 1)
            pair(self, own, other);
    }
}

/* Guesses the shift below an open hunk: one that finds all of the shorter list in the other. */
static int64_t guess_below(const inp_match_hunk *self) {
    uint32_t fewer = self->counts[self->counts[1] < self->counts[0]];
    const int64_t shifts[] = {shift_of_last(self), line_at(self, 1, 0) - line_at(self, 0, 0)};
    for (size_t i = 0; fewer > 1 && i < INP_LENGTH(shifts); i++)
        if (shifts[i] != self->above && count_moved_by(self, shifts[i]) == fewer) return shifts[i];
    return self->above;
}

bool inp_match_align(const inp_match_hunk *hunk) {
    inp_match_hunk self = *hunk;
    if (moved_as_one(&self)) {
        pair_by_shifts(&self);
        return true;
    }
    if (!self.counts[0] || !self.counts[1] || pair_in_order(&self)) return false;
    if (!self.is_closed) self.below = guess_below(&self);
    pair_by_calls(&self);
    /* A shift that leaves no heavy function without a partner beats one that does. */
    bool fits_above = leaves_few_samples(&self, self.above);
    if (fits_above != leaves_few_samples(&self, self.below))
        self.above = self.below = fits_above ? self.above : self.below;
    pair_by_shifts(&self);
    return false;
}
