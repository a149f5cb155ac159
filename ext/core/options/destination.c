#include "options/destination.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/secrets.h"
#include "base/text.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_port(const char *text, size_t size) {
    unsigned long port = strtoul(text, NULL, 10);
    return size > 0 && strspn(text, "0123456789") == size && port >= 1 && port <= 65535;
}

static bool is_host_and_port(const char *text) {
    size_t size = strcspn(text, "/"), host = strspn(text, ALPHANUMERIC "-._");
    if (*text == '[') {
        host = 1 + strspn(text + 1, ALPHANUMERIC ":.%");
        if (host == 1 || text[host] != ']') return false;
        host++;
    }
    return host > 0 &&
           (host == size || (text[host] == ':' && is_port(text + host + 1, size - host - 1)));
}

bool inp_url_parse(const char *text, inp_url *url) {
    size_t scheme = strncasecmp(text, "http://", 7) == 0    ? 7
                    : strncasecmp(text, "https://", 8) == 0 ? 8
                                                            : 0;
    const char *host = text + scheme, *at_sign = memrchr(host, '@', strcspn(host, "/"));
    *url = (inp_url){{text, scheme}, {host, at_sign ? (size_t)(at_sign - host) : 0}, {0}};
    url->rest = inp_text_of(at_sign ? at_sign + 1 : host);
    while (inp_text_ends_with(url->rest, "/"))
        url->rest.size--;
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at >= 127) return false;
    /* A later @ most likely ends a password that has a slash in it. */
    return scheme && !strpbrk(url->rest.data, "?#@") && is_host_and_port(url->rest.data);
}

bool inp_destination_address(const inp_destination *destination, inp_buffer *out) {
    inp_url url;
    return inp_url_parse(destination->server, &url) &&
           inp_buffer_printf(out, "%.*s%.*s", (int)url.scheme.size, url.scheme.data,
                             (int)url.rest.size, url.rest.data);
}

void inp_destination_login(const inp_destination *destination, inp_buffer *out) {
    inp_url url;
    if (destination->auth) {
        inp_buffer_printf(out, "%s", destination->auth);
    } else if (destination->server && inp_url_parse(destination->server, &url) && url.user.size) {
        for (const char *at = url.user.data; at < url.user.data + url.user.size; at++) {
            bool is_escape =
                *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
            inp_buffer_printf(
                out, "%c", is_escape ? (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
            if (is_escape) at += 2;
        }
        if (!memchr(url.user.data, ':', url.user.size)) inp_buffer_printf(out, ":");
    }
}

bool inp_headers_next(const char *all, size_t *at, inprof_tag *header) {
    char separator = all && strchr(all, '\n') ? '\n' : ',';
    while (all && all[*at]) {
        const char *start = all + *at, *end = strchrnul(start, separator);
        *at = (size_t)(end - all) + (*end != '\0');
        if (inp_text_trimmed(start, end).size == 0) continue;
        const char *sign = start + strcspn(start, ":=");
        *header = (inprof_tag){0};
        if (sign < end)
            *header = (inprof_tag){inp_text_trimmed(start, sign), inp_text_trimmed(sign + 1, end)};
        return true;
    }
    return false;
}

bool inp_header_value_is_valid(inprof_text value) {
    for (size_t i = 0; i < value.size; i++)
        if ((unsigned char)value.data[i] < ' ' || value.data[i] == 127) return false;
    return true;
}

bool inp_headers_are_valid(const char *text) {
    inprof_tag header;
    for (size_t at = 0; inp_headers_next(text, &at, &header);)
        if (header.key.size == 0 ||
            strspn(header.key.data, ALPHANUMERIC "!#$%&'*+-.^_`|~") < header.key.size ||
            !inp_header_value_is_valid(header.value))
            return false;
    return true;
}

static bool next_word(const char **list, inprof_text *word) {
    if (!*list || !**list) return false;
    const char *end = strchrnul(*list, ',');
    *word = inp_text_trimmed(*list, end);
    *list = *end ? end + 1 : end;
    return true;
}

bool inp_label_is_optional(inprof_text key) {
    return inp_text_is(key, "pid") || inp_text_is(key, "thread_id") ||
           inp_text_is(key, "thread_name");
}

bool inp_asked_labels_are_valid(const char *text) {
    for (inprof_text word; next_word(&text, &word);)
        if (!inp_label_is_optional(word)) return false;
    return true;
}

bool inp_label_is_asked_for(const char *labels, inprof_text key) {
    for (inprof_text word; next_word(&labels, &word);)
        if (inp_text_equal(word, key)) return true;
    return false;
}

/* Registers the text, and also what follows the separator in it: a password follows a user's name,
 * and a token its scheme. */
static void keep_secret(inprof_text text, char separator) {
    const char *at = text.size ? memchr(text.data, separator, text.size) : NULL;
    inp_secrets_add(text);
    if (at) inp_secrets_add(inp_text_from(text, (size_t)(at - text.data) + 1));
}

void inp_destination_keep_secrets(const inp_destination *destination) {
    inp_url url;
    if (destination->server && inp_url_parse(destination->server, &url)) keep_secret(url.user, ':');
    inp_buffer login = {0};
    inp_destination_login(destination, &login);
    keep_secret(inp_buffer_text(&login), ':');
    inp_buffer_free(&login);
    inprof_tag header;
    for (size_t at = 0; inp_headers_next(destination->headers, &at, &header);)
        keep_secret(header.value, ' ');
}
