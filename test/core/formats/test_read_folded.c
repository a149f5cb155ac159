/* Folded text, as other profilers write it and as people save it. */
#include "io/input_limits.h"
#include "support/foreign.h"

#define CLEAN "main;caf\xc3\xa9 3\nmain;idle 20\n"

static void assert_reads(inprof_text bytes, const char *samples, const char *warning) {
    rec_write_file("in", bytes);
    foreign_assert_reads("in", samples, warning);
}

static void assert_refused(inprof_text bytes, const char *why) {
    rec_write_file("in", bytes);
    foreign_assert_refused("in", why);
}

static inp_buffer repeated(const char *text, size_t count, const char *end) {
    inp_buffer bytes = {0};
    for (size_t i = 0; i < count; i++)
        inp_buffer_append(&bytes, text, strlen(text));
    inp_buffer_append(&bytes, end, strlen(end));
    return bytes;
}

static void every_way_of_saving_reads_like_the_clean_file(void **state) {
    (void)state;
    static const char *const forms[] = {
        CLEAN,
        "main;caf\xc3\xa9 3\r\nmain;idle 20\r\n",
        "main;caf\xc3\xa9 3\rmain;idle 20\r",
        "\xef\xbb\xbfmain;caf\xc3\xa9 3\n\xef\xbb\xbfmain;idle 20\n\x1a",
        "main;caf\xc3\xa9 3\nmain;idle 20",
        "\n\n# rate 100\nmain;caf\xc3\xa9\t3 \t\n \n  main; idle;   20\n",
        "main;caf\xc3\xa9 2.5\nmain;idle 2e1\nmain;never 0\nmain;caf\xc3\xa9 .50\n",
    };
    for (size_t i = 0; i < INP_LENGTH(forms); i++) {
        assert_reads(inp_text_of(forms[i]), CLEAN, NULL);
        inp_buffer bytes = {0};
        foreign_gzip((inprof_text){forms[i], 7}, &bytes);
        foreign_gzip(inp_text_of(forms[i] + 7), &bytes);
        assert_reads(inp_buffer_text(&bytes), CLEAN, NULL);
        inp_buffer_free(&bytes);
    }
}

/* The lines are many and of an odd length, so that reads end inside pairs and newlines. */
static void utf16_is_read_in_the_order_that_its_mark_states(void **state) {
    (void)state;
    static const uint16_t line[] = {'a', ';', 0xe9, 0xd83d, 0xde00, ' ', '1', '\r', '\n'};
    for (size_t is_big = 0; is_big < 2; is_big++) {
        inp_buffer bytes = {0};
        inp_buffer_append(&bytes, is_big ? "\xfe\xff" : "\xff\xfe", 2);
        for (size_t i = 0; i < 40000 * INP_LENGTH(line); i++) {
            uint16_t unit = line[i % INP_LENGTH(line)];
            const uint8_t pair[] = {(uint8_t)(unit >> 8 * is_big), (uint8_t)(unit >> 8 * !is_big)};
            inp_buffer_append(&bytes, pair, sizeof pair);
        }
        assert_reads(inp_buffer_text(&bytes), "a;\xc3\xa9\xf0\x9f\x98\x80 40000\n", NULL);
        inp_buffer_free(&bytes);
    }
    assert_reads(REC_BYTES("\xff\xfe\0\0\xe9\0\0\0 \0\0\0\x37\0\0\0"), "\xc3\xa9 7\n", NULL);
}

