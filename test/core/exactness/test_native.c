/* A C program's own frames, and the names of symbols. */
#include <dlfcn.h>

#include "inprof.h"
#include "support/profiles.h"
#include "support/sampling.h"
#include "symbols/demangle.h"

static volatile unsigned sink;

static __attribute__((noinline)) void innermost(void) {
    for (unsigned i = 0; i < 100000; i++)
        sink += i;
}

static __attribute__((noinline)) void outermost(void) {
    while (figure(NULL, "samples") < 30)
        innermost();
}

/* script/cross has no build of these for musl. With glibc they must be there. */
static void skip_on_musl_without(const char *library) {
#ifndef __GLIBC__
    if (!dlopen(library, RTLD_NOW)) skip();
#endif
    (void)library;
}

static void a_c_program_has_its_stacks(void **state) {
    (void)state;
    skip_on_musl_without("libunwind.so.8");
#ifdef __SANITIZE_THREAD__
    skip(); /* it delivers signals late, with a context that no longer fits the stack */
#endif
    inprof_error error;
    inprof_profile *profile;
    if (!inprof_start((inprof_option[]){{"native", "true"}, {"rate", "1000"}}, 2, NULL, &error))
        fail_msg("%s", error.message);
    outermost();
    assert_true(inprof_stop(&profile, NULL));
    inprof_profile *own = made_filter(profile, NULL, "only=test_native.c");
    assert_contains(made_stacks(own), "main;a_c_program_has_its_stacks;outermost;innermost ");
    inprof_profile_free(own);
    inprof_profile_free(profile);
}

static void assert_demangles(const char *symbol, const char *name) {
    inp_buffer out = {0};
    if (!inp_demangle_numba(symbol, &out)) inp_demangle(symbol, &out);
    assert_true(inp_buffer_append(&out, "", 1));
    assert_string_equal(out.data, name);
    inp_buffer_free(&out);
}

static void symbols_get_the_names_of_their_source(void **state) {
    (void)state;
    skip_on_musl_without("libstdc++.so.6");
    static const char *const cases[][2] = {
        {"grind.constprop.0.cold", "grind"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.main", "main.main"},
        {"_ZNK6shapes6Circle4areaEi", "shapes::Circle::area"},
        {"_ZN12_GLOBAL__N_14workEPFviE.cold", "(anonymous namespace)::work"},
        {"_Z4sortIiEPT_S1_", "sort<int>"},
        {"_ZN1AclEv", "A::operator()"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_Znot", "_Znot"},
        {"_ZN66_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..ops..drop..Drop$GT$"
         "4drop17h0123456789abcdefE",
         "<alloc::vec::Vec<T> as core::ops::drop::Drop>::drop"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"_RINvNtC3std3mem8align_ofjE", "std::mem::align_of"},
        {"_RNCNvC1a4main0", "a::main::{closure#0}"},
        {"_RNvXC1aINtB2_6CircleRShENtB2_4Area4area", "<a::Circle<&[u8]> as a::Area>::area"},
        {"_RNvB0_1a", "_RNvB0_1a"},
        {"_ZN4shop5outer12_3clocals_3e4step_B2v3B4abcdEd",
         "_ZN4shop5outer12_3clocals_3e4step_B2v3B4abcdEd"},
        {"_ZN4shop5outer12_3clocals_3e4stepB2v3B4abcdEd", "shop.outer.<locals>.step"},
        {"_ZN7cpython4shop4stepB3v12B4abcdEd", "shop.step (wrapper)"}};
    for (size_t i = 0; i < INP_LENGTH(cases); i++)
        assert_demangles(cases[i][0], cases[i][1]);
}

static void no_symbol_however_broken_does_harm(void **state) {
    (void)state;
    static const char alphabet[] = "NvCBIXMYERQATFDKLGsp_0123hu$.";
    uint64_t seed = 1;
    for (int trial = 0; trial < 20000; trial++) {
        char symbol[40] = "_R";
        for (size_t i = 2; i < 3 + (size_t)trial % 36; i++) {
            seed = seed * 6364136223846793005U + 1442695040888963407U;
            symbol[i] = alphabet[(seed >> 33) % (sizeof alphabet - 1)];
        }
        inp_buffer out = {0};
        inp_demangle(symbol, &out);
        assert_false(out.failed);
        inp_buffer_free(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(a_c_program_has_its_stacks),
        cmocka_unit_test(symbols_get_the_names_of_their_source),
        cmocka_unit_test(no_symbol_however_broken_does_harm),
    };
    return cmocka_run_group_tests_name("native", tests, NULL, NULL);
}
