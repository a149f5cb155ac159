#include "push/http/http.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "os/capture/system.h"
#include "push/http/certificates.h"
#include "push/http/libcurl.h"

enum { CONNECT_MILLISECONDS = 5000, POLL_MILLISECONDS = 100 };

typedef struct transfer {
    void *handle;
    inp_post *post; /* It is NULL while the transfer is idle. */
    const inp_post_hooks *hooks;
    size_t taken; /* libcurl has taken this many bytes of the body. */
    char failure[INP_CURL_ERROR_SIZE];
} transfer;

typedef struct inp_http {
    void *multi, *headers;
    transfer transfers[INP_MOST_POSTS];
} inp_http;

static void put_base64(inp_buffer *out, inprof_text text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < text.size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < text.size ? (unsigned char)text.data[i] : 0);
        for (size_t i = 0; i < 4; i++)
            inp_buffer_printf(out, "%c",
                              at + i <= text.size ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

static bool add_header(inp_http *http, inprof_text name, inprof_text value) {
    inp_buffer line = {0};
    void *longer = inp_buffer_printf(&line, "%.*s: %.*s", (int)name.size, name.data,
                                     (int)value.size, value.data)
                       ? inp_curl.slist_append(http->headers, line.data)
                       : NULL;
    inp_buffer_free(&line);
    if (longer) http->headers = longer;
    return longer != NULL;
}

static bool has_header(const char *headers, const char *name) {
    inprof_tag header;
    for (size_t at = 0; inp_headers_next(headers, &at, &header);)
        if (header.key.size == strlen(name) &&
            strncasecmp(header.key.data, name, strlen(name)) == 0)
            return true;
    return false;
}

/* The login is encoded here, and not by libcurl, so that its encoded form is masked as a secret
 * too. */
static bool list_headers(inp_http *http, const inp_exporter *exporter,
                         const inp_destination *destination) {
    inp_buffer login = {0}, basic = {0};
    inp_destination_login(destination, &login);
    if (login.size && inp_buffer_printf(&basic, "Basic ")) {
        put_base64(&basic, inp_buffer_text(&login));
        inp_secrets_add(inp_text_from(inp_buffer_text(&basic), strlen("Basic ")));
    }
    /* libcurl leaves out a header without a value. */
    const char *const own[][2] = {{"Content-Type", exporter->content_type},
                                  {"Content-Encoding", exporter->content_encoding},
                                  {"User-Agent", "inprof/" INPROF_VERSION},
                                  {"Expect", ""},
                                  {exporter->tenant_header, destination->tenant},
                                  {"Authorization", basic.data}};
    bool good = !login.failed && !basic.failed;
    for (size_t i = 0; good && i < INP_LENGTH(own); i++)
        if (own[i][1] && !has_header(destination->headers, own[i][0]))
            good = add_header(http, inp_text_of(own[i][0]), inp_text_of(own[i][1]));
    inprof_tag header;
    for (size_t at = 0; good && inp_headers_next(destination->headers, &at, &header);)
        good = add_header(http, header.key, header.value);
    inp_buffer_free(&login);
    inp_buffer_free(&basic);
    return good;
}

/* libcurl's messages quote a proxy that it cannot parse, with its password. */
static void keep_proxies_secret(void) {
    const char *const names[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                 "ALL_PROXY"};
    for (size_t i = 0; i < INP_LENGTH(names); i++) {
        const char *proxy = getenv(names[i]), *end = proxy ? strrchr(proxy, '@') : NULL;
        if (!end) continue;
        const char *scheme = strstr(proxy, "://"),
                   *start = scheme && scheme < end ? scheme + 3 : proxy;
        inp_secrets_add((inprof_text){start, (size_t)(end - start)});
    }
}

static void set_path(void *handle, int option, const char *path) {
    char absolute[PATH_MAX];
    if (path && *path)
        inp_curl.easy_setopt(handle, option, realpath(path, absolute) ? absolute : path);
}

/* libcurl keeps the authorities for a server apart from those for an https proxy. */
static void set_authorities(void *handle, int file_option, int directory_option) {
    const char *file = inp_certificates_find_bundle(), *directory = getenv("SSL_CERT_DIR");
    /* libcurl fails if the file that it was built with is absent, even though it has a directory.
     */
    if (!file && directory && *directory) inp_curl.easy_setopt(handle, file_option, NULL);
    set_path(handle, file_option, file);
    set_path(handle, directory_option, directory);
}

/* There is no way back to the body's start on purpose: libcurl would use it to send the body again
 * when a kept connection closes without an answer. */
static size_t give_body(char *to, size_t size, size_t count, void *context) {
    transfer *self = context;
    self->post->has_begun = true;
    if (self->taken == 0 && !self->hooks->before_body(self->hooks->context))
        return INP_CURL_READFUNC_ABORT;
    inprof_text rest = inp_text_from(self->post->body, self->taken);
    if (rest.size > size * count) rest.size = size * count;
    memcpy(to, rest.data, rest.size);
    self->taken += rest.size;
    return rest.size;
}

static size_t take_answer(const char *from, size_t size, size_t count, void *context) {
    transfer *self = context;
    inp_post *post = self->post;
    size_t room = sizeof post->message - 1 - post->message_size;
    size_t kept = size * count < room ? size * count : room;
    memcpy(post->message + post->message_size, from, kept);
    post->message_size += kept;
    return size * count;
}

static bool prepare(transfer *self, const char *url, void *headers, uint64_t timeout) {
    void *handle = self->handle = inp_curl.easy_init();
    if (!handle || inp_curl.easy_setopt(handle, INP_CURLOPT_URL, url) != 0) return false;
    inp_curl.easy_setopt(handle, INP_CURLOPT_POST, 1L);
    inp_curl.easy_setopt(handle, INP_CURLOPT_HTTP_VERSION, (long)INP_CURL_HTTP_VERSION_1_1);
    inp_curl.easy_setopt(handle, INP_CURLOPT_HTTPHEADER, headers);
    inp_curl.easy_setopt(handle, INP_CURLOPT_NOSIGNAL, 1L);
    inp_curl.easy_setopt(handle, INP_CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MILLISECONDS);
    inp_curl.easy_setopt(handle, INP_CURLOPT_TIMEOUT_MS, (long)(timeout / INP_MILLISECOND));
    inp_curl.easy_setopt(handle, INP_CURLOPT_ERRORBUFFER, self->failure);
    inp_curl.easy_setopt(handle, INP_CURLOPT_READFUNCTION, give_body);
    inp_curl.easy_setopt(handle, INP_CURLOPT_READDATA, self);
    inp_curl.easy_setopt(handle, INP_CURLOPT_WRITEFUNCTION, take_answer);
    inp_curl.easy_setopt(handle, INP_CURLOPT_WRITEDATA, self);
    set_authorities(handle, INP_CURLOPT_CAINFO, INP_CURLOPT_CAPATH);
    set_authorities(handle, INP_CURLOPT_PROXY_CAINFO, INP_CURLOPT_PROXY_CAPATH);
    return true;
}

/* libcurl ignores HTTP_PROXY in upper case, since a client can set that in a CGI program. */
static void honour_upper_case_proxy(void) {
    const char *proxy = getenv("HTTP_PROXY");
    if (proxy && !getenv("REQUEST_METHOD")) setenv("http_proxy", proxy, 0);
}

static void close_all(void *context) {
    inp_http *http = context;
    if (!http) return;
    for (size_t i = 0; i < INP_MOST_POSTS; i++)
        if (http->transfers[i].handle) inp_curl.easy_cleanup(http->transfers[i].handle);
    if (http->multi) inp_curl.multi_cleanup(http->multi);
    inp_curl.slist_free_all(http->headers);
    free(http);
}

static void conclude(transfer *self, int result, const char *failure) {
    inp_post *post = self->post;
    inp_curl.easy_getinfo(self->handle, INP_CURLINFO_RESPONSE_CODE, &post->status);
    inp_curl.easy_getinfo(self->handle, INP_CURLINFO_RETRY_AFTER, &post->retry_after);
    if (post->status < 200) post->status = 0;
    /* libcurl's own count is no use: it forgets a body when it tries another connection. */
    post->was_sent_whole = self->taken == post->body.size;
    post->failure = result;
    if (!post->status)
        post->message_size = (size_t)snprintf(post->message, sizeof post->message, "%s", failure);
    inp_secrets_mask(post->message, post->message_size);
    self->post = NULL;
}

/* Concludes the transfers that have ended, and returns their number. */
static size_t collect(inp_http *http) {
    size_t ended = 0;
    int left;
    for (const inp_curl_message *message;
         (message = inp_curl.multi_info_read(http->multi, &left));) {
        const inp_curl_message copy = *message; /* Removing the transfer frees the message. */
        for (size_t i = 0; i < INP_MOST_POSTS && copy.kind == INP_CURLMSG_DONE; i++) {
            transfer *self = &http->transfers[i];
            if (self->handle != copy.transfer || !self->post) continue;
            int result = copy.data.result;
            conclude(self, result, *self->failure ? self->failure : inp_curl.easy_strerror(result));
            inp_curl.multi_remove_handle(http->multi, self->handle);
            ended++;
        }
    }
    return ended;
}

static void post_all(void *context, inp_post *posts, size_t count, const inp_post_hooks *hooks) {
    inp_http *http = context;
    size_t running = 0;
    /* The last call may have left transfers that ran out of time. */
    for (size_t i = 0; i < INP_MOST_POSTS; i++)
        inp_curl.multi_remove_handle(http->multi, http->transfers[i].handle);
    for (size_t i = 0; i < count; i++) {
        transfer *self = &http->transfers[i];
        posts[i] = (inp_post){.body = posts[i].body};
        *self = (transfer){.handle = self->handle, .post = &posts[i], .hooks = hooks};
        inp_curl.easy_setopt(self->handle, INP_CURLOPT_POSTFIELDSIZE, (long)posts[i].body.size);
        if (inp_curl.multi_add_handle(http->multi, self->handle) == 0)
            running++;
        else
            self->post = NULL;
    }
    for (int unused; running > 0 && !hooks->is_out_of_time(hooks->context);) {
        inp_curl.multi_perform(http->multi, &unused);
        running -= collect(http);
        if (running) inp_curl.multi_wait(http->multi, NULL, 0, POLL_MILLISECONDS, &unused);
    }
    /* Unfinished transfers stay with libcurl, since removing one would wait for the resolver. */
    for (size_t i = 0; i < count; i++)
        if (http->transfers[i].post) conclude(&http->transfers[i], -1, "time ran out");
}

bool inp_http_open(const inp_exporter *exporter, const inp_destination *destination,
                   uint64_t timeout, inp_transport *transport, inprof_error *error) {
    if (!inp_libcurl_load(error)) return false;
    honour_upper_case_proxy();
    keep_proxies_secret();
    inp_destination_keep_secrets(destination);
    inp_http *http = calloc(1, sizeof *http);
    inp_buffer url = {0};
    bool good = http && (http->multi = inp_curl.multi_init()) &&
                list_headers(http, exporter, destination) &&
                inp_destination_address(destination, &url) &&
                inp_buffer_printf(&url, "%s", exporter->path);
    for (size_t i = 0; good && i < INP_MOST_POSTS; i++)
        good = prepare(&http->transfers[i], url.data, http->headers, timeout);
    inp_buffer_free(&url);
    if (good)
        *transport = (inp_transport){post_all, close_all, http};
    else
        close_all(http);
    return good || inp_fail_memory(error);
}
