/* Which lines of which files a profile can have shown. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "support/profiles.h"

static void write_file(const char *path, mode_t mode, const char *text) {
    rec_write_file(path, inp_text_of(text));
    assert_int_equal(chmod(path, mode), 0);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{0}, {.tv_sec = 1}}, 0), 0);
}

/* Gives the annotation and then the page, and frees the profile. Valid until the next call. */
static const char *views_of(inprof_profile *profile) {
    static inp_buffer both;
    assert_non_null(profile);
    char *text = inprof_profile_annotate(profile, &(inprof_option){"limit", "0"}, 1, NULL);
    remove("out.html");
    assert_true(text && inprof_profile_save(profile, "out.html", NULL));
    inp_buffer page = rec_read_file("out.html");
    inp_buffer_clear(&both);
    inp_buffer_printf(&both, "%s%s", text, strstr(page.data, "<script id=\"sources\""));
    inp_buffer_free(&page);
    free(text);
    inprof_profile_free(profile);
    return both.data;
}

static const char *recorded(const char *frames) {
    return views_of(made_profile(1000, (made_stack[]){{frames, .count = 1}, {0}}));
}

/* The profile has that function at each of the file's first 40 lines. */
static const char *imported(const char *name, const char *file) {
    FILE *folded = fopen("in.folded", "w");
    for (int line = 1; folded && line <= 40; line++)
        fprintf(folded, "main;%s (%s:%d) 1\n", name, file, line);
    assert_true(folded && fclose(folded) == 0);
    return views_of(inprof_load(&(const char *){"in.folded"}, 1, NULL));
}

static const char *recorded_everywhere(const char *name, const char *file) {
    inp_buffer frames = {0};
    for (int line = 1; line <= 40; line++)
        inp_buffer_printf(&frames, "%s%s@%s:1:%d", line > 1 ? ";" : "", name, file, line);
    const char *views = recorded(frames.data);
    inp_buffer_free(&frames);
    return views;
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* Both views have each of the marks SHOWN, and neither has a SECRET. */
static void assert_shows(const char *views, size_t marks) {
    if (count_of(views, "SHOWN") != 2 * marks || strstr(views, "SECRET")) fail_msg("%.900s", views);
}

static const char *const forged_names[] = {
    "work",   "<module>",         "m.<module>",      "<lambda>",      "<genexpr>",
    "<main>", "<top (required)>", "block in <main>", "<class:Config>"};

static void no_name_gets_at_a_file_of_secrets(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"my.env", "API_KEY=SECRET\nimport SECRET\n"},
        {"id_rsa", "-----BEGIN SECRET-----\nSECRET+a/b(c)\n"},
        {"key.py", "-----BEGIN_SECRET-----\nSECRET+a/b\nKEY=SECRET\nkey=sk-SECRET/1\n"},
        {"settings.py", "import os\n# SECRET\nKEY = 'SECRET'\nkey = \"SECRET\"\n"
                        "OTHER = os.environ.get('K', 'SECRET')\nDB = {\n  'pw': 'SECRET',\n"
                        "  'user': env('SECRET'),\n}\nPEM = '''\nfor SECRET in f(x):\n'''\n"
                        "def other():\n    return f('SECRET')\nclass A:\n    pw = 'SECRET'\n"},
        {"secrets.rb", "KEY = 'SECRET'\nPEM = <<~END\n  run SECRET\nEND\nALL = %w[\n  a SECRET\n]\n"
                       "TOKEN = ENV.fetch('T', 'SECRET')\nconfigure do\n  c.key = 'SECRET'\nend\n"
                       "def other\n  f('SECRET')\nend\n__END__\nrun SECRET\n"},
        {"keys.h", "#define KEY f(\"SECRET\")\nchar *key = \"SECRET\";\nint k[] = {\n SECRET};\n"},
        {"db.yml.erb", "password: SECRET\n"}};
    for (size_t i = 0; i < INP_LENGTH(files) * 2; i++) {
        const char *file = files[i / 2][0];
        write_file(file, i % 2 ? 0600 : 0644, files[i / 2][1]);
        for (size_t name = 0; name < INP_LENGTH(forged_names); name++) {
            assert_shows(imported(forged_names[name], file), 0);
            assert_shows(recorded_everywhere(forged_names[name], file), 0);
        }
        assert_contains(imported("work", file), "withheld");
    }
}

