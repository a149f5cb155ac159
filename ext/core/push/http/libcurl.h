/* The part of libcurl that pushing uses. Only a pusher loads the library, never a host. Its stable
 * interface is declared here, so that a build needs no libcurl headers, and a test compares these
 * declarations with the real ones. Context: anywhere but a signal handler; one thread at a time. */
#ifndef INP_PUSH_LIBCURL_H
#define INP_PUSH_LIBCURL_H

#include "inprof/common.h"

/* This calls C(NAME, VALUE) for each of libcurl's constants that is used. */
// clang-format off
#define INP_CURL_CONSTANTS(C) \
    C(CURL_GLOBAL_DEFAULT, 3) C(CURL_ERROR_SIZE, 256) C(CURL_HTTP_VERSION_1_1, 2) \
    C(CURL_READFUNC_ABORT, 0x10000000) C(CURLMSG_DONE, 1) \
    C(CURLOPT_WRITEDATA, 10001) C(CURLOPT_URL, 10002) C(CURLOPT_READDATA, 10009) \
    C(CURLOPT_ERRORBUFFER, 10010) C(CURLOPT_WRITEFUNCTION, 20011) C(CURLOPT_READFUNCTION, 20012) \
    C(CURLOPT_HTTPHEADER, 10023) C(CURLOPT_POST, 47) C(CURLOPT_POSTFIELDSIZE, 60) \
    C(CURLOPT_CAINFO, 10065) C(CURLOPT_HTTP_VERSION, 84) C(CURLOPT_CAPATH, 10097) \
    C(CURLOPT_PROXY_CAINFO, 10246) C(CURLOPT_PROXY_CAPATH, 10247) \
    C(CURLOPT_NOSIGNAL, 99) C(CURLOPT_TIMEOUT_MS, 155) C(CURLOPT_CONNECTTIMEOUT_MS, 156) \
    C(CURLINFO_RESPONSE_CODE, 0x200002) C(CURLINFO_RETRY_AFTER, 0x600039)
// clang-format on

/* This declares one constant, with INP_ before its name. */
#define INP_CURL_CONSTANT(name, value) INP_##name = (value),

/* These are libcurl's constants. */
enum { INP_CURL_CONSTANTS(INP_CURL_CONSTANT) };

/* This has the layout of libcurl's CURLMsg. */
typedef struct inp_curl_message {
    int kind;
    void *transfer;
    union {
        void *unused;
        int result;
    } data;
} inp_curl_message;

/* This has libcurl's functions, without the prefix curl_, once inp_libcurl_load has succeeded. */
extern struct inp_libcurl {
    int (*global_init)(long flags);
    void *(*slist_append)(void *list, const char *line);
    void (*slist_free_all)(void *list);
    void *(*easy_init)(void);
    int (*easy_setopt)(void *transfer, int option, ...);
    int (*easy_getinfo)(void *transfer, int item, ...);
    const char *(*easy_strerror)(int result);
    void (*easy_cleanup)(void *transfer);
    void *(*multi_init)(void);
    int (*multi_add_handle)(void *multi, void *transfer);
    int (*multi_remove_handle)(void *multi, void *transfer);
    int (*multi_perform)(void *multi, int *running);
    int (*multi_wait)(void *multi, void *others, unsigned count, int milliseconds, int *ready);
    inp_curl_message *(*multi_info_read)(void *multi, int *left);
    int (*multi_cleanup)(void *multi);
} inp_curl;

/* Loads and initializes libcurl. If it is missing, the error names the package to install. */
bool inp_libcurl_load(inprof_error *error);

#endif