static void no_encoding_is_guessed_and_bytes_that_are_not_valid_are_shown(void **state) {
    (void)state;
    assert_reads(REC_BYTES("a;b 1\na;caf\xe9 3\na;caf\xe8 4\n"),
                 "a;b 1\na;caf\\xE9 3\na;caf\\xE8 4\n", "in is not UTF-8 at line 2");
    assert_reads(REC_BYTES("f (\xe9.py:2) 1\n"), "f@\\xE9.py:2 1\n", "not UTF-8 at line 1");
    /* What has been exported with such names reads back unchanged. */
    assert_reads(REC_BYTES("caf\\xE9 1\n"), "caf\\xE9 1\n", NULL);
    assert_refused(REC_BYTES("a\0;\0b\0 \0\x31\0\n\0"), "UTF-16 with a byte order mark");
    /* The first has half of a surrogate pair, and the second ends within a character. */
    assert_reads(REC_BYTES("\xff\xfe\x3d\xd8z\0 \0\x31\0"), "\xef\xbf\xbdz 1\n", NULL);
    assert_reads(REC_BYTES("\xff\xfey\0;\0z\0 \0\x31\0\n\0z"), "y;z 1\n", "damaged at line 2");
}

static void frames_give_their_files_and_lines(void **state) {
    (void)state;
    static const char *const frames[][2] = {
        {"<module> (app.py:12)", "<module>@app.py:12"},
        {"run (C:\\Files (x86)\\a.py:3)", "run@C:\\Files (x86)\\a.py:3"},
        {"run (app.py)", "run@app.py:0"},
        {"block (2 levels) in run - /a - b/x.rb:7", "block (2 levels) in run@/a - b/x.rb:7"},
        {"block in - - x.rb:7", "block in -@x.rb:7"},
        {"sleep [c function] - (unknown):0", "sleep [c function]"},
        {"#<Class:Cart>#total", "#<Class:Cart>#total"},
        {"thread (0x7F)", "thread (0x7F)"},
        {"[unknown]", "[unknown]"},
    };
    for (size_t i = 0; i < INP_LENGTH(frames); i++) {
        inp_buffer text = repeated(frames[i][0], 1, " 5"), wanted = {0};
        inp_buffer_printf(&wanted, "%s 5\n", frames[i][1]);
        assert_reads(inp_buffer_text(&text), wanted.data, NULL);
        inp_buffer_free(&text);
        inp_buffer_free(&wanted);
    }
    assert_reads(REC_BYTES("a;b 1\n 4\n"), "a;b 1\n(no stack) 4\n", NULL);
}

static void what_is_guessed_is_said(void **state) {
    (void)state;
    assert_reads(REC_BYTES("a 1.4\nb 1.4\nc 1.2\n"), "a 1\nb 2\nc 1\n", "fractional counts");
    assert_reads(REC_BYTES("a;b 1 2\na;c 3 4\n"), "a;b 1 2\na;c 3 4\n", "two counts");
}

static void a_damaged_line_costs_only_itself(void **state) {
    (void)state;
    assert_reads(REC_BYTES("a;b 1\r\n\r\na;c\r\nd 2"), "a;b 1\nd 2\n", "in is damaged at line 3");
    assert_reads(REC_BYTES("a;b 1\na;\0\0 2\n"), "a;b 1\n", "line 2: skipped it, since it is not");
    assert_reads(REC_BYTES("a;b 1\na -2\n"), "a;b 1\n", "negative");
    assert_reads(REC_BYTES("a;b 1\na 1,234\n"), "a;b 1\n", "ambiguous");
    assert_reads(REC_BYTES("a;b 1\na 99999999999999999999\n"), "a;b 1\n", "too large");

    inp_buffer bytes = repeated("a;b 1\nbad\n", 5000, "");
    rec_move_to_file("in", &bytes);
    inprof_profile *profile = rec_load("in");
    assert_string_equal(foreign_samples(profile), "a;b 5000\n");
    assert_int_equal(rec_warning_count(profile), INP_MOST_DAMAGE_WARNINGS + 1);
    assert_contains(inprof_profile_warning(profile, INP_MOST_DAMAGE_WARNINGS), "4990 more places");
    inprof_profile_free(profile);
}

