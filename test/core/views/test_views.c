/* The tree, lines and annotated source, and how they fit a terminal. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/width.h"
#include "source/encoding.h"
#include "support/profiles.h"

#define LIBRARY(name) name "@/gems/x.rb:1:2"

typedef char *view(const inprof_profile *, const inprof_option *, size_t, inprof_error *);

static char *render(view *show, const made_stack *stacks, const char *options) {
    inprof_profile *profile = made_profile(1000, stacks);
    const made_pairs *given = made_split(options);
    char *text = show(profile, given->options, given->count, NULL);
    inprof_profile_free(profile);
    assert_non_null(text);
    return text;
}

/* Compares what follows the header. */
static void assert_body(view *show, const made_stack *stacks, const char *options,
                        const char *body) {
    char *text = render(show, stacks, options);
    assert_string_equal(strstr(text, "\n\n") + 2, body);
    free(text);
}

static const made_stack calls[] = {
    {"main@a.rb:1:2;" LIBRARY("get") ";" LIBRARY("fetch") ";Array#each;back@a.rb:5:6", .count = 5},
    {"main@a.rb:1:2;" LIBRARY("get") ";" LIBRARY("parse"), .count = 1},
    {"main@a.rb:1:3;walk@a.rb:8:9;walk@a.rb:8:9;walk@a.rb:8:10;(garbage collection)", .count = 3},
    {"main@a.rb:1:3", .count = 1},
    {0}};

static void the_tree_folds_libraries_and_recursion(void **state) {
    (void)state;
    assert_body(inprof_profile_report, calls, "tree",
                "           total    self  calls; [N] is N frames in one\n"
                "100.0%  100.0 ms   10.0%  main  a.rb:1\n"
                " 60.0%   60.0 ms   10.0%  + [3] get  /gems/x.rb:1\n"
                " 50.0%   50.0 ms   50.0%  | back  a.rb:5\n"
                " 30.0%   30.0 ms          + [3] walk  a.rb:8\n"
                " 30.0%   30.0 ms   30.0%    (garbage collection)\n");
    assert_body(inprof_profile_report, calls, "tree,limit=2",
                "           total    self  calls; [N] is N frames in one\n"
                "100.0%  100.0 ms   10.0%  main  a.rb:1\n"
                " 60.0%   60.0 ms   10.0%  [3] get  /gems/x.rb:1\n"
                "                          (3 more)\n");
}

static void json_keeps_to_its_limit_among_ties(void **state) {
    (void)state;
    char *text = render(inprof_profile_report, (made_stack[]){{"a;b;c", .count = 1}, {0}},
                        "tree,json,limit=2");
    assert_contains(text, "\"name\": \"b\"");
    assert_null(strstr(text, "\"name\": \"c\""));
    free(text);
}

static void a_line_counts_once_under_recursion(void **state) {
    (void)state;
    char *text = render(inprof_profile_report, calls, "lines");
    assert_contains(text, "  0.0%    0.0 ms   30.0%   30.0 ms  walk                  a.rb:9\n");
    assert_contains(text, " 10.0%   10.0 ms   40.0%   40.0 ms  main                  a.rb:3\n");
    free(text);
}

static void write_source(const char *path, inprof_text text, time_t modified) {
    rec_write_file(path, text);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{0}, {.tv_sec = modified}}, 0),
                     0);
}

static const made_stack hot[] = {{"m.main@m.py:11:12;m.hot@m.py:1:2;Array#sort", .count = 1},
                                 {"m.main@m.py:11:12;m.hot@m.py:1:10", .count = 3},
                                 {0}};

static void source_is_annotated_however_it_was_saved(void **state) {
    (void)state;
    const inprof_text forms[] = {
        REC_BYTES("def hot():\n    a\n    3\n    4\n    5\n    6\n    7"
                  "\n    8\n    9\n    \xc3\xa9\x1b\ndef main():\n    hot()\n"),
        REC_BYTES("\xef\xbb\xbf"
                  "def hot():\r\n\ta\r\n\t3\r\n\t4\r\n\t5\r\n\t6\r\n\t7"
                  "\r\n\t8\r\n\t9\r\n\t\xc3\xa9\x1b\r\ndef main():\r\n\thot()"),
        REC_BYTES("def hot():\r    a\r    3\r    4\r    5\r    6\r    7"
                  "\r    8\r    9\r    \xc3\xa9\x1b\rdef main():\r    hot()\r")};
    for (size_t i = 0; i < INP_LENGTH(forms); i++) {
        write_source("m.py", forms[i], 1);
        assert_body(inprof_profile_annotate, hot, NULL,
                    "  self   total   line\n\n"
                    "100.0%  100.0%  m.hot  m.py:1\n"
                    "                    1  def hot():\n"
                    " 25.0%   25.0%      2      a\n"
                    "                    3      3\n"
                    "                    4      4\n"
                    "                  ...\n"
                    "                    8      8\n"
                    "                    9      9\n"
                    " 75.0%   75.0%     10      \xc3\xa9?\n\n"
                    "        100.0%  m.main  m.py:11\n"
                    "                   11  def main():\n"
                    "        100.0%     12      hot()\n");
    }
}

