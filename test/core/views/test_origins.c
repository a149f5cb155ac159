/* Whose code a function is, how a path becomes text, and what a source file's hash goes by. */
#include <stdlib.h>

#include "base/path_text.h"
#include "base/random.h"
#include "base/text.h"
#include "profile/origin.h"
#include "source/hash.h"
#include "support/profiles.h"

typedef struct frame {
    const char *module, *file;
    inp_origin origin;
} frame;

static const frame frames[] = {
    {"/usr/lib/x86_64-linux-gnu/libc.so.6", "./malloc/./malloc/malloc.c", INP_ORIGIN_RUNTIME},
    {"/opt/env/bin/python3.13", "/build/work/Python/ceval.c", INP_ORIGIN_RUNTIME},
    {"/usr/bin/python3.11", "./build-static/../Objects/listobject.c", INP_ORIGIN_RUNTIME},
    {"/opt/ruby/lib/libruby.so.3.4", "vm.c", INP_ORIGIN_RUNTIME},
    {"/opt/env/lib/libstdc++.so.6", "/build/libstdc++-v3/new_op.cc", INP_ORIGIN_RUNTIME},
    {"/opt/env/lib/libz.so.1", "deflate.c", INP_ORIGIN_PACKAGE},
    {"/opt/other/bin/../lib/libz.so.1", "inflate.c", INP_ORIGIN_PACKAGE},
    {"/app/.venv/lib/python3.11/site-packages/a/_a.so", "../src/a.c", INP_ORIGIN_PACKAGE},
    {"/var/lib/gems/3.1.0/extensions/x86_64-linux/3.1.0/a.so", "a.c", INP_ORIGIN_PACKAGE},
    {"/app/lib/fast.so", "/app/ext/fast.c", INP_ORIGIN_OWN},
    {"/app/lib/fast.so", "src/lib.rs", INP_ORIGIN_OWN},
    {"/app/lib/fast.so", "/rustc/1a2b/library/core/src/iter.rs", INP_ORIGIN_RUNTIME},
    {"/app/lib/fast.so", "/opt/gcc/include/c++/14/vector", INP_ORIGIN_RUNTIME},
    {"/app/lib/fast.so", "/opt/env/include/python3.13/object.h", INP_ORIGIN_RUNTIME},
    {NULL, "/opt/env/lib/python3.13/json/decoder.py", INP_ORIGIN_RUNTIME},
    {NULL, "/app/.venv/bin/gunicorn", INP_ORIGIN_PACKAGE},
    {NULL, "/app/vendor/bundle/ruby/3.1.0/gems/rack-3.0.1/lib/rack.rb", INP_ORIGIN_PACKAGE},
    {NULL, "/home/me/.gem/bundler/gems/rails-abcdef/lib/rails.rb", INP_ORIGIN_PACKAGE},
    {NULL, "<frozen importlib._bootstrap>", INP_ORIGIN_RUNTIME},
    {NULL, "<internal:kernel>", INP_ORIGIN_RUNTIME},
    {NULL, "<attrs generated init shop.Cart>", INP_ORIGIN_PACKAGE},
    {NULL, "<template>", INP_ORIGIN_OWN},
    {NULL, "/app/bin/rails", INP_ORIGIN_OWN},
    {NULL, "/app/gems/billing/lib/billing.rb", INP_ORIGIN_OWN},
    {NULL, "/app/lib/ruby/cart.rb", INP_ORIGIN_OWN},
    {NULL, "/app/lib/python3_compat.py", INP_ORIGIN_OWN}};

static uint32_t string_of(inprof_profile *profile, const char *text) {
    return inp_profile_string(profile, inp_text_of(text));
}

/* Each frame is a stack of its own, and is named by its letter. */
static inprof_profile *profile_of_frames(void) {
    inprof_profile *profile = made_profile(1000, (made_stack[]){{"main", .count = 1}, {0}});
    inp_site site = *inp_site_at(profile, 0);
    const inp_weight weight = *inp_weight_at(profile, 0);
    for (size_t i = 0; i < INP_LENGTH(frames); i++) {
        inp_function function = {.name = string_of(profile, (char[]){(char)('A' + i), 0}),
                                 .file = string_of(profile, frames[i].file)};
        if (frames[i].module)
            function.module = inp_profile_add_module(
                profile, (inp_profile_module){.path = string_of(profile, frames[i].module)});
        site.stack = inp_profile_node(
            profile, (inp_node){.function = inp_profile_function(profile, function)});
        inp_profile_add_event(profile, REC_START, site, &weight);
    }
    return profile;
}

