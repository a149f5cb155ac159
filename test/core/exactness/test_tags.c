/* Tag sets and their nesting. ASan checks the counts of references. */
#include <stdio.h>

#include "support/sampling.h"
#include "support/seeded.h"
#include "tags/tags.h"

static inprof_tags *block_of(const char *key, const char *value) {
    return inprof_tags_new(&(inprof_tag){inp_text_of(key), inp_text_of(value)}, 1, NULL);
}

static void assert_tag(const inprof_tags *tags, const char *key, const char *expected) {
    inprof_tag list[INPROF_MAX_TAGS];
    char value[INPROF_MAX_TAG_SIZE + 1] = "";
    for (size_t i = inprof_tags_list(tags, list); i-- > 0;)
        if (inp_text_is(list[i].key, key)) memcpy(value, list[i].value.data, list[i].value.size);
    assert_string_equal(value, expected);
}

static void replace(inprof_tags **current, inprof_tags *next) {
    inprof_tags_release(*current);
    *current = next;
}

static void enter(inprof_tags **current, inprof_tags *block) {
    inprof_tags *next;
    assert_true(inprof_tags_enter(*current, block, &next));
    replace(current, next);
}

static void leave(inprof_tags **current, const inprof_tags *block) {
    inprof_tags *next;
    assert_true(inprof_tags_leave(*current, block, &next));
    replace(current, next);
}

static void excess_tags_are_dropped_and_counted(void **state) {
    (void)state;
    char keys[40][12];
    inprof_tag given[40], list[INPROF_MAX_TAGS];
    for (int i = 0; i < 40; i++) {
        snprintf(keys[i], sizeof keys[i], "%d", i);
        given[i] = (inprof_tag){inp_text_of(keys[i]), inp_text_of("v")};
    }
    uint64_t dropped = inp_tags_dropped;
    inprof_tags *tags = inprof_tags_new(given, 40, NULL);
    assert_int_equal(inprof_tags_list(tags, list), 32);
    assert_int_equal(inp_tags_dropped - dropped, 8);

    /* A full set still takes a new value for an old key, and a removal makes room. */
    inprof_tag changes[] = {{inp_text_of("new"), inp_text_of("w")},
                            {inp_text_of("0"), inp_text_of("w")},
                            {inp_text_of("1"), inp_text_of("")}};
    inprof_tags *block = inprof_tags_new(changes, 3, NULL);
    enter(&tags, block);
    assert_tag(tags, "0", "w");
    assert_tag(tags, "1", "");
    assert_tag(tags, "new", "w");
    inprof_tags_release(block);
    inprof_tags_release(tags);
}

static void text_is_cut_and_repaired(void **state) {
    (void)state;
    char text[INPROF_MAX_TAG_SIZE + 2] = "";
    memset(text, 'x', INPROF_MAX_TAG_SIZE - 1);
    text[INPROF_MAX_TAG_SIZE - 1] = '\xc3', text[INPROF_MAX_TAG_SIZE] = '\xa9';
    uint64_t cut = inp_tags_cut;
    inprof_tags *tags = block_of("k", text);
    text[INPROF_MAX_TAG_SIZE - 1] = '\0';
    assert_tag(tags, "k", text);
    replace(&tags, block_of("\xff", "a\xc3"));
    assert_tag(tags, "\xef\xbf\xbd", "a\xef\xbf\xbd");
    assert_int_equal(inp_tags_cut - cut, 1);
    inprof_tags_release(tags);
}

static void only_a_reserved_key_is_an_error(void **state) {
    (void)state;
    const char *reserved[] = {"pid", "thread_id", "thread_name", "thread_state"};
    for (size_t i = 0; i < INP_LENGTH(reserved); i++)
        assert_null(block_of(reserved[i], "v"));
    const char *unusable[] = {"", "pprof::base"};
    for (size_t i = 0; i < INP_LENGTH(unusable); i++) {
        inprof_tags *tags = block_of(unusable[i], "v");
        assert_non_null(tags);
        assert_tag(tags, unusable[i], "");
        inprof_tags_release(tags);
    }
}

