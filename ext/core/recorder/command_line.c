#include "recorder/command_line.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/secrets.h"
#include "base/text.h"
#include "os/process.h"
#include "recorder/script_argument.h"

/* Every file of a recording repeats the command line, so it gets a small share of `max_size`. */
enum { LEAST_ROOM = 2048, MOST_ROOM = 128 << 10, SHARES_OF_MAX_SIZE = 256 };

static void add(inp_buffer *command, const char *argument) {
    if (argument) inp_buffer_append(command, argument, strlen(argument) + 1);
}

/* Measures the start of `text` that could be a plain path, and so is no URL, option or setting. */
static size_t word_size(const char *text) {
    size_t size = 0;
    for (unsigned char c; (c = (unsigned char)text[size]); size++)
        if (c <= ' ' || strchr("!\"#$%&'()*,:;<=>?@[\\]^`{|}", c)) break;
    return size;
}

/* Measures the separator and the word at `text`, if that word is the role of a server's process. */
static size_t role_size(const char *text) {
    static const char *const roles[] = {"master", "worker", "cluster"};
    size_t gap = strspn(text, ": ");
    inprof_text word = {text + gap, word_size(text + gap)};
    for (size_t i = 0; i < INP_LENGTH(roles); i++)
        if (inp_text_is(word, roles[i])) return gap + word.size;
    return 0;
}

/* A title that a program has set may hold anything after its name, all in one string. */
static void add_title(inp_buffer *command, const char *title) {
    title += *title == '[';
    size_t size = *title == '-' ? 0 : word_size(title);
    for (size_t more; size && (more = role_size(title + size));)
        size += more;
    if (size && inp_buffer_append(command, title, size)) add(command, "");
}

void inp_command_line_shorten(inprof_text arguments, const char *executable, inp_buffer *command) {
    const char *program = arguments.size ? arguments.data : "";
    if (!*program || *program == '-' || (program[word_size(program)] && access(program, F_OK))) {
        add_title(command, program);
        return;
    }
    add(command, program);
    /* Any program may embed an interpreter, and its arguments are then its own. */
    inp_interpreter interpreter = inp_interpreter_named(executable);
    if (interpreter != inp_interpreter_named(program)) return;
    inp_script script = inp_script_among(interpreter, arguments);
    add(command, script.flag);
    if (script.name && *script.name) add(command, script.name);
}

static void read_short(inp_buffer *command) {
    char executable[PATH_MAX];
    inp_buffer arguments = {0};
    inp_process_executable(executable, sizeof executable);
    inp_process_command(MOST_ROOM, &arguments);
    if (!arguments.failed)
        inp_command_line_shorten(inp_buffer_text(&arguments), executable, command);
    inp_buffer_free(&arguments);
    inp_secrets_mask(command->data, command->size);
}

static void read_whole(uint64_t max_size, inp_buffer *command) {
    /* A child that came through exec knows of credentials by these alone. */
    inp_destination_keep_secrets(&(inp_destination){.server = secure_getenv("INPROF_SERVER"),
                                                    .auth = secure_getenv("INPROF_AUTH"),
                                                    .headers = secure_getenv("INPROF_HEADERS")});
    uint64_t share = max_size / SHARES_OF_MAX_SIZE;
    size_t room = share < LEAST_ROOM ? LEAST_ROOM : share > MOST_ROOM ? MOST_ROOM : share;
    inp_process_command(room, command);
    inp_secrets_mask(command->data, command->size);
    if (command->size >= room) add(command, "...");
    /* A title is padded with NULs. */
    while (command->size > 1 && !command->data[command->size - 1] &&
           !command->data[command->size - 2])
        command->size--;
}

void inp_command_line_read(const inp_options *options, inp_buffer *command) {
    if (options->command_line)
        read_whole(options->max_size, command);
    else
        read_short(command);
}