static void what_is_not_code_is_not_even_opened(void **state) {
    (void)state;
    write_file("key", 0600, "def work():\n    SECRET()\n");
    write_file("notes.txt", 0644, "def work():\n    SECRET()\n");
    assert_true(symlink("key", "x.py") == 0);
    int watcher = inotify_init1(IN_NONBLOCK);
    assert_true(inotify_add_watch(watcher, "key", IN_OPEN) >= 0 &&
                inotify_add_watch(watcher, "notes.txt", IN_OPEN) >= 0);
    static const char *const files[] = {"key", "x.py", "notes.txt", "absent.txt"};
    for (size_t i = 0; i < INP_LENGTH(files); i++)
        assert_contains(imported("work", files[i]), "is missing, or is withheld");
    char event[256];
    assert_int_equal(read(watcher, event, sizeof event), -1);
    close(watcher);
}

static void a_guess_at_a_name_gets_no_strings_of_a_private_file(void **state) {
    (void)state;
    write_file("a.py", 0600, "class A:\n    def __init__(self):\n        self.SHOWN = 'SECRET'\n");
    assert_shows(imported("__init__", "a.py"), 1);
    write_file("b.py", 0644, "db = SHOWN('SECRET')\n");
    assert_shows(imported("<module>", "b.py"), 1);
    assert_contains(imported("<module>", "b.py"), "SHOWN('(withheld)')");
    write_file("b.py", 0600, "db = SHOWN('SECRET')\n");
    assert_shows(recorded("b.<module>@b.py:1:1"), 1);
    assert_contains(recorded("b.<module>@b.py:1:1"), "has strings here that are withheld");
}

/* These lines do call something, so a forged recording can have them shown. */
static void a_line_that_is_not_proven_shows_no_credentials(void **state) {
    (void)state;
    static const char *const files[][3] = {
        {"a.py", "m.<module>", "db = SHOWN('postgres://u:SECRET@db/x')\n"},
        {"a.py", "m.<module>", "db = SHOWN(user='u', password='SECRET')\n"},
        {"a.py", "m.<module>", "db = SHOWN('host=h password=SECRET')\n"},
        {"a.py", "m.<module>", "stripe.api_key = SHOWN(\n    env('S', 'SECRET'))\n"},
        {"a.py", "m.<module>", "client = SHOWN('sk_SECRET4eC39HqLyjW')\n"},
        {"a.py", "m.<module>", "client = SHOWN()  # the password is SECRET\n"},
        {"a.py", "m.<module>", "url = f'amqp://u:SECRET@{SHOWN()}/'\n"},
        {"a.rb", "<main>", "SHOWN.set :session_secret, 'SECRET'\n"},
        {"a.rb", "<main>", "pem = \"a\nrun SECRET\nb\" + SHOWN()\n"},
        {"a.rb", "<main>", "retrieval = SHOWN(<<~K)\n  run SECRET\nK\n"},
        {"db.yml.erb", "<main>", "password: SECRET <%= SHOWN %>\n"}};
    for (size_t i = 0; i < INP_LENGTH(files); i++) {
        write_file(files[i][0], 0644, files[i][2]);
        assert_shows(recorded_everywhere(files[i][1], files[i][0]), 1);
    }
    write_file("vault.j2", 0644, "{{ user }} SECRET\n");
    assert_shows(recorded_everywhere("root", "vault.j2"), 0);
    assert_contains(recorded_everywhere("root", "vault.j2"), "is a template");
}

static void a_private_file_keeps_its_comments_and_credentials(void **state) {
    (void)state;
    write_file("a.py", 0600, "db = SHOWN()  # SECRET\n");
    assert_shows(imported("<module>", "a.py"), 1);
    write_file("a.py", 0600, "def __init__(self):\n    # SECRET\n    SHOWN()\n");
    assert_shows(imported("__init__", "a.py"), 1);
    write_file("a.py", 0600, "def __init__(self):\n    f('SHOWN')\n    self.token = 'SECRET'\n");
    assert_shows(recorded_everywhere("__init__", "a.py"), 1);

    write_file("a.py", 0600, "db = SHOWN('SECRET')\n");
    inprof_profile *profile =
        made_profile(1000, (made_stack[]){{"m.<module>@a.py:1:1", .count = 1}, {0}});
    inp_profile_command(profile, &(uint32_t){inp_profile_string(profile, inp_text_of("a.py"))}, 1);
    assert_shows(views_of(profile), 1);
}

