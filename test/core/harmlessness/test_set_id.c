/* A set-uid or set-gid host obeys nothing that its caller has chosen. Copies of this program serve
 * as the host and as the uploader, by the names that they have. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files/file.h"
#include "files/file_access.h"
#include "push/http/libcurl.h"
#include "support/emulation.h"
#include "support/sampling.h"
#include "uploader/config.h"
#include "uploader/monitor.h"

enum { PUSHED, NO_UPLOADER, NOT_SET_ID, FAILED };

static char top[64];

static int be_host(const char *server) {
    if (!getauxval(AT_SECURE)) return NOT_SET_ID;
    const inprof_option options[] = {{"server", server}, {"service", "shop"}};
    inprof_error error;
    if (!inprof_start(options, INP_LENGTH(options), NULL, &error))
        return strstr(error.message, "is missing") ? NO_UPLOADER : FAILED;
    while (figure(NULL, "samples") < 2)
        continue;
    return count_files("callers/tmp/*") == 0 && inprof_stop(NULL, &error) ? PUSHED : FAILED;
}

static void put_file(const char *path, inprof_text content, mode_t mode) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert_true(fd >= 0 && inp_file_write_at(fd, 0, content) && fchmod(fd, mode) == 0);
    close(fd);
}

/* The caller has an uploader of its own, which would leave a mark. */
static void install(mode_t host_mode, bool has_uploader) {
    skip_under_qemu();
    if (geteuid() != 0) skip();
#ifndef __GLIBC__
    inprof_error error;
    if (has_uploader && !inp_libcurl_load(&error)) skip(); /* script/cross has none for musl */
#endif
    inp_buffer program = {0};
    assert_true(inp_file_read("/proc/self/exe", SIZE_MAX, &program));
    put_file("host", inp_buffer_text(&program), host_mode);
    if (has_uploader) put_file(INP_UPLOADER_PROGRAM, inp_buffer_text(&program), 0755);
    inp_buffer_free(&program);
    assert_int_equal(mkdir("callers", 0755) | mkdir("callers/tmp", 0755), 0);
    put_file("callers/" INP_UPLOADER_PROGRAM, inp_text_of("#!/bin/sh\n>callers/tmp/ran\n"), 0755);
    assert_int_equal(chown("callers", INP_NOBODY, 0) | chown("callers/tmp", INP_NOBODY, 0), 0);
}

static int listen_on_loopback(char *url, size_t capacity) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_true(fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(fd, 4) == 0 &&
                getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    snprintf(url, capacity, "http://127.0.0.1:%d", ntohs(address.sin_port));
    return fd;
}

static bool has_input(int fd, int milliseconds) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) > 0;
}

static pid_t run_as_nobody(const char *program, char *server, const char *callers_server) {
    char proxy[64], other[64];
    snprintf(proxy, sizeof proxy, "all_proxy=%s", callers_server);
    snprintf(other, sizeof other, "INPROF_SERVER=%s", callers_server);
    char *const environment[] = {proxy,
                                 other,
                                 "INPROF_OUTPUT=callers/tmp/out/",
                                 "INPROF_TENANT=callers",
                                 "TMPDIR=callers/tmp",
                                 "PATH=callers",
                                 "_INPROF_PUSH_WINDOW_MS=10",
                                 NULL};
    pid_t pid = fork();
    if (pid != 0) return pid;
    if (setgid(INP_NOBODY) == 0 && setuid(INP_NOBODY) == 0)
        execve(program, (char *[]){"host", server, NULL}, environment);
    _exit(FAILED);
}

static void expect_push(int server) {
    static const char answer[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
    char request[4096] = "";
    int client = server >= 0 && has_input(server, 60000) ? accept(server, NULL, NULL) : -1;
    assert_true(client >= 0 && read(client, request, sizeof request - 1) > 0 &&
                send(client, answer, strlen(answer), MSG_NOSIGNAL) > 0);
    assert_non_null(strstr(request, "POST /push.v1"));
    assert_null(strstr(request, "callers"));
    while (client >= 0 && read(client, request, sizeof request) > 0)
        continue;
    close(client);
}

static void run(const char *program, int outcome) {
    char url[32], callers_url[32];
    int server = listen_on_loopback(url, sizeof url), status = -1;
    int callers = listen_on_loopback(callers_url, sizeof callers_url);
    pid_t host = run_as_nobody(program, url, callers_url);
    if (outcome == PUSHED) expect_push(server);
    waitpid(host, &status, 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), outcome);
    assert_false(has_input(callers, 0));
    assert_int_equal(count_files("callers/tmp/*"), 0);
    close(server);
    close(callers);
}

static void test_a_set_uid_host_pushes_past_its_callers_proxy(void **state) {
    (void)state;
    install(S_ISUID | 0755, true);
    run("./host", PUSHED);
}

static void test_a_set_gid_host_does_too(void **state) {
    (void)state;
    install(S_ISGID | 0755, true);
    run("./host", PUSHED);
}

static void test_no_uploader_is_taken_from_the_callers_path(void **state) {
    (void)state;
    install(S_ISUID | 0755, false);
    run("./host", NO_UPLOADER);
}

static void test_nor_from_beside_the_callers_link(void **state) {
    (void)state;
    install(S_ISUID | 0755, true);
    assert_int_equal(link("host", "callers/host"), 0);
    run("callers/host", NO_UPLOADER);
}

/* Every user can reach this directory, wherever TMPDIR is. */
static int set_up(void **state) {
    (void)state;
    snprintf(top, sizeof top, "/tmp/set-id-XXXXXX");
    return !mkdtemp(top) || chmod(top, 0755) != 0 || chdir(top) != 0;
}

static int tear_down(void **state) {
    (void)state;
    inp_directory_remove("callers/tmp");
    inp_directory_remove("callers");
    inp_directory_remove(top);
    return chdir("/");
}

int main(int count, char **arguments) {
    if (strcmp(program_invocation_short_name, INP_UPLOADER_PROGRAM) == 0) return inp_monitor_main();
    if (strcmp(program_invocation_short_name, "host") == 0 && count == 2)
        _exit(be_host(arguments[1]));
#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(test_a_set_uid_host_pushes_past_its_callers_proxy),
                                       TEST(test_a_set_gid_host_does_too),
                                       TEST(test_no_uploader_is_taken_from_the_callers_path),
                                       TEST(test_nor_from_beside_the_callers_link)};
#ifdef __SANITIZE_THREAD__
    /* TSan takes the clone that starts an uploader for a fork, and then sees no locks. */
    cmocka_set_test_filter("test_no*");
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
