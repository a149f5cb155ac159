#include "uploader/user.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include "base/log.h"
#include "os/process.h"
#include "push/http/certificates.h"
#include "push/http/http.h"
#include "recording/file_names.h"
#include "symbols/elf/libdw.h"
#include "uploader/recording_users.h"

static bool read_host(const inp_uploader *self, const inp_identity *own, inp_identity *host) {
    pid_t root_pid = self->config.root_pid;
    /* The start time is read last, in case the pid has gone to another process meanwhile. */
    if (inp_identity_read(root_pid, host) && inp_process_birth(root_pid) == self->root_birth)
        return true;
    if (!inp_identity_can_change(own)) return false;
    inp_recording_users users;
    inp_recording_users_scan(self, &users);
    *host = users.reader;
    return users.has_living && !users.has_privileged;
}

bool inp_uploader_find_host(const inp_uploader *self, inp_identity *host) {
    inp_identity own;
    if (!inp_identity_read(0, &own) || !read_host(self, &own, host)) return false;
    bool is_same_user = memcmp(host->user, own.user, sizeof own.user) == 0;
    if (inp_identity_can_change(host) && !(is_same_user && own.user[INP_EFFECTIVE] == 0))
        return false;
    host->capabilities &= is_same_user ? own.capabilities : 0;
    if (is_same_user || !inp_identity_can_change(&own))
        return is_same_user && !inp_identity_equals(host, &own);
    inp_recording_users_scan(self, &(inp_recording_users){0});
    return true;
}

bool inp_uploader_find_reader(const inp_uploader *self, inp_identity *reader) {
    const uint64_t to_read = 1U << CAP_DAC_READ_SEARCH, to_read_and_write = 1U << CAP_DAC_OVERRIDE;
    inp_identity own;
    if (!inp_identity_read(0, &own) || !(own.capabilities & 1U << CAP_SETUID) ||
        (own.user[INP_REAL] != 0 && own.user[INP_SAVED] != 0))
        return false;
    inp_recording_users users;
    inp_recording_users_scan(self, &users);
    *reader = users.reader;
    /* Docker grants only the wider of the two. */
    if (users.has_others && inp_recordings_are_closed_to(self, reader->user[INP_EFFECTIVE]))
        reader->capabilities =
            own.capabilities & (own.capabilities & to_read ? to_read : to_read_and_write);
    return users.has_others;
}

static bool can_list(const char *directory) {
    return faccessat(AT_FDCWD, directory, R_OK | X_OK, AT_EACCESS) == 0 || errno != EACCES;
}

/* A descriptor leads to a directory even if one above it is closed. */
static void keep_if_needed(inp_uploader *self, int directory) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d/.", directory);
    if (directory < 0) return;
    if (!can_list(self->directory) && can_list(path))
        snprintf(self->directory, sizeof self->directory, "%s", path);
    else
        close(directory);
}

static void reopen_transport(inp_uploader *self) {
    inp_transport fresh;
    /* The old transport is left open, since closing it might wait for the resolver. */
    if (inp_http_open(self->sender.exporter, &self->config.destination, self->config.timing.answer,
                      &fresh, NULL))
        self->http = fresh;
}

bool inp_uploader_switch_user(inp_uploader *self, const inp_identity *identity) {
    char user_directory[PATH_MAX + 32];
    snprintf(user_directory, sizeof user_directory, "%s/" INP_USER_PREFIX "%u", self->directory,
             identity->user[INP_EFFECTIVE]);
    int top = open(self->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int users_own = open(user_directory, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    inp_buffer certificates = inp_certificates_read();
    if (self->config.has_native_frames) inp_libdw_load();
    bool has_switched = inp_identity_take(identity, false);
    inp_debug("%s user %u", has_switched ? "pushing goes on as" : "pushing cannot go on as",
              identity->user[INP_EFFECTIVE]);
    keep_if_needed(self, top);
    keep_if_needed(self, users_own);
    if (inp_certificates_fall_back(&certificates)) reopen_transport(self);
    inp_buffer_free(&certificates);
    return has_switched;
}
