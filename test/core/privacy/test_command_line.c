/* What is kept of a command line by default. */
#include <stdlib.h>
#include <sys/prctl.h>

#include "os/capture/system.h"
#include "os/process.h"
#include "os/thread.h"
#include "recorder/command_line.h"
#include "support/emulation.h"
#include "support/recordings.h"

/* A command line and what is kept of it, with "|" after each argument. */
typedef const char *const example[2];

static void replace(char *text, size_t size, char old, char new) {
    for (size_t i = 0; i < size; i++)
        if (text[i] == old) text[i] = new;
}

static void check(const char *executable, example *examples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *arguments = strdup(examples[i][0]);
        size_t size = strlen(arguments);
        replace(arguments, size, '|', '\0');
        inp_buffer kept = {0};
        inp_command_line_shorten((inprof_text){arguments, size}, executable, &kept);
        replace(kept.data, kept.size, '\0', '|');
        inp_buffer_append(&kept, "", 1);
        assert_string_equal(kept.data, examples[i][1]);
        inp_buffer_free(&kept);
        free(arguments);
    }
}

static void python_keeps_its_script_or_module(void **state) {
    (void)state;
    static example examples[] = {
        {"python|a.py|--password|PW|", "python|a.py|"},
        {"venv/bin/python3|-X|dev|-W|PW|-m|pkg.cli|PW|", "venv/bin/python3|-m|pkg.cli|"},
        {"python|-mpkg|PW|", "python|-m|pkg|"},
        {"python|-Bm|pkg|-m|PW|", "python|-m|pkg|"},
        {"python|-uXdev|-Wmodule|-OO|my app.py|-m|PW|", "python|my app.py|"},
        {"python|-IW|PW|a.py|", "python|a.py|"},
        {"python|--check-hash-based-pycs|never|a.py|PW|", "python|a.py|"},
        {"python|-c|login('PW')|PW|", "python|-c|"},
        {"python|-Bclogin('PW')|PW|", "python|-c|"},
        {"python|-|PW|", "python|-|"},
        {"python|--|-a.py|PW|", "python|-a.py|"},
        {"python|-W ignore -X PW|./shebang|PW|", "python|./shebang|"},
        {"python|-Z|PW|a.py|", "python|"},
        {"python|--unknown|PW|a.py|", "python|"},
        {"python|-m|", "python|-m|"},
        {"python|-X|", "python|"},
        {"python|cut", "python|"},
        {"", ""},
    };
    check("/usr/bin/python3.14t", examples, INP_LENGTH(examples));
}

static void ruby_keeps_its_script(void **state) {
    (void)state;
    static example examples[] = {
        {"ruby|a.rb|PW|", "ruby|a.rb|"},
        {"ruby|-r|json|-rset|-I|lib|-wIlib|-C|dir|-E|UTF-8|a.rb|-e|PW|", "ruby|a.rb|"},
        {"ruby|-S|rake|PASSWORD=PW|", "ruby|rake|"},
        {"ruby|-e|login('PW')|PW|", "ruby|-e|"},
        {"ruby|-W0ne|login('PW')|PW|", "ruby|-e|"},
        {"ruby|-0777pelogin|PW|", "ruby|-e|"},
        {"ruby|-W:deprecated|-Ke|-i.pre|-Fe|-x|-c|a.rb|PW|", "ruby|a.rb|"},
        {"ruby|--yjit|--yjit-stats|--disable-gems|--enable=jit|a.rb|PW|", "ruby|a.rb|"},
        {"ruby|--disable|gems|--encoding|UTF-8|a.rb|PW|", "ruby|a.rb|"},
        {"ruby|-s|--|a.rb|-password=PW|", "ruby|a.rb|"},
        {"ruby|-|PW|", "ruby|-|"},
        {"ruby|--unknown|PW|a.rb|", "ruby|"},
    };
    check("/usr/bin/ruby3.1", examples, INP_LENGTH(examples));
}

static void any_other_program_keeps_no_argument(void **state) {
    (void)state;
    static example examples[] = {
        {"./frozen|PW|", "./frozen|"},
        {"uwsgi|-m|PW|", "uwsgi|"},
        {"python|PW|", "python|"},
        {"python-tool|PW|", "python-tool|"},
        {"./my (old) app|PW|", "./my (old) app|"},
    };
    rec_write_file("my (old) app", REC_BYTES(""));
    check("/opt/python-tool", examples, INP_LENGTH(examples));
}

static void a_title_keeps_its_name_and_role(void **state) {
    (void)state;
    static example examples[] = {
        {"puma 6.4.2 (ssl://0.0.0.0:9292?keystore-pass=PW) [shop]|||", "puma|"},
        {"puma: cluster worker 0: 17 [shop]|", "puma: cluster worker|"},
        {"sidekiq 7.2.0 shop [0 of 5 busy]", "sidekiq|"},
        {"unicorn worker[3] -c PW|", "unicorn worker|"},
        {"gunicorn: master [app:make('PW')]|", "gunicorn: master|"},
        {"[celeryd: celery@host:MainProcess] -active- (-b redis://:PW@db worker)|", "celeryd|"},
        {"/usr/local/bin/rake db:seed PASSWORD=PW|", "/usr/local/bin/rake|"},
        {"tool PW /usr/bin/ruby|PW|", "tool|"},
        {"ruby a.rb PW|PW|", "ruby|"},
        {"short|of the old arguments|PW|", "short|"},
        {"postgres://me:PW@db|", "postgres|"},
        {"-pPW|", ""},
        {"|PW|", ""},
    };
    check("/usr/bin/ruby", examples, INP_LENGTH(examples));
}

static void a_thread_that_is_named_after_the_title_keeps_no_argument(void **state) {
    (void)state;
    skip_under_qemu();
    static example examples[] = {{"job -p PW", "job"}, {"pool thread 1", "pool thread 1"}};
    inp_process_retitle(inp_text_of("job -p PW"));
    for (size_t i = 0; i < INP_LENGTH(examples); i++) {
        char name[16];
        prctl(PR_SET_NAME, examples[i][0]);
        inp_thread_system_name(inp_thread_id(), name, sizeof name);
        assert_string_equal(name, examples[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(python_keeps_its_script_or_module),
        rec_test(ruby_keeps_its_script),
        rec_test(any_other_program_keeps_no_argument),
        rec_test(a_title_keeps_its_name_and_role),
        rec_test(a_thread_that_is_named_after_the_title_keeps_no_argument),
    };
    return cmocka_run_group_tests_name("command line", tests, NULL, NULL);
}
