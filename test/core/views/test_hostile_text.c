/* Text that a request's sender chose, as a tag may be, misleads no reader and slows no table. */
#include "base/json.h"
#include "base/table.h"
#include "base/width.h"
#include "support/recordings.h"

static void no_control_turns_a_line_round(void **state) {
    (void)state;
    char text[] = "a\xe2\x80\xae"
                  "z\xe2\x80\xac \xe2\x81\xa7\xe2\x81\xa9 \xe2\x80\xa8 \u05d0\u2026";
    size_t width = inp_width_of(inp_text_of(text));
    inp_text_mask_controls(text, strlen(text));
    assert_string_equal(text, "a???z??? ?????? ??? \u05d0\u2026");
    assert_int_equal(inp_width_of(inp_text_of(text)), width);
}

static void json_spells_such_a_control_out(void **state) {
    (void)state;
    inp_buffer json = {0};
    inp_json_text(&json, REC_BYTES("\xe2\x80\xae\xe2\x80\xac"));
    assert_true(inp_text_is(inp_buffer_text(&json), "\"\\u202e\\u202c\""));
    inp_buffer_free(&json);
}

static size_t longest_run(const inp_table *table) {
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < table->slot_count; i++) {
        run = table->slots[i] ? run + 1 : 0;
        if (run > longest) longest = run;
    }
    return longest;
}

/* A multiplication in 64 bits passes a flip of the top bit through, and the next word undoes it. */
static void keys_that_are_made_to_collide_are_spread(void **state) {
    (void)state;
    enum { PAIRS = 12, KEYS = 1 << PAIRS };
    inp_table table = {0};
    for (uint32_t i = 0; i < KEYS; i++) {
        uint64_t key[PAIRS][2];
        for (size_t pair = 0; pair < PAIRS; pair++) {
            key[pair][0] = (uint64_t)(i >> pair & 1) << 63;
            key[pair][1] = key[pair][0] | key[pair][0] >> 32;
        }
        assert_int_equal(inp_table_intern(&table, key, sizeof key, NULL), i);
    }
    assert_in_range(longest_run(&table), 1, KEYS / 16);
    inp_table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_control_turns_a_line_round),
        cmocka_unit_test(json_spells_such_a_control_out),
        cmocka_unit_test(keys_that_are_made_to_collide_are_spread),
    };
    return cmocka_run_group_tests_name("hostile text", tests, NULL, NULL);
}
