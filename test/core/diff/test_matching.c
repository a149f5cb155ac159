/* Which functions of two profiles are the same. */
#include <stdio.h>
#include <stdlib.h>

#include "matching/matching.h"
#include "support/seeded.h"
#include "support/stacks.h"

#define TOP "<top (required)>@"
#define BLOCK "block in <class:Order>@"
#define LAMBDA "m.f.<locals>.<lambda>@/m.py:"

/* Each text is "A stack", where the letter says which function the leaf truly is, or "A? stack" if
 * that cannot be told. "|" begins another process, and "/" the other side. */
static void assert_matches(const char *const *texts) {
    inprof_profile *sides[] = {inp_profile_new(false), inp_profile_new(false)};
    uint32_t functions[32], side_of[32], side = 0, count = 0;
    for (int pid = 100; texts[count]; count++) {
        side += *texts[count] == '/';
        side_of[count] = side;
        const char *frames = strchr(texts[count], ' ');
        pid += !frames;
        if (frames)
            functions[count] = stacks_add(sides[side], (stacks_entry){frames + 1, 50, .pid = pid});
    }
    inp_matching matching = {0};
    assert_true(inp_profile_finish(sides[0], 0, 0) && inp_profile_finish(sides[1], 0, 0));
    assert_true(inp_matching_make(&matching, sides[0], sides[1]));
    for (uint32_t i = 0; i < count; i++) {
        if (!texts[i][1]) continue;
        uint32_t row = matching.row_of[side_of[i]][functions[i]];
        if (matching.is_unsure[row] != (texts[i][1] == '?')) fail_msg("how sure: %s", texts[i]);
        for (uint32_t j = 0; j < i; j++)
            if (texts[j][1] &&
                (row == matching.row_of[side_of[j]][functions[j]]) != (*texts[i] == *texts[j]))
                fail_msg("%s against %s", texts[j], texts[i]);
    }
    inp_matching_free(&matching);
    inprof_profile_free(sides[0]);
    inprof_profile_free(sides[1]);
}

#define MATCHES(...) assert_matches((const char *const[]){__VA_ARGS__, NULL})

static void files_with_one_base_name_stay_apart(void **state) {
    (void)state;
    MATCHES("A " TOP "/s/a/init.rb:1", "B " TOP "/s/b/init.rb:1", "/", "A " TOP "/s/a/init.rb:1",
            "B " TOP "/s/b/init.rb:1");
    MATCHES("A " TOP "/old/a/init.rb:1", "B " TOP "/old/b/init.rb:1", "C " TOP "/old/init.rb:1",
            "/", "B " TOP "/new/b/init.rb:1", "C " TOP "/new/init.rb:1",
            "A " TOP "/new/a/init.rb:1");
    MATCHES("M <main>@/s/main.rb", "A " TOP "/s/a/init.rb:1", "/", "M <main>@/s/main.rb",
            "B " TOP "/s/b/init.rb:1");
    MATCHES("M <main>@/old/main.rb", "A Object#go@/old/a/init.rb:1", "/", "M <main>@/new/main.rb",
            "B Object#go@/new/b/init.rb:1");
    MATCHES("A __main__.main@/s/web/main.py:3", "|", "B __main__.main@/s/job/main.py:3", "/",
            "A __main__.main@/s/web/main.py:3", "|", "B __main__.main@/s/job/main.py:3");
    MATCHES("A " TOP "/g/gems/a-1.0/lib/init.rb:1", "/", "B " TOP "/g/gems/b-1.0/lib/init.rb:1");
    MATCHES("A Cart#total@/g/gems/cart-1.0/lib/cart.rb:5", "B Cart#total@/old/fix/cart.rb:2", "/",
            "B Cart#total@/new/fix/cart.rb:4", "A Cart#total@/h/gems/cart-1.1/lib/cart.rb:9");
    MATCHES("A? " TOP "/x/a/init.rb:1", "/", "B? " TOP "/y/b/init.rb:1",
            "C? " TOP "/y/c/init.rb:1");
}