static void a_cut_gzip_gives_no_cut_count(void **state) {
    (void)state;
    inp_buffer bytes = {0};
    foreign_gzip(REC_BYTES("a;b 1\na;c 23"), &bytes);
    size_t first = bytes.size;
    foreign_gzip(REC_BYTES("45\n"), &bytes);
    assert_reads((inprof_text){bytes.data, first + 5}, "a;b 1\n", "its gzip is cut short");
    assert_refused((inprof_text){bytes.data, 5}, "in is damaged at byte 5");
    bytes.data[first] = 'x';
    assert_reads(inp_buffer_text(&bytes), "a;b 1\na;c 23\n", "other bytes follow");
    inp_buffer_free(&bytes);
}

static void other_text_is_refused(void **state) {
    (void)state;
    assert_refused(REC_BYTES("{\n  \"a\": 1\n}\n"), "this looks like JSON");
    assert_refused(REC_BYTES("x = 1\ny = 2\n"), "line 1 is not like");
    assert_refused(REC_BYTES("import os\n\ndef f():\n    return 1\n"), "in is not a profile");
    assert_refused(REC_BYTES("1\n2\n3\n"), "in is not a profile");
    assert_refused(REC_BYTES("# nothing\n\n"), "only blank lines and comments");
    assert_refused(REC_BYTES("\177ELF\2\1\1\0\0\0"), "in is not a profile");
}

static void input_past_a_limit_is_refused(void **state) {
    (void)state;
    inp_buffer bytes = repeated("a;", INP_PROFILE_MOST_FRAMES, "a 1\n");
    rec_write_file("deepest", inp_text_from(inp_buffer_text(&bytes), 2));
    inprof_profile *profile = rec_load("deepest");
    assert_int_equal(profile->deepest, INP_PROFILE_MOST_FRAMES);
    inprof_profile_free(profile);
    assert_refused(inp_buffer_text(&bytes), "over 131072 frames");
    inp_buffer_free(&bytes);

    bytes = repeated("sixteen letters ", INP_MOST_LINE_BYTES / 16, "1\n");
    assert_refused(inp_buffer_text(&bytes), "a line of over 16 MiB");
    inp_buffer_free(&bytes);

    bytes = repeated(CLEAN, 1, "");
    for (int layers = 1; layers <= INP_MOST_GZIP_LAYERS + 1; layers++) {
        assert_reads(inp_buffer_text(&bytes), CLEAN, NULL);
        inp_buffer packed = {0};
        foreign_gzip(inp_buffer_text(&bytes), &packed);
        inp_buffer_free(&bytes);
        bytes = packed;
    }
    assert_refused(inp_buffer_text(&bytes), "gzipped more than 2 times");
    inp_buffer_free(&bytes);
}

static void a_bomb_is_refused_and_adds_nothing(void **state) {
    (void)state;
    inp_buffer text = repeated("                ", INP_MEBIBYTE / 16, "a;b 1\n"), member = {0};
    inp_buffer bytes = {0};
    foreign_gzip(inp_buffer_text(&text), &member);
    for (int i = 0; i < 4096; i++)
        inp_buffer_append(&bytes, member.data, member.size);
    rec_move_to_file("bomb.folded.gz", &bytes);
    inp_buffer_free(&text);
    inp_buffer_free(&member);
    rec_write_file("good.folded", REC_BYTES(CLEAN));
    foreign_assert_reads(".", CLEAN, "bomb.folded.gz unpacks to over 200 times its size");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(every_way_of_saving_reads_like_the_clean_file),
        rec_test(utf16_is_read_in_the_order_that_its_mark_states),
        rec_test(no_encoding_is_guessed_and_bytes_that_are_not_valid_are_shown),
        rec_test(frames_give_their_files_and_lines),
        rec_test(what_is_guessed_is_said),
        rec_test(a_damaged_line_costs_only_itself),
        rec_test(a_cut_gzip_gives_no_cut_count),
        rec_test(other_text_is_refused),
        rec_test(input_past_a_limit_is_refused),
        rec_test(a_bomb_is_refused_and_adds_nothing),
    };
    return cmocka_run_group_tests_name("read_folded", tests, NULL, NULL);
}
