/* What the page and the SVG hold. How they look and behave is tested in test/viewers. */
#include "report/html/page.h"
#include "support/profiles.h"

static inp_buffer saved(const inprof_profile *profile, const char *path) {
    assert_true(inprof_profile_save(profile, path, NULL));
    return rec_read_file(path);
}

static const made_stack shop[] = {
    {"main@app.py:1:2;</script>&\x1b@app.py:9:10", 30, .tags = "route=<!--"},
    {"main@app.py:1:2;hidden@other.py:1:1", 10, .tags = "route=/private"},
    {0}};

static void a_page_holds_only_what_its_samples_use(void **state) {
    (void)state;
    rec_write_file("app.py", REC_BYTES("def main():\n two\n 3\n 4\n 5\n far away\n beyond\n"));
    inprof_profile *whole = made_profile(1000, shop), *part = made_filter(whole, "route=<!--", "");
    inp_buffer page = saved(part, "out.html");
    assert_contains(page.data, "[\"\\u003c/script>&\\u001b\",\"\",\"app.py\",9,\"own\"]");
    assert_contains(page.data, "[[1,\"def main():\"],[2,\" two\"]]");
    static const char *const absent[] = {"other.py", "/private", "far away", "beyond", "{{"};
    for (size_t i = 0; i < INP_LENGTH(absent); i++)
        assert_null(strstr(page.data, absent[i]));
    inp_buffer_free(&page);
    inprof_profile_free(part);
    inprof_profile_free(whole);
}

static size_t page_size(int samples) {
    inprof_profile *profile = made_profile(60000, (made_stack[]){{"f", .count = samples}, {0}});
    inp_buffer page = saved(profile, "out.html");
    size_t size = page.size;
    inp_buffer_free(&page);
    inprof_profile_free(profile);
    return size;
}

static void a_page_does_not_grow_with_its_samples(void **state) {
    (void)state;
    assert_in_range(page_size(100000) - page_size(1000), 0, 1000);
}

static void a_diff_has_each_function_once(void **state) {
    (void)state;
    inprof_profile *before = made_profile(1000, (made_stack[]){{"f@/v1/a.py:1", .count = 9}, {0}});
    inprof_profile *after = made_profile(2000, (made_stack[]){{"f@/v2/a.py:5", .count = 9}, {0}});
    inp_diff diff = {.sides = {{before, .name = "old\xff"}, {after, .name = "new"}}};
    assert_true(inp_diff_make(&diff, NULL) &&
                inp_page_save_diff(&diff, "out.html", &(inp_page_source){0}, NULL));
    inp_buffer page = rec_read_file("out.html");
    assert_contains(page.data, "\"functions\":[[\"f\",\"\",\"/v2/a.py\",5,\"own\"]]");
    assert_contains(page.data, "\"name\":\"old\xef\xbf\xbd\",\"extent\":1.0");
    inp_buffer_free(&page);
    inp_diff_free(&diff);
    inprof_profile_free(before);
    inprof_profile_free(after);
}

static void an_svg_escapes_names(void **state) {
    (void)state;
    inprof_profile *profile = made_profile(1000, shop);
    inp_buffer svg = saved(profile, "out.svg");
    assert_contains(svg.data, "<title>&#60;/script&#62;&#38;?\ntotal 300.0 ms (75.0%)");
    inp_buffer_free(&svg);
    inprof_profile_free(profile);
}

static void an_empty_profile_can_be_written(void **state) {
    (void)state;
    inprof_profile *profile = made_profile(1000, (made_stack[]){{0}});
    inp_buffer svg = saved(profile, "out.svg"), page = saved(profile, "out.html");
    assert_contains(svg.data, "The profile is empty");
    assert_contains(page.data, "\"functions\":[]");
    inp_buffer_free(&svg);
    inp_buffer_free(&page);
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_page_holds_only_what_its_samples_use),
        rec_test(a_page_does_not_grow_with_its_samples),
        rec_test(a_diff_has_each_function_once),
        rec_test(an_svg_escapes_names),
        rec_test(an_empty_profile_can_be_written),
    };
    return cmocka_run_group_tests_name("page", tests, NULL, NULL);
}
