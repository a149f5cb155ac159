/* The names that Ruby's functions get as a recording is read, and the views of unknown lines. */
#include <stdlib.h>

#include "support/profiles.h"

typedef struct recorded {
    const char *name, *file;
    uint32_t first_line;
} recorded;

/* Appends a process with one sample in each function. */
static void record(const char *id, const char *runtime, const recorded *functions, size_t count,
                   inp_buffer *out) {
    inp_process_info process = rec_process(id, 7);
    process.runtime = inp_text_of(runtime);
    inp_chunk_writer *writer = rec_writer(process);
    uint32_t thread = inp_chunk_thread(writer, 1, 7, inp_text_of("main"));
    for (const recorded *at = functions; at < functions + count; at++) {
        uint32_t function = inp_chunk_function(writer, inp_text_of(at->name), inp_text_of(at->file),
                                               at->first_line);
        inp_chunk_sample(writer, REC_START, thread, inp_chunk_stack(writer, 0, function, 9), 0,
                         10000);
    }
    rec_finish(writer, out);
}

static void assert_read_as(inp_buffer *bytes, const char *stacks, uint32_t site_count) {
    rec_move_to_file("a.inprof", bytes);
    inprof_profile *profile = rec_load("a.inprof");
    assert_string_equal(made_stacks(profile), stacks);
    assert_int_equal(profile->sites.count, site_count);
    for (size_t i = 0; i < INP_COUNT(profile->events, inp_event); i++)
        assert_true(INP_ITEMS(profile->events, inp_event)[i].site < site_count);
    inprof_profile_free(profile);
}

static void generated_methods_get_names_that_last(void **state) {
    (void)state;
    static const struct {
        recorded function;
        const char *name;
    } cases[] = {
        {{"#<Class>#_app_views_orders__row_html_erb___4117061_9480",
          "/r/1/app/views/orders/_row.html.erb", 0},
         "orders/_row.html.erb"},
        {{"_app_views_layouts_mail_text_haml__*_*", "/r/app/views/layouts/mail.text.haml", 0},
         "layouts/mail.text.haml"},
        {{"#<Class>#___gems_x__12_34", "/gems/devise-4.9/app/views/views/new.api.rsb", 1},
         "views/new.api.rsb"},
        {{"#<Class>#__tmp_d1_orders_index_html_erb__12_34", "/tmp/d1/orders/index.html.erb", 0},
         "orders/index.html.erb"},
        {{"#<Class>#_inline_template__12_34", "inline template", 0}, "inline template"},
        {{"Tilt::TOPOBJECT#__tilt_1240", "/srv/views/cart/show.slim", 0}, "cart/show.slim"},
        {{"Tilt::TOPOBJECT#__tilt_1240", "/srv/app.rb", 30}, "(template)"},
        {{"RowComponent#call", "/r/app/components/shop/row_component.html.erb", 0},
         "shop/row_component.html.erb"},
        {{"block (2 levels) in render", "/releases/20270101/page.erb", 4}, "page.erb"},
        {{"<main>", "mail/page.erb", 1}, "mail/page.erb"},
        {{"block in render", "(erb)", 3}, "(erb) in render"},
        {{"Page#helper", "/srv/page.erb", 4}, "Page#helper"},
        {{"Page#render", "(ERB)", 0}, "Page#render"},
        {{"User::Generated#__temp__6696273747d2e616d656", "/a.rb", 5},
         "User::Generated#first-name"},
        {{"User#__temp__16d226=", "/a.rb", 5}, "User#a-b="},
        {{"User#__temp__file", "/a.rb", 5}, "User#__temp__file"},
        {{"Hash#sha__256_128", "/a.rb", 5}, "Hash#sha__256_128"},
        {{"Plan#_part__1_2", "/a.rb", 5}, "Plan#_part__1_2"},
        {{"#<Class>#_app_views_a_b_json_rb__*_*", "/r/app/views/a/b.json.rb", 0}, "a/b.json.rb"},
        {{"__1_2", "", 0}, "__1_2"},
    };
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        inp_buffer bytes = {0}, wanted = {0};
        record("00000000000000a1", "ruby 3.1.2", &cases[i].function, 1, &bytes);
        inp_buffer_printf(&wanted, "%s 1", cases[i].name);
        assert_read_as(&bytes, wanted.data, 1);

        /* An export has the new name, and must keep it. */
        const recorded exported = {cases[i].name, cases[i].function.file,
                                   cases[i].function.first_line};
        record("00000000000000a1", "ruby 3.1.2", &exported, 1, &bytes);
        assert_read_as(&bytes, wanted.data, 1);
        inp_buffer_free(&wanted);
    }
}

