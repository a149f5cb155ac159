#include <curl/curl.h>

#include "base/secrets.h"
#include "base/text.h"
#include "options/destination.h"
#include "push/http/libcurl.h"
#include "support/recordings.h"

static void libcurl_is_declared_as_its_header_does(void **state) {
    (void)state;
#define CHECK(name, value) assert_int_equal(name, value);
    INP_CURL_CONSTANTS(CHECK)
    assert_int_equal(offsetof(inp_curl_message, transfer), offsetof(CURLMsg, easy_handle));
    assert_int_equal(offsetof(inp_curl_message, data), offsetof(CURLMsg, data));
    assert_int_equal(sizeof(curl_off_t), sizeof(int64_t));
}

static void urls_are_told_from_what_is_not(void **state) {
    (void)state;
    const char *const good[] = {"http://localhost", "HTTPS://a.example:443/",
                                "http://[::1]:4040/a/b", "https://user:p%40@a_b"};
    const char *const bad[] = {
        "",           "localhost:4040", "ftp://a",        "http://",    "http:///a",   "http://a:",
        "http://a:0", "http://a:65536", "http://a:80x",   "http://a b", "http://[::1", "http://[]",
        "http://a?b", "http://a/#b",    "http://u:1/2@a", "http://a\n"};
    for (size_t i = 0; i < INP_LENGTH(good); i++)
        assert_true(inp_url_parse(good[i], &(inp_url){0}));
    for (size_t i = 0; i < INP_LENGTH(bad); i++)
        assert_false(inp_url_parse(bad[i], &(inp_url){0}));
}

static void secrets_are_masked_where_they_overlap_or_are_cut(void **state) {
    (void)state;
    inp_destination_keep_secrets(
        &(inp_destination){"http://me:p%41ss@a", .headers = "A=Bearer 12345,B=no"});
    char text[] = "me:pAss p%41ss no 12345 Bearer 12345, me 1234";
    inp_secrets_mask(text, strlen(text));
    assert_string_equal(text, "******* ****** no ***** ************, me ****");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libcurl_is_declared_as_its_header_does),
        cmocka_unit_test(urls_are_told_from_what_is_not),
        cmocka_unit_test(secrets_are_masked_where_they_overlap_or_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
