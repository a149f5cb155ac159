#include "uploader/config.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/text.h"

enum { TEXT_COUNT = 8, MOST_TEXT = 1 << 20 };

/* The texts follow this. The versions at the two ends differ if inprof was upgraded while the host
 * ran. */
typedef struct head {
    char version[32];
    inp_uploader_config config;
    size_t sizes[TEXT_COUNT]; /* Each size includes the NUL, and is 0 for NULL. */
} head;

static const char **text_at(inp_uploader_config *config, size_t index) {
    inp_destination *to = &config->destination;
    const char **all[TEXT_COUNT] = {
        &to->server,  &to->service, &to->auth,          &to->tenant,
        &to->headers, &to->labels,  &config->directory, &config->checkpoint_directory};
    return all[index];
}

static bool send_all(int socket, const void *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        ssize_t sent = send(socket, (const char *)bytes + at, size - at, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) at += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        ssize_t got = recv(socket, (char *)bytes + at, size - at, 0);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) at += (size_t)got;
    }
    return true;
}

bool inp_uploader_config_send(int socket, const inp_uploader_config *config) {
    head first = {INPROF_VERSION, *config, {0}};
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        const char *text = *text_at(&first.config, i);
        first.sizes[i] = text ? strlen(text) + 1 : 0;
    }
    bool good = send_all(socket, &first, sizeof first);
    for (size_t i = 0; good && i < TEXT_COUNT; i++)
        good = send_all(socket, *text_at(&first.config, i), first.sizes[i]);
    return good;
}

bool inp_uploader_config_receive(int socket, inp_uploader_config *config, inp_buffer *storage) {
    head first;
    if (!receive_all(socket, &first, sizeof first) ||
        strncmp(first.version, INPROF_VERSION, sizeof first.version) != 0)
        return false;
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        size_t size = first.sizes[i];
        char *text = size && size <= MOST_TEXT ? inp_buffer_extend(storage, size) : NULL;
        if (size && !(text && receive_all(socket, text, size) && !text[size - 1])) return false;
    }
    *config = first.config;
    for (size_t i = 0, at = 0; i < TEXT_COUNT; at += first.sizes[i++])
        *text_at(config, i) = first.sizes[i] ? storage->data + at : NULL;
    return config->destination.server && config->destination.service && config->directory;
}

bool inp_uploader_send_readiness(int socket, const inprof_error *failure) {
    return send_all(socket, &(char){(char)(failure == NULL)}, 1) &&
           (!failure || send_all(socket, failure, sizeof *failure));
}

bool inp_uploader_await_readiness(int socket, inprof_error *error) {
    char is_ready;
    inprof_error failure;
    if (!receive_all(socket, &is_ready, 1) ||
        (!is_ready && !receive_all(socket, &failure, sizeof failure)))
        return inp_fail(error, INPROF_SYSTEM, INP_UPLOADER_PROGRAM " did not start");
    return is_ready ||
           inp_fail(error, failure.kind, "%.*s", (int)sizeof failure.message, failure.message);
}