static void variants_and_blocks_of_a_template_are_one_function(void **state) {
    (void)state;
    const recorded functions[] = {{"#<Class>#_a__1_2", "/app/views/a/b.erb", 0},
                                  {"#<Class>#_a___3_4", "/app/views/a/b.erb", 1},
                                  {"block in _a__5_6", "/app/views/a/b.erb", 8}};
    inp_buffer bytes = {0};
    record("00000000000000a1", "ruby 4.0.0", functions, 3, &bytes);
    assert_read_as(&bytes, "a/b.erb 3", 1);
    record("00000000000000a1", "cpython 3.13.1", functions, 1, &bytes);
    assert_read_as(&bytes, "#<Class>#_a__1_2 1", 1);
}

static void a_bare_label_joins_the_one_method_that_has_its_place(void **state) {
    (void)state;
    const recorded functions[] = {{"total", "/a.rb", 3},           {"Cart#total", "/a.rb", 3},
                                  {"total", "/a.rb", 20},          {"Cart#paid?", "/a.rb", 5},
                                  {"(define_method)", "/a.rb", 5}, {"Util.mix", "/a.rb", 7},
                                  {"Util#mix", "/a.rb", 7},        {"mix", "/a.rb", 7}};
    inp_buffer bytes = {0};
    record("00000000000000a1", "ruby 3.1.2", functions, INP_LENGTH(functions), &bytes);
    assert_read_as(&bytes, "Cart#paid? 2, Cart#total 2, Util#mix 1, Util.mix 1, mix 1, total 1", 6);
    record("00000000000000a1", "ruby 3.1.2", functions, 1, &bytes);
    record("00000000000000a2", "ruby 3.1.2", functions + 1, 1, &bytes);
    assert_read_as(&bytes, "Cart#total 2", 2);
}

typedef char *view(const inprof_profile *, const inprof_option *, size_t, inprof_error *);

static void assert_view(view *make, const inprof_profile *profile, const char *options,
                        const char *part, bool is_there) {
    inprof_error error;
    const made_pairs *pairs = made_split(options);
    char *text = make(profile, pairs->options, pairs->count, &error);
    assert_non_null(text);
    if (is_there) assert_contains(text, part);
    if (!is_there) assert_null(strstr(text, part));
    free(text);
}

static void views_of_lines_say_which_are_unknown_and_why(void **state) {
    (void)state;
    const char *note =
        "75.0% has an unknown line: the interpreter did not tell it, as in code that a JIT";
    inprof_profile *profile =
        made_profile(1000, (made_stack[]){{"main@a.rb:0:9;score@a.rb:2:0", .count = 3},
                                          {"main@a.rb:0:9;score@a.rb:2:4;Array#size", .count = 1},
                                          {0}});
    assert_view(inprof_profile_report, profile, "lines=true", note, true);
    assert_view(inprof_profile_report, profile, "lines=true", "a.rb (line unknown)", true);
    assert_view(inprof_profile_report, profile, "lines=true,tree=true", "a.rb (line unknown)",
                true);
    assert_view(inprof_profile_report, profile, "lines=true,json=true",
                "\"line\": 0, \"line_unknown\": \"the", true);
    assert_view(inprof_profile_annotate, profile, "limit=1", note, true);
    assert_view(inprof_profile_report, profile, "limit=9", "unknown", false);
    inprof_profile_free(profile);

    profile = made_profile(1000, (made_stack[]){{"score@a.rb:2:4;Array#size", .count = 1}, {0}});
    assert_view(inprof_profile_report, profile, "lines=true", "unknown", false);
    inprof_profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(generated_methods_get_names_that_last),
        rec_test(variants_and_blocks_of_a_template_are_one_function),
        rec_test(a_bare_label_joins_the_one_method_that_has_its_place),
        rec_test(views_of_lines_say_which_are_unknown_and_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