static void directories_of_releases_and_installations_do_not_matter(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"/srv/releases/20240101/job.rb", "/srv/releases/20240202/job.rb"},
        {"/srv/releases/20240101/job.rb", "/srv/current/job.rb"},
        {"/home/ann/shop/job.rb", "/build/work/job.rb"},
        {"job.rb", "/srv/job.rb"},
        {"./lib/job.rb", "/srv/lib/job.rb"},
        {"/a/lib/python3.11/site-packages/x/m.py", "/b/lib/python3.13/site-packages/x/m.py"},
        {"/usr/lib/python3.11/json/__init__.py", "/opt/lib/python3.13/json/__init__.py"},
        {"/r/3.1.0/gems/rack-2.2.8/lib/rack.rb",
         "/r/3.4.0/bundler/gems/rack-0123456789ab/lib/rack.rb"},
        {"/usr/lib/libz.so.1.2.13", "/usr/lib/libz.so.1.3"}};
    for (size_t i = 0; i < INP_LENGTH(pairs); i++) {
        char texts[2][128];
        for (int side = 0; side < 2; side++)
            snprintf(texts[side], sizeof *texts, "A " TOP "%s:%d", pairs[i][side], 1 + side);
        MATCHES(texts[0], "/", texts[1]);
    }
    MATCHES("M <main>@/s/run.rb", "A Cart#total@/s/old/cart.rb:2", "B " TOP "/s/old/a/init.rb:1",
            "/", "M <main>@/s/run.rb", "A Cart#total@/s/new/cart.rb:7",
            "B " TOP "/s/new/a/init.rb:1");
}

static void one_side_may_merge_several_releases(void **state) {
    (void)state;
    MATCHES("A Cart#total@/one/cart.rb:2", "B " TOP "/one/a/init.rb:1", "C " TOP "/one/b/init.rb:1",
            "|", "A Cart#total@/two/cart.rb:4", "B " TOP "/two/a/init.rb:1", "/",
            "A Cart#total@/new/cart.rb:9", "B " TOP "/new/a/init.rb:1",
            "C " TOP "/new/b/init.rb:1");
    MATCHES("F m.f@/m.py:3", "A " LAMBDA "4", "B " LAMBDA "5", "|", "F m.f@/m.py:13",
            "A " LAMBDA "14", "B " LAMBDA "15", "/", "F m.f@/m.py:23", "A " LAMBDA "24",
            "B " LAMBDA "25");
    /* Line 5 has the samples of two lambdas, one from each release. */
    MATCHES("F m.f@/m.py:3", "A? " LAMBDA "4", "B? " LAMBDA "5", "|", "F m.f@/m.py:4",
            "B? " LAMBDA "5", "B? " LAMBDA "6", "/", "F m.f@/m.py:4");
}

static void functions_of_one_name_pair_by_their_neighbours(void **state) {
    (void)state;
    MATCHES("A " BLOCK "/o.rb:4", "B " BLOCK "/o.rb:5", "/", "A " BLOCK "/o.rb:4",
            "B " BLOCK "/o.rb:5");
    MATCHES("A " BLOCK "/o.rb:4", "B " BLOCK "/o.rb:5", "/", "A " BLOCK "/o.rb:5",
            "B " BLOCK "/o.rb:6");
    MATCHES("A " BLOCK "/o.rb:4", "B " BLOCK "/o.rb:5", "/", "A " BLOCK "/o.rb:4",
            "B " BLOCK "/o.rb:9");
    MATCHES("F m.f@/m.py:3", "A " LAMBDA "4", "B " LAMBDA "5", "G m.g@/m.py:9", "/",
            "F m.f@/m.py:5", "B " LAMBDA "7", "C " LAMBDA "8", "G m.g@/m.py:11");
    MATCHES("A m.C.x@/m.py:4", "B m.C.x@/m.py:8", "/", "A m.C.x@/m.py:8", "B m.C.x@/m.py:12");
    MATCHES("A m.C.x@/m.py:4", "|", "B m.C.x@/m.py:8", "/", "B m.C.x@/m.py:8", "|",
            "A m.C.x@/m.py:4");
    MATCHES("F m.f@/m.py:3", "A " LAMBDA "4", "G m.g@/m.py:9", "/", "G m.g@/m.py:3",
            "F m.f@/m.py:20", "A " LAMBDA "21");
    MATCHES("A <main>@/o.rb:0:3;Integer#times;block in <main>@/o.rb:3", "/",
            "A <main>@/o.rb:0:8;Integer#times;block in <main>@/o.rb:8");
}