static void a_call_is_found_wherever_it_stands(void **state) {
    (void)state;
    static const char *const kinds[][3] = {
        {"a.py", "m.<module>@a.py:1:1", "s = f'{{a}} {SHOWN()}'\n"},
        {"a.py", "m.<genexpr>@a.py:1:1", "s = f\"{''.join(SHOWN for x in y)}\"\n"},
        {"a.py", "m.<module>@a.py:1:2", "d = dict(\n    a=SHOWN(), b=2,\n)\n"},
        {"a.rb", "block in <main>@a.rb:1:2", "get '/' do\n  { total: SHOWN + sum, b: 2 }\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:2", "get '/' do\n  erb :SHOWN, layout: false\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:2", "get '/' do\n  \"a #{mySHOWN}\"\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:3", "get '/' do\n  <<~X\n  #{mySHOWN}\n  X\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:1", "F = ->(x) { mySHOWN }\n"},
        {"a.rb", "A#f@a.rb:1:4", "def f\n  q = \"select\nfrom x\"\n  SHOWN\nend\n"},
        {"a.rb", "A#f@a.rb:1:4",
         "def f\n  q =~ /\"/ || $'\n  q == ?\"\n  SHOWN('a', \"b\")\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:2", "get '/login/:SHOWN' do\n  go\nend\n"},
        {"a.rb", "block in <main>@a.rb:1:2", "get '/' do\n  \"#{author} SHOWN\"\nend\n"},
        {"v.erb", "_view@v.erb:0:2", "<% list.each do\n  SHOWN\nend %>\n"}};
    for (size_t i = 0; i < INP_LENGTH(kinds); i++) {
        write_file(kinds[i][0], 0644, kinds[i][2]);
        assert_shows(recorded(kinds[i][1]), 1);
    }
    write_file("a.py", 0644, "def f(x: int):\n    pass\n");
    assert_null(strstr(recorded("m.__annotate__@a.py:1:1"), "has changed"));
}

static void context_stays_within_the_function(void **state) {
    (void)state;
    write_file("a.py", 0644,
               "A = 'SECRET'\n@SHOWN\ndef hot(a,\n        SHOWN):\n    def inner():\n"
               "        SECRET()\n    SHOWN()\n    class Local:\n        SECRET = 1\n"
               "# SECRET\n    SHOWN()\nB = 'SECRET'\n");
    assert_shows(recorded("a.hot@a.py:2:4;a.hot@a.py:2:7;a.hot@a.py:2:11"), 4);
    assert_contains(recorded("a.hot@a.py:2:7"), "...\n");
    write_file("a.rb", 0644,
               "class A\n  K = 'SECRET'\n  def hot = SHOWN\n  def cold = SECRET\n"
               "  def <=>(other)\n    SHOWN\n  rescue\n    SHOWN\n  end\nend\n");
    assert_shows(recorded("A#hot@a.rb:3:3;A#<=>@a.rb:5:8"), 3);
    write_file("a.c", 0644,
               "char *k = \"SECRET\";\nstatic int\nhot(int SHOWN) {\n  return SHOWN('}');\n}\n"
               "int cold(void) { return SECRET; }\n");
    assert_shows(recorded("hot@a.c:3:4;hot@a.c:3:6"), 2);
}

static void top_level_code_shows_only_what_was_sampled(void **state) {
    (void)state;
    write_file("a.py", 0644,
               "SECRET()\nfor i in SHOWN:\n    SECRET(i)\n    x = SHOWN\nSECRET()\nrun('SHOWN')\n");
    assert_shows(recorded("a.<module>@a.py:1:2;a.<module>@a.py:1:4;a.<module>@a.py:1:6"), 3);
    write_file("config.ru", 0644, "use SECRET\nrun SHOWN\nuse SECRET\nSHOWN.(1)\n");
    assert_shows(recorded("<main>@config.ru:0:2;<main>@config.ru:0:4"), 2);
}

