/* Writing, reading, merging and filtering keep totals, in every format, for seeded profiles. */
#include <stdio.h>
#include <stdlib.h>

#include "formats/import.h"
#include "load/load.h"
#include "profile/labels.h"
#include "support/foreign.h"
#include "support/profiles.h"
#include "support/seeded.h"

enum { SEEDS = 12 };

static const char *const names[] = {"main", "<module>", "A::B#c", "caf\xc3\xa9",
                                    "a;b",  "x 12",     "\n"};
static const char *const routes[] = {"", "/cart", "</script>", "\033[2J"};

static uint32_t some_string(inprof_profile *profile, uint64_t *seed, const char *const *choices,
                            size_t count) {
    return inp_profile_string(profile, inp_text_of(choices[seeded_below(seed, (uint32_t)count)]));
}

static void add_some_sample(inp_import *import, uint64_t *seed) {
    inprof_profile *profile = import->profile;
    uint32_t stack = INP_NODE_ROOT;
    for (uint32_t depth = seeded_below(seed, 6); depth > 0; depth--) {
        inp_function function = {.name = some_string(profile, seed, names, INP_LENGTH(names))};
        function.file = some_string(profile, seed, (const char *[]){"", "app.py"}, 2);
        stack = inp_profile_node(profile, (inp_node){stack, inp_profile_function(profile, function),
                                                     seeded_below(seed, 3)});
    }
    inp_pair tag = {.key = inp_profile_string(profile, inp_text_of("route"))};
    tag.value = some_string(profile, seed, routes, INP_LENGTH(routes));
    inp_import_thread thread = {.pid = seeded_below(seed, 3)};
    thread.id = seeded_below(seed, 3);
    thread.name = some_string(profile, seed, routes, 2);
    inp_values values = {0};
    for (inp_sample_type i = 0; i < INP_TYPE_COUNT; i++)
        if (inp_type_set_has(import->process.types, i))
            values.of[i] = 1 + seeded_below(seed, 1U << 30);
    inp_import_add(import, thread,
                   (inp_site){.stack = stack, .tags = inp_profile_tag_set(profile, 0, &tag, 1)},
                   &values);
}

/* Every third is a recording, and the others are sums of one or another set of types. */
static inprof_profile *some_profile(uint64_t kind, uint64_t seed) {
    if (kind % 3 == 0) {
        inp_buffer bytes = {0}, marks = {0};
        rec_random((uint32_t)seed, 8, &bytes, &marks);
        rec_move_to_file("recorded", &bytes);
        inp_buffer_free(&marks);
        return rec_load("recorded");
    }
    static const inp_type_set types[] = {
        INP_TYPE_BIT(INP_TYPE_SAMPLES), INP_CPU_TYPES, INP_TYPE_BIT(INP_TYPE_WALL),
        INP_TYPE_BIT(INP_TYPE_ALLOC_OBJECTS) | INP_TYPE_BIT(INP_TYPE_ALLOC_SPACE)};
    inprof_profile *profile = inp_profile_new(false);
    inp_import import = inp_import_begin(profile, "seeded");
    import.identity = seed;
    import.process.types = types[kind % INP_LENGTH(types)];
    for (int i = 0; i < 600; i++)
        add_some_sample(&import, &seed);
    assert_true(inp_import_commit(&import, NULL) && inp_profile_finish(profile, 0, 0));
    inp_import_free(&import);
    return profile;
}

static uint64_t stir(uint64_t hash, inprof_text text) {
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3U;
    return (hash ^ text.size) * 0x100000001b3U;
}

/* The sum of each site's amounts times a hash of its frames and labels: so it does not depend on
 * order or on how samples are grouped, and adds up when profiles are merged. */
static uint64_t fingerprint(const inprof_profile *profile) {
    uint64_t sum = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint64_t hash = 1;
        for (uint32_t at = inp_site_at(profile, site)->stack; at != INP_NODE_ROOT;
             at = inp_node_at(profile, at)->caller) {
            const inp_node *node = inp_node_at(profile, at);
            const inp_function *function = inp_function_at(profile, node->function);
            hash = stir(hash + node->line, inp_string_at(profile, function->name));
            hash = stir(hash + function->first_line, inp_string_at(profile, function->file));
        }
        inp_labels labels = inp_labels_of(profile, site);
        for (inprof_tag label; inp_labels_next(&labels, &label);)
            if (!inp_text_is(label.value, "0")) hash = stir(stir(hash, label.key), label.value);
        for (inp_sample_type i = 0; i < INP_TYPE_COUNT; i++)
            sum += hash * (2 * i + 1) * (uint64_t)inp_total_at(profile, site)->of[i];
    }
    return sum;
}