static void assert_annotation_says(const char *part) {
    char *text = render(inprof_profile_annotate, hot, "limit=1");
    assert_contains(text, part);
    assert_contains(text, " 75.0%   75.0%     10");
    free(text);
}

static void source_is_read_in_the_encoding_that_it_declares(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"# -*- coding: latin-1 -*-\n", "\xe9", "\xc3\xa9"},
        {"#!/bin/python\r# vim: set fileencoding=iso8859_15 :", "\xa4", "\xe2\x82\xac"},
        {"# encoding: Windows-1252\n", "\x80\x81", "\xe2\x82\xac\xef\xbf\xbd"},
        {"# coding: euc-jp-unix\n", "\xc6\xfc", "\xe6\x97\xa5"},
        {"# encoding: Shift_JIS\n", "\x95\\\\n~", "\xe8\xa1\xa8\\n~"},
        {"# coding: sjis\n", "\\n", "\\n"},
        {"# coding: utf-8\n", "\xc3\xa9\xe9", "\xc3\xa9\xef\xbf\xbd"},
        {"# encoding: binary\n", "\xc3\xa9", "\xc3\xa9"},
        {"coding = 'latin-1'\n", "\xe9", "\xef\xbf\xbd"},
    };
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        inp_buffer source = {0};
        inp_lines lines = {0};
        inp_buffer_printf(&source, "%s\n%s\n", cases[i][0], cases[i][1]);
        inp_lines_decode(&lines, inp_buffer_text(&source));
        assert_true(inp_text_is(inp_lines_at(&lines, 3), cases[i][2]));
        inp_buffer_free(&source);
        inp_lines_free(&lines);
    }
    write_source("m.py", REC_BYTES("def hot():\n # coding: koi8_r\n\n\n\n\n\n\n\n \xc4\n"), 1);
    assert_annotation_says("10   \xd0\xb4\n");
}

static void a_missing_or_changed_source_is_named_as_such(void **state) {
    (void)state;
    const inprof_text sound = REC_BYTES("def hot():\n\n\n\n\n\n\n\n\nx\n");
    assert_annotation_says("(the source file is missing)");
    write_source("m.py", sound, REC_START / 1000000 + 1);
    assert_annotation_says("has changed since the profile began");
    write_source("m.py", REC_BYTES("def hot():\n"), 1);
    assert_annotation_says("has changed: these are not the lines that ran");
    write_source("m.py", REC_BYTES("import os\ndef hot():\n\n\n\n\n\n\n\n\nx\n"), 1);
    assert_annotation_says("has changed: these are not the lines that ran");
    assert_true(remove("m.py") == 0 && mkfifo("m.py", 0600) == 0);
    assert_annotation_says("is not a regular file");
}

static void a_given_source_is_used_and_passes_through_filters(void **state) {
    (void)state;
    inprof_profile *profile = made_profile(1000, (made_stack[]){{"f@<cell>:1:1", .count = 1}, {0}});
    assert_true(
        inprof_profile_give_source(profile, inp_text_of("<cell>"), inp_text_of("1 + 1"), NULL));
    inprof_profile *part = made_filter(profile, NULL, "depth=1");
    char *text = inprof_profile_annotate(part, NULL, 0, NULL);
    assert_contains(text, "100.0%  100.0%      1  1 + 1\n");
    free(text);
    inprof_profile_free(part);
    inprof_profile_free(profile);
}

static void every_view_fits_its_width_and_keeps_the_ends_of_names(void **state) {
    (void)state;
#define LONG                                                                                       \
    "\xe6\xbc\xa2\xe5\xad\x97.a_very_long_package_name.with_a_very_long_module_name.AndAClass"
    const made_stack wide[] = {{"main@/" LONG "/" LONG ".py:1:1;" LONG "." LONG ".the_end@/" LONG
                                "/file.py:3:4",
                                1, .tags = "key=" LONG LONG},
                               {0}};
    static const char *const views[] = {"lines", "tree", "by=key", "by=key,tree", NULL};
    for (unsigned width = 40; width < 200; width += 7) {
        for (size_t i = 0; i < INP_LENGTH(views); i++) {
            inp_buffer options = {0};
            inp_buffer_printf(&options, "width=%u,%s", width, views[i] ? views[i] : "");
            char *text = render(views[i] ? inprof_profile_report : inprof_profile_annotate, wide,
                                options.data);
            assert_contains(text, ".the_end");
            for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
                assert_in_range(inp_width_of(inp_text_of(line)), 0, width);
            free(text);
            inp_buffer_free(&options);
        }
    }
    assert_int_equal(inp_width_of(inp_text_of("\xe6\xbc\xa2"
                                              "e\xcc\x81")),
                     3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(the_tree_folds_libraries_and_recursion),
        rec_test(json_keeps_to_its_limit_among_ties),
        rec_test(a_line_counts_once_under_recursion),
        rec_test(source_is_annotated_however_it_was_saved),
        rec_test(source_is_read_in_the_encoding_that_it_declares),
        rec_test(a_missing_or_changed_source_is_named_as_such),
        rec_test(a_given_source_is_used_and_passes_through_filters),
        rec_test(every_view_fits_its_width_and_keeps_the_ends_of_names),
    };
    return cmocka_run_group_tests_name("views", tests, NULL, NULL);
}
