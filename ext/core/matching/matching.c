#include "matching/matching.h"

#include <stdlib.h>

#include "base/text.h"
#include "matching/files.h"
#include "matching/revisions.h"
#include "matching/usage.h"

/* Which sides have a row, and the row that it has been joined to, if not itself. */
typedef struct row_state {
    uint32_t sides, same;
    bool is_doubted;
} row_state;

/* The one row of a side that has a key, or that there are several. */
typedef struct holder {
    uint32_t count, row;
} holder;

/* Appends what a function is known by when one side knows less of it than the other, and says
 * whether this function is the one of which less is known. */
typedef bool key_writer(const inp_matcher *matcher, const inp_match_function *function,
                        inp_buffer *key);

/* Folded text has no files, and a method that one Ruby has in C, the next may have in Ruby. */
static bool put_name(const inp_matcher *matcher, const inp_match_function *function,
                     inp_buffer *key) {
    (void)matcher;
    inp_buffer_append(key, &function->name, sizeof function->name);
    return function->path == 0;
}

/* A Ruby process that was killed may leave `total` for `Cart#total`. */
static bool put_position(const inp_matcher *matcher, const inp_match_function *function,
                         inp_buffer *key) {
    inprof_text name = inp_match_text(matcher, function->name);
    size_t at = name.size;
    while (at > 0 && name.data[at - 1] != '#' && name.data[at - 1] != '.')
        at--;
    inp_buffer_append(key, (uint32_t[]){function->file, function->line}, 2 * sizeof(uint32_t));
    inp_buffer_append(key, name.data + at, name.size - at);
    return at == 0 && function->line;
}

/* Joins a row to its counterpart if each is the only one with its key. `both` has, for each side,
 * the rows that know all and then those that know less. */
static void join_holders(row_state *rows, row_state *own, const holder both[INP_SIDES][2],
                         uint32_t side, bool knows_less) {
    const holder *mine = &both[side][knows_less], *theirs = &both[!side][!knows_less];
    if (theirs->count == 0 || own->sides == INP_BOTH_SIDES) return;
    own->is_doubted = true;
    if (!knows_less || mine->count > 1 || theirs->count > 1 ||
        rows[theirs->row].sides == INP_BOTH_SIDES)
        return;
    own->same = theirs->row;
    own->sides = rows[theirs->row].sides = INP_BOTH_SIDES;
}

/* Joins rows that one side has alone: the first pass finds who has each key. */
static bool join_leftovers(const inp_matcher *matcher, row_state *rows, key_writer *put_key) {
    inp_table keys = {0};
    inp_buffer key = {0};
    holder(*holders)[INP_SIDES][2] = calloc(matcher->function_count + 1, sizeof *holders);
    bool good = holders != NULL;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; good && i < matcher->function_count; i++) {
            const inp_match_function *own = &matcher->functions[i];
            if (!own->is_sampled || rows[own->row].sides == INP_BOTH_SIDES) continue;
            inp_buffer_clear(&key);
            bool knows_less = put_key(matcher, own, &key);
            uint32_t index = inp_table_intern(&keys, key.data, key.size, NULL);
            good = !key.failed && index != INP_NO_INDEX;
            if (!good) break;
            holder *mine = &holders[index][own->side][knows_less];
            if (pass)
                join_holders(rows, &rows[own->row], (const holder(*)[2])holders[index], own->side,
                             knows_less);
            else if (!mine->count || mine->row != own->row)
                *mine = (holder){mine->count + 1, own->row};
        }
    }
    inp_table_free(&keys);
    inp_buffer_free(&key);
    free(holders);
    return good;
}

/* A function that no sample has gets a row of its own. */
static bool give_rows(inp_matching *matching, const inp_matcher *matcher, const row_state *rows) {
    const inp_match_function *own = matcher->functions;
    matching->row_count = (uint32_t)INP_COUNT(matcher->mixed_rows, bool);
    matching->is_unsure = calloc(matching->row_count + matcher->function_count, sizeof(bool));
    if (!matching->is_unsure) return false;
    for (int side = 0; side < INP_SIDES && matcher->profiles[side]; side++) {
        uint32_t count = matcher->profiles[side]->functions.count;
        uint32_t *row_of = matching->row_of[side] = calloc(count, sizeof *row_of);
        if (!row_of) return false;
        for (uint32_t i = 0; i < count; i++, own++) {
            row_of[i] = own->is_sampled ? rows[own->row].same : matching->row_count++;
            if (own->is_sampled)
                matching->is_unsure[row_of[i]] |=
                    INP_ITEMS(matcher->mixed_rows, bool)[own->row] ||
                    (rows[own->row].is_doubted && rows[own->row].sides != INP_BOTH_SIDES);
        }
    }
    return true;
}

static bool finish(inp_matching *matching, const inp_matcher *matcher) {
    row_state *rows = calloc(INP_COUNT(matcher->mixed_rows, bool) + 1, sizeof *rows);
    if (!rows) return false;
    for (uint32_t i = 0; i < matcher->function_count; i++) {
        const inp_match_function *own = &matcher->functions[i];
        if (!own->is_sampled) continue;
        row_state *row = &rows[own->row];
        *row =
            (row_state){row->sides | 1U << own->side, own->row, row->is_doubted || own->is_doubted};
    }
    bool good = join_leftovers(matcher, rows, put_position) &&
                join_leftovers(matcher, rows, put_name) && give_rows(matching, matcher, rows);
    free(rows);
    return good;
}

bool inp_matching_make(inp_matching *matching, const inprof_profile *before,
                       const inprof_profile *after) {
    inp_matcher matcher = {.profiles = {before, after}};
    bool good = inp_match_usages(&matcher) && inp_match_files(&matcher) &&
                inp_match_revisions(&matcher) && finish(matching, &matcher);
    inp_table_free(&matcher.texts);
    free(matcher.functions);
    free(matcher.process_sides);
    inp_buffer_free(&matcher.usages);
    inp_buffer_free(&matcher.calls);
    inp_buffer_free(&matcher.mixed_rows);
    return good;
}

void inp_matching_free(inp_matching *matching) {
    for (int side = 0; side < INP_SIDES; side++)
        free(matching->row_of[side]);
    free(matching->is_unsure);
    *matching = (inp_matching){0};
}