static void every_kind_of_code_is_shown(void **state) {
    (void)state;
    static const struct {
        const char *file, *frames, *text;
        mode_t mode;
    } kinds[] = {
        {"tool", "m.f@tool:2:3", "#!/usr/bin/env python3\ndef f():\n  SHOWN\n", 0700},
        {"job", "Object#f@job:1:2", "def f\n  SHOWN\nend\n", 0644},
        {"own.py", "m.A.f@own.py:2:3", "class A:\n  async def f(self):\n    g('SHOWN')\n", 0600},
        {"l.py", "m.<lambda>@l.py:2:3", "SECRET = 1\nf = (lambda:\n  SHOWN)\n", 0644},
        {"g.py", "m.f.<locals>.<genexpr>@g.py:2:2", "def f():\n  sum(SHOWN for x in y)\n", 0644},
        {"k.py", "m.A@k.py:1:2", "class A:\n  table = SHOWN()\n  SECRET = 1\n", 0644},
        {"Rakefile", "block in <top (required)>@Rakefile:1:2", "task :a do\n  SHOWN.go\nend\n",
         0644},
        {"d.rb", "A#f@d.rb:2:3", "def make(n)\n  define_method(n) do\n    go(SHOWN)\n  end\nend\n",
         0644},
        {"e.rb", "A#f@e.rb:2:3", "class_eval <<~RUBY\n  def #{n}\n    SHOWN\n  end\nRUBY\n", 0644},
        {"v.html.erb", "_view@v.html.erb:0:2", "SECRET\n<p><%= SHOWN %>\n", 0644},
        {"c.pyx", "c.f@c.pyx:1:2", "cdef double f(int n):\n    SHOWN\n", 0644},
        {"c.c", "c.f@c.c:1:2", "static double __pyx_f_1c_f(int n) {\n  SHOWN;\n}\n", 0644},
        {"n.hpp", "n::A::A@n.hpp:3:4",
         "namespace n VISIBLE(x) {\nstruct alignas(8) A {\n A() : v{1}, w(2) {\n SHOWN; }\n};}\n",
         0644},
        {"r.rs", "r::f@r.rs:2:3", "impl<'a> A<'a> {\n  fn f(x: &'a u8) {\n    SHOWN\n  }\n}\n",
         0644},
        {"s.f90", "solve_@s.f90:1:2", "subroutine solve(n)\n  n = SHOWN(n)\nend\n", 0644}};
    for (size_t i = 0; i < INP_LENGTH(kinds); i++) {
        write_file(kinds[i].file, kinds[i].mode, kinds[i].text);
        const char *views = recorded(kinds[i].frames);
        assert_shows(views, 1);
        assert_null(strstr(views, "the source file"));
    }
    assert_shows(imported("f", "tool"), 1);
    assert_shows(imported("block in f", "job"), 1);
}

static void a_name_does_not_become_a_place_in_folded_text(void **state) {
    (void)state;
    write_file("a.py", 0644, "def f():\n    SECRET\n");
    rec_write_file("in.folded", REC_BYTES("main;f (a.py:2) (b.py:1) 1\n"));
    inprof_profile *profile = inprof_load(&(const char *){"in.folded"}, 1, NULL);
    assert_true(inprof_profile_save(profile, "out.folded", NULL));
    inprof_profile_free(profile);
    assert_shows(views_of(inprof_load(&(const char *){"out.folded"}, 1, NULL)), 0);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static void a_page_is_as_private_as_its_source(void **state) {
    (void)state;
    mode_t mask = umask(022);
    inprof_profile *profile = made_profile(1000, (made_stack[]){{"f@a.py:1:2", .count = 1}, {0}});
    const struct {
        mode_t source, page;
        const char *no_source, *note;
    } cases[] = {{0644, 0644, "false", "embedded lines of 1 source file in out.html"},
                 {0600, 0644, "true", "embedded lines of 0 source files"},
                 {0640, 0600, "false", "only its owner can read out.html"}};
    for (size_t i = 0; i < INP_LENGTH(cases); i++) {
        write_file("a.py", cases[i].source, "def f():\n    SHOWN\n");
        char *notes = inprof_profile_export(
            profile, "out.html", &(inprof_option){"no-source", cases[i].no_source}, 1, NULL);
        assert_contains(notes, cases[i].note);
        assert_int_equal(mode_of("out.html"), cases[i].page);
        inp_buffer page = rec_read_file("out.html");
        assert_int_equal(strstr(page.data, "SHOWN") != NULL, *cases[i].no_source == 'f');
        inp_buffer_free(&page);
        free(notes);
    }
    inprof_profile_free(profile);
    umask(mask);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rec_test(no_name_gets_at_a_file_of_secrets),
        rec_test(what_is_not_code_is_not_even_opened),
        rec_test(a_guess_at_a_name_gets_no_strings_of_a_private_file),
        rec_test(a_line_that_is_not_proven_shows_no_credentials),
        rec_test(a_private_file_keeps_its_comments_and_credentials),
        rec_test(a_call_is_found_wherever_it_stands),
        rec_test(context_stays_within_the_function),
        rec_test(top_level_code_shows_only_what_was_sampled),
        rec_test(every_kind_of_code_is_shown),
        rec_test(a_name_does_not_become_a_place_in_folded_text),
        rec_test(a_page_is_as_private_as_its_source),
    };
    return cmocka_run_group_tests_name("source lines", tests, NULL, NULL);
}