static void assert_origins(const inprof_profile *profile) {
    size_t count = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        inprof_text name = inp_string_at(profile, inp_function_at(profile, i)->name);
        if (name.size != 1) continue;
        const frame *expected = &frames[*name.data - 'A'];
        if (inp_origin_of(profile, i) != expected->origin)
            fail_msg("%s has origin %d", expected->file, inp_origin_of(profile, i));
        count++;
    }
    assert_int_equal(count, INP_LENGTH(frames));
}

static void origins_hold_in_a_profile_and_its_exports(void **state) {
    (void)state;
    inprof_profile *profile = profile_of_frames();
    assert_origins(profile);
    static const char *const exports[] = {"out.inprof", "out.pb.gz"};
    for (size_t i = 0; i < INP_LENGTH(exports); i++) {
        assert_true(inprof_profile_save(profile, exports[i], NULL));
        inprof_profile *loaded = inprof_load(&exports[i], 1, NULL);
        assert_origins(loaded);
        inprof_profile_free(loaded);
    }
    inprof_profile_free(profile);
}

static void a_directory_does_not_take_in_the_relative_files_of_libraries(void **state) {
    (void)state;
    inprof_profile *profile = profile_of_frames();
    inprof_profile *only = made_filter(profile, NULL, "only=.");
    assert_string_equal(made_stacks(only), "(other code) 26, K 1");
    inprof_profile *rest = made_filter(profile, NULL, "hide=.");
    assert_contains(made_stacks(rest), "(other code) 1, A 1, B 1, C 1, D 1");
    inprof_profile_free(rest);
    inprof_profile_free(only);
    inprof_profile_free(profile);
}

static void any_path_becomes_valid_text_and_comes_back(void **state) {
    (void)state;
    static const char *const parts[] = {"\\",   "x",    "E9",   "5C",
                                        "\xe9", "\xc3", "\xa9", "\xef\xbf\xbd"};
    for (uint64_t round = 0, seed = 1; round < 5000; round++) {
        inp_buffer path = {0}, text = {0}, back = {0};
        for (uint64_t count = inp_random_below(&seed, 9); count > 0; count--)
            inp_buffer_printf(&path, "%s", parts[inp_random_below(&seed, INP_LENGTH(parts))]);
        assert_true(inp_path_escape(&text, inp_buffer_text(&path)) &&
                    inp_path_unescape(&back, inp_buffer_text(&text)));
        assert_true(inp_text_is_valid(inp_buffer_text(&text)));
        assert_true(inp_text_equal(inp_buffer_text(&back), inp_buffer_text(&path)));
        inp_buffer_free(&path);
        inp_buffer_free(&text);
        inp_buffer_free(&back);
    }
}

static bool hash_alike(const char *a, const char *b, bool is_private) {
    return inp_source_hash(inp_text_of(a), is_private) ==
           inp_source_hash(inp_text_of(b), is_private);
}

static void a_hash_goes_by_the_lines_and_tells_nothing_of_a_password(void **state) {
    (void)state;
    assert_int_equal(inp_source_hash(inp_text_of("a\n"), false), 0xddeaa107);
    assert_true(hash_alike("a\n\nb\n", "\xef\xbb\xbf\x61\r\n\rb", false));
    assert_false(hash_alike("a\nb\n", "a\n\nb\n", false));
    assert_false(hash_alike("f('a')\n", "f('b')\n", false));
    assert_true(hash_alike("f('a')\n", "f('b')\n", true));
    assert_false(hash_alike("f('a')\n", "g('a')\n", true));
    assert_true(hash_alike("PASSWORD = 'a'\n", "PASSWORD = 'hunter2'\n", false));
    assert_true(hash_alike("f('pg://u:a@db')\n", "f('pg://u:b@db')\n", false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(origins_hold_in_a_profile_and_its_exports),
        rec_test(a_directory_does_not_take_in_the_relative_files_of_libraries),
        cmocka_unit_test(any_path_becomes_valid_text_and_comes_back),
        cmocka_unit_test(a_hash_goes_by_the_lines_and_tells_nothing_of_a_password)};
    return cmocka_run_group_tests_name("origins", tests, NULL, NULL);
}