static inprof_profile *through(const inprof_profile *profile, const char *path) {
    assert_true(inprof_profile_save(profile, path, NULL));
    inprof_profile *again = rec_load(path);
    assert_int_equal(rec_warning_count(again), 0);
    return again;
}

static int64_t main_total(const inprof_profile *profile) {
    return profile->total.of[inp_type_set_main(profile->types)];
}

static void any_chain_of_formats_keeps_stacks_labels_and_totals(void **state) {
    (void)state;
    for (uint64_t kind = 0, seed = 1; kind < SEEDS; kind++) {
        inprof_profile *first = some_profile(kind, kind), *last = through(first, "out.inprof");
        for (int step = 0; step < 4; step++) {
            inprof_profile *next =
                through(last, step == 1 || seeded_below(&seed, 2) ? "out.pb.gz" : "out.inprof");
            inprof_profile_free(last);
            last = next;
            assert_int_equal(last->types, first->types);
            assert_memory_equal(&last->total, &first->total, sizeof first->total);
            assert_int_equal(fingerprint(last), fingerprint(first));
            assert_int_equal(last->start, first->start);
            assert_int_equal(last->stats.duration, first->stats.duration);
        }
        inprof_profile *folded = through(last, "out.folded");
        bool has_counts = inp_type_set_has(first->types, INP_TYPE_SAMPLES);
        assert_int_equal(main_total(folded),
                         has_counts ? first->total.of[INP_TYPE_SAMPLES] : main_total(first));
        inprof_profile_free(folded);
        inprof_profile_free(first);
        inprof_profile_free(last);
    }
}

static void merging_adds(void **state) {
    (void)state;
    const char *paths[] = {"a.inprof", "b.pb.gz", "c.pprof"};
    for (uint64_t kind = 0; kind < SEEDS; kind++) {
        uint64_t wanted = 0;
        for (size_t i = 0; i < INP_LENGTH(paths); i++) {
            inprof_profile *part = some_profile(kind, 100 * kind + i);
            assert_true(inprof_profile_save(part, paths[i], NULL));
            wanted += fingerprint(part);
            inprof_profile_free(part);
        }
        inprof_profile *totals = inp_load(paths, 3, &(inp_load_options){.totals_only = true}, NULL);
        inprof_profile *merged = inprof_load(paths, 3, NULL),
                       *saved = through(merged, "all.inprof");
        assert_int_equal(fingerprint(totals), wanted);
        assert_int_equal(fingerprint(merged), wanted);
        assert_int_equal(fingerprint(saved), wanted);
        inprof_profile_free(totals);
        inprof_profile_free(merged);
        inprof_profile_free(saved);
    }
}

static void filters_move_or_divide_totals(void **state) {
    (void)state;
    static const char *const moves[] = {"only=app.py", "hide=main", "depth=1", "only=A,depth=2"};
    for (uint64_t kind = 0; kind < SEEDS; kind++) {
        inprof_profile *whole = some_profile(kind, kind);
        for (size_t i = 0; i < INP_LENGTH(moves); i++) {
            inprof_profile *moved = made_filter(whole, NULL, moves[i]);
            inprof_profile *saved = through(moved, i % 2 ? "out.inprof" : "out.pb.gz");
            assert_memory_equal(&saved->total, &whole->total, sizeof whole->total);
            inprof_profile_free(moved);
            inprof_profile_free(saved);
        }
        uint64_t sum = 0;
        for (uint32_t value = 0; value < whole->strings.count; value++) {
            const inprof_tag tag = {inp_text_of("route"), inp_string_at(whole, value)};
            if (!inp_label_occurs(whole, tag)) continue;
            inprof_profile *part = inprof_profile_filter(whole, &tag, 1, NULL, 0, NULL);
            inprof_profile *saved = through(part, value % 2 ? "out.pb.gz" : "out.inprof");
            sum += fingerprint(saved);
            inprof_profile_free(part);
            inprof_profile_free(saved);
        }
        assert_int_equal(sum, fingerprint(whole));
        inprof_profile_free(whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(any_chain_of_formats_keeps_stacks_labels_and_totals),
        rec_test(merging_adds),
        rec_test(filters_move_or_divide_totals),
    };
    return cmocka_run_group_tests_name("properties", tests, NULL, NULL);
}