static void a_pairing_that_cannot_be_told_is_not_made(void **state) {
    (void)state;
    MATCHES("F m.f@/m.py:3", "A? " LAMBDA "4", "B? " LAMBDA "5", "G m.g@/m.py:9", "/",
            "F m.f@/m.py:3", "C? " LAMBDA "4", "D? " LAMBDA "5", "E? " LAMBDA "6",
            "G m.g@/m.py:10");
    MATCHES("A? " BLOCK "/o.rb:4", "/", "B? " BLOCK "/o.rb:5");
    MATCHES("A? m.C.x@/m.py:4", "G m.g@/m.py:20", "/", "B? m.C.x@/m.py:8", "G m.g@/m.py:20");
    /* Who calls them may still tell. */
    MATCHES("A x;" BLOCK "/o.rb:4", "B y;" BLOCK "/o.rb:5", "/", "C z;" BLOCK "/o.rb:4",
            "A x;" BLOCK "/o.rb:5", "B y;" BLOCK "/o.rb:6");
}

static void a_side_may_know_less_of_a_function(void **state) {
    (void)state;
    MATCHES("A f", "B? g", "C h [a/x.rb:1]", "/", "A f@/s/x.rb:9", "D? g@/s/x.rb:4",
            "E? g@/s/x.rb:5", "C h@/s/a/x.rb:2", "F h@/s/b/x.rb:2");
    MATCHES("A top [a/x.rb]", "B f [inlined]", "/", "A top@/s/a/x.rb", "C f@/s/x.rb:4");
    MATCHES("A total@/c.rb:2", "/", "A Cart#total@/c.rb:2");
}

static void two_values_of_a_tag_in_one_process_share_their_lines(void **state) {
    (void)state;
    const stacks_entry entries[] = {{"m.C.x@/m.py:4;" TOP "/a/init.rb:1", 9, 1, .tags = "v=a"},
                                    {"m.C.x@/m.py:8;" TOP "/b/init.rb:1", 9, 1, .tags = "v=b"},
                                    {0}};
    inprof_profile *whole = stacks_profile(entries);
    inprof_profile *a = made_filter(whole, "v=a", NULL), *b = made_filter(whole, "v=b", NULL);
    char *text = inprof_profile_diff(a, b, made_split("json")->options, 1, NULL);
    int rows = 0;
    for (const char *at = text; (at = strstr(at, "\"file\"")); at++)
        rows++;
    assert_int_equal(rows, 4);
    free(text);
    inprof_profile *all[] = {whole, a, b};
    for (size_t i = 0; i < INP_LENGTH(all); i++)
        inprof_profile_free(all[i]);
}

enum { FILES = 6, METHODS = 5, BLOCKS = 3, EACH = METHODS * (1 + BLOCKS), ALL = FILES * EACH };

/* Files of one base name, each with methods that have blocks beneath them. Lines are added above
 * methods, and each third block is so light that it gets no sample half of the time.
 * A method's block 0 is the method. */
static inprof_profile *draw_release(uint64_t *seed, const char *root, uint32_t *functions) {
    inprof_profile *profile = inp_profile_new(false);
    for (int i = 0, line = 1; i < ALL; i++, line++) {
        int file = i / EACH, method = i % EACH / (1 + BLOCKS), block = i % (1 + BLOCKS);
        if (i % EACH == 0) line = 1;
        if (block == 0 && seeded_below(seed, 3) == 0) line += (int)seeded_below(seed, 4);
        char name[32] = "block in <top (required)>", frames[128];
        if (block == 0) snprintf(name, sizeof name, "Object#m%d", method);
        snprintf(frames, sizeof frames, "%s@%s/%c/init.rb:%d", name, root, 'a' + file, line);
        bool is_light = block && i % 3 == 0;
        int count = is_light ? 1 : 20;
        functions[i] =
            is_light && seeded_below(seed, 2)
                ? INP_NO_INDEX
                : stacks_add(profile, (stacks_entry){frames, count, .pid = 100 + *root + root[1]});
    }
    assert_true(inp_profile_finish(profile, 0, 0));
    return profile;
}