/* Blocks are entered twice, and left out of order or without having been entered. */
static void nesting_agrees_with_a_list(void **state) {
    (void)state;
    const char *keys[] = {"a", "b", "c"}, *values[] = {"", "1", "2"};
    inprof_tags *blocks[9], *current = NULL, *in_place = NULL;
    for (size_t i = 0; i < 9; i++)
        blocks[i] = block_of(keys[i % 3], values[i / 3]);
    uint32_t entered[20] = {0};
    uint64_t seed = 3;
    for (size_t step = 0, count = 0; step < 5000; step++) {
        uint32_t chosen = seeded_below(&seed, 9);
        if (count < INP_LENGTH(entered) && seeded_below(&seed, 5) < 2) {
            enter(&current, blocks[entered[count++] = chosen]);
            assert_true(inprof_tags_enter_at(&in_place, inprof_tags_retain(blocks[chosen])));
        } else {
            leave(&current, blocks[chosen]);
            assert_true(inprof_tags_leave_at(&in_place, blocks[chosen]));
            size_t after = count;
            while (after > 0 && entered[after - 1] != chosen)
                after--;
            if (after)
                memmove(entered + after - 1, entered + after, (count-- - after) * sizeof *entered);
        }
        const char *expected[] = {"", "", ""};
        for (size_t i = 0; i < count; i++)
            expected[entered[i] % 3] = values[entered[i] / 3];
        for (size_t i = 0; i < 3; i++) {
            assert_tag(current, keys[i], expected[i]);
            assert_tag(in_place, keys[i], expected[i]);
        }
    }
    inprof_tags_release(in_place);
    inprof_tags_release(current);
    for (size_t i = 0; i < 9; i++)
        inprof_tags_release(blocks[i]);
}

static void a_generator_takes_its_tags_to_another_caller(void **state) {
    (void)state;
    inprof_tags *first = block_of("first", "1"), *second = block_of("second", "1");
    inprof_tags *own = block_of("own", "1"), *inner = block_of("inner", "1");
    inprof_tags *inside = NULL, *resumed;
    enter(&inside, first);
    enter(&inside, own);
    enter(&inside, inner);
    inprof_tags *outside = inprof_tags_suspend(inside, own);
    assert_ptr_equal(outside, first);
    assert_true(inprof_tags_resume(second, inside, own, &resumed));
    assert_tag(resumed, "first", "");
    assert_tag(resumed, "second", "1");
    assert_tag(resumed, "own", "1");
    assert_tag(resumed, "inner", "1");
    inprof_tags *all[] = {first, second, own, inner, inside, outside, resumed};
    for (size_t i = 0; i < INP_LENGTH(all); i++)
        inprof_tags_release(all[i]);
}

static void blocks_that_are_never_left_do_not_pile_up(void **state) {
    (void)state;
    inprof_tags *current = block_of("root", "kept"), *last = block_of("turn", "last");
    inprof_tags *block = block_of("turn", "earlier");
    for (int turn = 0; turn < 40000; turn++)
        enter(&current, block);
    enter(&current, last);
    size_t links = 0;
    for (const inprof_tags *link = current; link; link = link->outer)
        links++;
    assert_in_range(links, 1000, 16384);
    assert_tag(current, "turn", "last");
    leave(&current, last);
    assert_tag(current, "turn", "earlier");
    assert_tag(current, "root", "kept");
    inprof_tags_release(current);
    inprof_tags_release(block);
    inprof_tags_release(last);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(excess_tags_are_dropped_and_counted),
        cmocka_unit_test(text_is_cut_and_repaired),
        cmocka_unit_test(only_a_reserved_key_is_an_error),
        cmocka_unit_test(nesting_agrees_with_a_list),
        cmocka_unit_test(a_generator_takes_its_tags_to_another_caller),
        cmocka_unit_test(blocks_that_are_never_left_do_not_pile_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
