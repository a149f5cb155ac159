#include "cli/doctor/workloads.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/plain_runtime.h"
#include "inprof.h"
#include "os/capture/system.h"
#include "profile/model.h"

/* Any version must be able to parse these programs, to say that it is not supported. */
static const char python_program[] =
    "import sys\n"
    "sys.path[:] = filter(None, sys.path)\n"
    "import time\n"
    "def say(*words):\n"
    "    sys.stdout.write('\\ninprof:' + ' '.join(' '.join(map(str, words)).split()) + '\\n')\n"
    "    sys.stdout.flush()\n"
    "def spin():\n"
    "    start, spent = time.thread_time_ns(), 0\n"
    "    while spent < 2e8 or (spent < 1e9 and inprof.stats()['samples'] < 10):\n"
    "        for _ in range(5000): pass\n"
    "        spent = time.thread_time_ns() - start\n"
    "    return spent\n"
    "kind = getattr(getattr(sys, 'implementation', None), 'name', 'cpython')\n"
    "is_free = 't' in getattr(sys, 'abiflags', '')\n"
    "say('version', '' if kind == 'cpython' else kind, sys.version.split()[0] + 't' * is_free)\n"
    "known = [(3, 14)] if is_free else [(3, minor) for minor in range(11, 16)]\n"
    "if kind != 'cpython' or sys.version_info[:2] not in known: say('unsupported')\n"
    "try:\n"
    "    import inprof\n"
    "    say('installed', inprof.__version__)\n"
    "    with inprof.run(rate=1000) as profile: clock = spin()\n"
    "    own = [s for s in profile.samples() if any(f.name.endswith('spin') for f in s.stack)]\n"
    "    say('result', clock, sum(s.values['cpu'] for s in own), round(profile.stats['rate']),\n"
    "        profile.stats['timer'])\n"
    "except Exception as error:\n"
    "    if str(error).replace(\"'\", '') != 'No module named inprof': say('error', error)\n";

static const char ruby_program[] =
    "def say(*words) puts \"\\ninprof:#{words.join(' ').split.join(' ')}\"; $stdout.flush end\n"
    "def now() Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond) end\n"
    "def spin\n"
    "  start, spent = now, 0\n"
    "  while spent < 2e8 || (spent < 1e9 && Inprof.stats[:samples] < 10)\n"
    "    5000.times {}\n"
    "    spent = now - start\n"
    "  end\n"
    "  spent\n"
    "end\n"
    "say 'version', (RUBY_ENGINE if RUBY_ENGINE != 'ruby'), RUBY_VERSION\n"
    "is_old = (RUBY_VERSION.split('.').map(&:to_i) <=> [3, 1]) < 0\n"
    "say 'unsupported' if RUBY_ENGINE != 'ruby' || is_old\n"
    "begin\n"
    "  require 'inprof'\n"
    "  say 'installed', Inprof::VERSION\n"
    "  clock = nil\n"
    "  profile = Inprof.run(rate: 1000) { clock = spin }\n"
    "  own = profile.samples.select { |s| s.stack.any? { |f| f.name.end_with?('spin') } }\n"
    "  say 'result', clock, own.sum { |s| s.values[:cpu] }, profile.stats[:rate].round,\n"
    "      profile.stats[:timer]\n"
    "rescue ScriptError, StandardError => error\n"
    "  say 'error', error.message unless error.is_a?(LoadError) && error.path == 'inprof'\n"
    "end\n";

/* A test must not write to the user's output, push to a server or join another's profile. */
static void forget_options(void) {
    for (char **at = environ; at && *at;) {
        inprof_text entry = inp_text_of(*at);
        bool is_ours = inp_text_starts_with(inp_text_from(entry, **at == '_'), "INPROF_");
        if (!is_ours || inp_text_starts_with(entry, "INPROF_TIMER=") ||
            inp_text_starts_with(entry, "INPROF_SIGNAL=")) {
            at++;
            continue;
        }
        for (char **rest = at; *rest; rest++)
            rest[0] = rest[1];
    }
}

static void interpret(const char *path, const char *flag, const char *program) {
    forget_options();
    execlp(path, path, flag, program, (char *)NULL);
    dprintf(STDOUT_FILENO, "%s\n", strerror(errno));
}

void inp_try_python(const void *path) {
    interpret(path, "-c", python_program);
}

void inp_try_ruby(const void *path) {
    interpret(path, "-e", ruby_program);
}

static void note_samples(const inprof_stat *stat, void *count) {
    if (strcmp(stat->name, "samples") == 0) *(uint64_t *)count = stat->count;
}

static uint64_t spin(void) {
    uint64_t start = inp_thread_cpu(0), spent = 0, samples = 0;
    while (spent < 200 * INP_MILLISECOND || (spent < INP_SECOND && samples < 10)) {
        for (volatile int i = 0; i < 100000; i++) {
        }
        inprof_stats(note_samples, &samples);
        spent = inp_thread_cpu(0) - start;
    }
    return spent;
}

void inp_try_c(const void *path) {
    (void)path;
    forget_options();
    inprof_runtime_set(&inp_plain_runtime); /* The command may run inside an interpreter. */
    inprof_error error;
    inprof_profile *profile = NULL;
    uint64_t clock = inprof_start(&(inprof_option){"rate", "1000"}, 1, NULL, &error) ? spin() : 0;
    if (clock && inprof_stop(&profile, &error) && profile)
        dprintf(STDOUT_FILENO, "\ninprof:result %" PRIu64 " %" PRIu64 " %d %s\n", clock,
                profile->stats.sampled_time, (int)(inp_stats_rate(&profile->stats) + 0.5),
                profile->stats.timer ? profile->stats.timer : "none");
    else
        dprintf(STDOUT_FILENO, "\ninprof:error %s\n", error.message);
    inprof_profile_free(profile);
}
