/* Buffers, tables, text and errors. */
#include <errno.h>
#include <time.h>

#include "base/error.h"
#include "base/timestamp.h"
#include "support/recordings.h"

static void a_buffer_stays_failed_until_it_is_cleared(void **state) {
    (void)state;
    inp_buffer buffer = {0};
    assert_true(inp_buffer_printf(&buffer, "%300d", 7));
    assert_int_equal(buffer.size, 300);
    assert_string_equal(buffer.data + 298, " 7");
    assert_null(inp_buffer_extend(&buffer, SIZE_MAX));
    assert_false(inp_buffer_append(&buffer, "x", 1));
    inp_buffer_clear(&buffer);
    assert_true(inp_buffer_append(&buffer, "x", 1));
    inp_buffer_free(&buffer);
}

static void a_table_numbers_keys_in_order_as_it_grows(void **state) {
    (void)state;
    for (size_t key_size = 0; key_size <= sizeof(uint32_t); key_size += sizeof(uint32_t)) {
        inp_table table = {.key_size = key_size};
        for (uint32_t i = 0; i < 10000; i++) {
            uint32_t key = i % 5000;
            bool added;
            assert_int_equal(inp_table_intern(&table, &key, sizeof key, &added), key);
            assert_int_equal(added, i < 5000);
            assert_memory_equal(inp_table_key(&table, key).data, &key, sizeof key);
        }
        const uint32_t absent = 5000, present = 7;
        assert_int_equal(inp_table_find(&table, &absent, sizeof absent), INP_NO_INDEX);
        assert_int_equal(inp_table_find(&table, &present, sizeof present), 7);
        inp_table_clear(&table);
        assert_int_equal(inp_table_find(&table, &present, sizeof present), INP_NO_INDEX);
        inp_table_free(&table);
    }
}

#define BAD "\xef\xbf\xbd"

static void repair_replaces_exactly_what_is_not_utf8(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"},
        {"x\xffy", "x" BAD "y"},
        {"\xc0\x80", BAD BAD},                 /* overlong */
        {"\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* past U+10FFFF */
        {"\xe2\x82", BAD BAD},                 /* cut */
    };
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        char out[32] = {0};
        inp_text_repair(inp_text_of(cases[i][0]), out, sizeof out, NULL);
        assert_string_equal(out, cases[i][1]);
        assert_int_equal(inp_text_is_valid(inp_text_of(cases[i][0])), i == 0);
    }
    char small[3];
    bool cut;
    assert_int_equal(inp_text_repair(inp_text_of("x\xe2\x82\xac"), small, sizeof small, &cut), 1);
    assert_true(cut);
}

static void text_is_ordered_by_bytes(void **state) {
    (void)state;
    assert_true(inp_text_compare(inp_text_of("B"), inp_text_of("a")) < 0);
    assert_true(inp_text_compare(inp_text_of("ab"), inp_text_of("a")) > 0);
    assert_int_equal(inp_text_compare(inp_text_of(NULL), inp_text_of("")), 0);
}

static void a_message_is_safe_to_print(void **state) {
    (void)state;
    inprof_error error;
    errno = ENOENT;
    assert_false(inp_fail_errno(&error, "cannot read %s", "\x1b[2J\xc2\x9b\xff"));
    assert_string_equal(error.message, "cannot read ?[2J??" BAD ": No such file or directory");
    assert_int_equal(error.kind, INPROF_SYSTEM);
    assert_int_equal(errno, ENOENT);
}

static void dates_agree_with_the_c_library_for_500_years(void **state) {
    (void)state;
    for (time_t time = 0; time < (time_t)500 * 365 * 86400; time += 86400 - 7) {
        struct tm truth;
        gmtime_r(&time, &truth);
        inp_utc_time found = inp_utc_time_of(time);
        inp_utc_time expected = {truth.tm_year + 1900, truth.tm_mon + 1, truth.tm_mday,
                                 truth.tm_hour,        truth.tm_min,     truth.tm_sec};
        assert_memory_equal(&found, &expected, sizeof found);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_stays_failed_until_it_is_cleared),
        cmocka_unit_test(a_table_numbers_keys_in_order_as_it_grows),
        cmocka_unit_test(repair_replaces_exactly_what_is_not_utf8),
        cmocka_unit_test(text_is_ordered_by_bytes),
        cmocka_unit_test(a_message_is_safe_to_print),
        cmocka_unit_test(dates_agree_with_the_c_library_for_500_years),
    };
    return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
