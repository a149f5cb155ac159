#include "push/http/libcurl.h"

#include "base/buffer.h"
#include "base/error.h"
#include "files/linux/library.h"

struct inp_libcurl inp_curl;

bool inp_libcurl_load(inprof_error *error) {
#define IMPORT(name)                                                                               \
    { "curl_" #name, (void *)&inp_curl.name }
    const inp_import imports[] = {
        IMPORT(global_init),   IMPORT(slist_append),     IMPORT(slist_free_all),
        IMPORT(easy_init),     IMPORT(easy_setopt),      IMPORT(easy_getinfo),
        IMPORT(easy_strerror), IMPORT(easy_cleanup),     IMPORT(multi_init),
        IMPORT(multi_perform), IMPORT(multi_add_handle), IMPORT(multi_remove_handle),
        IMPORT(multi_wait),    IMPORT(multi_info_read),  IMPORT(multi_cleanup)};
    inprof_error cause;
    if (!inp_library_import("libcurl.so.4", imports, INP_LENGTH(imports), &cause) &&
        !inp_library_import("libcurl-gnutls.so.4", imports, INP_LENGTH(imports), NULL))
        return inp_fail(error, INPROF_UNSUPPORTED,
                        "pushing needs libcurl: install the package libcurl4 or libcurl (%.600s)",
                        cause.message);
    return inp_curl.global_init(INP_CURL_GLOBAL_DEFAULT) == 0 ||
           inp_fail(error, INPROF_SYSTEM, "libcurl could not be set up");
}
