#include "push/http/certificates.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"

enum { LARGEST_BUNDLE = 16 << 20 };

/* These variables name a bundle, in order of precedence. */
static const char *const bundle_variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE"};

static const char *named_bundle(void) {
    for (size_t i = 0; i < INP_LENGTH(bundle_variables); i++) {
        const char *path = getenv(bundle_variables[i]);
        if (path && *path) return path;
    }
    return NULL;
}

/* A libcurl that was built elsewhere does not know where this system keeps its bundle. */
const char *inp_certificates_find_bundle(void) {
    const char *const usual[] = {
        "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *bundle = named_bundle();
    for (size_t i = 0; !bundle && i < INP_LENGTH(usual); i++)
        if (access(usual[i], R_OK) == 0) bundle = usual[i];
    return bundle;
}

/* OpenSSL looks only at names such as 5ad8a5d6.0. */
static void read_directory(const char *directory, inp_buffer *text) {
    DIR *files = directory ? opendir(directory) : NULL;
    for (const struct dirent *entry; files && (entry = readdir(files));) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", directory, entry->d_name);
        if (strspn(entry->d_name, "0123456789abcdef") == 8 && entry->d_name[8] == '.' &&
            inp_file_read(path, LARGEST_BUNDLE, text))
            inp_buffer_printf(text, "\n");
    }
    if (files) closedir(files);
}

void inp_certificates_resolve(void) {
    const char *const names[] = {bundle_variables[0], bundle_variables[1], "SSL_CERT_DIR"};
    for (size_t i = 0; i < INP_LENGTH(names); i++) {
        char absolute[PATH_MAX];
        const char *path = getenv(names[i]);
        if (path && *path != '/' && realpath(path, absolute)) setenv(names[i], absolute, 1);
    }
}

inp_buffer inp_certificates_read(void) {
    inp_buffer text = {0};
    if (!named_bundle() && !getenv("SSL_CERT_DIR")) return text;
    const char *bundle = inp_certificates_find_bundle();
    if (bundle && inp_file_read(bundle, LARGEST_BUNDLE, &text)) inp_buffer_printf(&text, "\n");
    read_directory(getenv("SSL_CERT_DIR"), &text);
    return text;
}

bool inp_certificates_fall_back(const inp_buffer *before) {
    inp_buffer after = inp_certificates_read();
    bool lacks_some = after.size < before->size;
    inp_buffer_free(&after);
    int copy = lacks_some ? memfd_create("certificates", MFD_CLOEXEC) : -1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    return copy >= 0 && inp_file_write_at(copy, 0, inp_buffer_text(before)) &&
           setenv(bundle_variables[0], path, 1) == 0 && unsetenv("SSL_CERT_DIR") == 0;
}