static void drawn_releases_are_never_paired_wrongly_and_seldom_left_unsure(void **state) {
    (void)state;
    uint64_t seed = 1;
    int pairs = 0, right = 0, wrong = 0;
    for (int trial = 0; trial < 100; trial++) {
        uint32_t first[ALL], second[ALL];
        inprof_profile *before = draw_release(&seed, "/x", first);
        inprof_profile *after = draw_release(&seed, trial % 2 ? "/x" : "/y/z", second);
        inp_matching matching = {0};
        assert_true(inp_matching_make(&matching, before, after));
        for (int i = 0; i < ALL; i++) {
            if (first[i] == INP_NO_INDEX) continue;
            uint32_t row = matching.row_of[INP_BEFORE][first[i]];
            for (int j = 0; j < ALL; j++) {
                if (j != i && first[j] != INP_NO_INDEX)
                    assert_int_not_equal(row, matching.row_of[INP_BEFORE][first[j]]);
                if (second[j] == INP_NO_INDEX) continue;
                bool is_joined = row == matching.row_of[INP_AFTER][second[j]];
                if (is_joined) assert_int_equal(i / (1 + BLOCKS), j / (1 + BLOCKS));
                pairs += i == j;
                right += i == j && is_joined;
                wrong += i == j ? !is_joined && !matching.is_unsure[row] : is_joined;
            }
        }
        inp_matching_free(&matching);
        inprof_profile_free(before);
        inprof_profile_free(after);
    }
    print_message("%d pairs: %d right, %d wrong\n", pairs, right, wrong);
    assert_in_range(right, pairs * 90 / 100, pairs);
    assert_int_equal(wrong, 0);
}

/* Work that grows with the square of either kind would take minutes. */
static void a_hundred_thousand_namesakes_are_all_paired(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    inprof_profile *sides[] = {inp_profile_new(true), inp_profile_new(true)};
    for (int side = 0; side < INP_SIDES; side++) {
        for (int i = 0; i < COUNT; i++) {
            char frames[64];
            snprintf(frames, sizeof frames, i % 2 ? TOP "/%c/p%d/init.rb" : BLOCK "/%c/o.rb:%d",
                     'a' + side, i + 1 + (i % 2 ? 0 : 7 * side));
            stacks_add(sides[side], (stacks_entry){frames, 9, .pid = 5 + side});
        }
        assert_true(inp_profile_finish(sides[side], 0, 0));
    }
    inp_matching matching = {0};
    assert_true(inp_matching_make(&matching, sides[0], sides[1]));
    assert_memory_equal(matching.row_of[0] + 2, matching.row_of[1] + 2, COUNT * sizeof(uint32_t));
    assert_in_range(matching.row_count, COUNT, COUNT + 4);
    inp_matching_free(&matching);
    inprof_profile_free(sides[0]);
    inprof_profile_free(sides[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_with_one_base_name_stay_apart),
        cmocka_unit_test(directories_of_releases_and_installations_do_not_matter),
        cmocka_unit_test(one_side_may_merge_several_releases),
        cmocka_unit_test(functions_of_one_name_pair_by_their_neighbours),
        cmocka_unit_test(a_pairing_that_cannot_be_told_is_not_made),
        cmocka_unit_test(a_side_may_know_less_of_a_function),
        cmocka_unit_test(two_values_of_a_tag_in_one_process_share_their_lines),
        cmocka_unit_test(drawn_releases_are_never_paired_wrongly_and_seldom_left_unsure),
        cmocka_unit_test(a_hundred_thousand_namesakes_are_all_paired),
    };
    return cmocka_run_group_tests_name("matching", tests, NULL, NULL);
}
