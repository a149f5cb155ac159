#include "recorder/script_argument.h"

#include "base/buffer.h"
#include "base/text.h"

/* An interpreter's options, as in CPython's Python/getopt.c and Ruby's ruby.c. */
typedef struct syntax {
    const char *switches;        /* letters that take no value */
    const char *with_value;      /* the value is the rest of the argument, or else the next */
    const char *with_rest;       /* the value is the rest of the argument, which may be empty */
    const char *with_letter;     /* the value is the next letter */
    const char *code_flag;       /* its value is the program */
    const char *module_flag;     /* NULL if there is none */
    const char *long_switches;   /* between spaces; one that ends in a hyphen is a prefix */
    const char *long_with_value; /* likewise; the value is the next argument, or follows "=" */
} syntax;

/* The digits are the values of Ruby's -0 and -W, and the colon begins a category of -W. */
static const syntax syntaxes[] = {
    [INP_PYTHON] = {"bBdEiIOPqRsStuvx", "WX", "", "", "-c", "-m", "", "check-hash-based-pycs"},
    [INP_RUBY] = {"acdlnpsSUvwWy01234567", "CEIrX", "Fix:", "K", "-e", NULL,
                  "enable- disable- debug debug- verbose yydebug jit jit- mjit mjit- rjit rjit- "
                  "yjit yjit- zjit zjit-",
                  "enable disable encoding external-encoding internal-encoding backtrace-limit "
                  "crash-report parser"},
};

inp_interpreter inp_interpreter_named(const char *path) {
    static const struct {
        const char *stem;
        inp_interpreter interpreter;
    } names[] = {{"python", INP_PYTHON},
                 {"platform-python", INP_PYTHON},
                 {"ruby", INP_RUBY},
                 {"ruby-mri", INP_RUBY}};
    const char *name = basename(path);
    for (size_t i = 0; i < INP_LENGTH(names); i++) {
        if (!inp_text_starts_with(inp_text_of(name), names[i].stem)) continue;
        const char *rest = name + strlen(names[i].stem);
        size_t version_size = strspn(rest, "0123456789.");
        if (version_size) rest += version_size + strspn(rest + version_size, "dt");
        if (!*rest || strcmp(rest, "-dbg") == 0) return names[i].interpreter;
    }
    return INP_NO_INTERPRETER;
}

/* Moves past the first argument and gives it, or gives NULL if none is left. */
static const char *take(inprof_text *arguments) {
    const char *first = arguments->data, *end = memchr(first, '\0', arguments->size);
    if (!end) return NULL;
    *arguments = inp_text_from(*arguments, (size_t)(end - first) + 1);
    return first;
}

static bool is_listed(const char *name, const char *list) {
    for (size_t size; (size = strcspn(list, " ")); list += size + (list[size] == ' '))
        if (strncmp(name, list, size) == 0 && (!name[size] || list[size - 1] == '-')) return true;
    return false;
}

/* This and the next return whether the script may still follow. */
static bool pass_long_option(const syntax *rules, const char *name, inprof_text *rest) {
    return strchr(name, '=') || is_listed(name, rules->long_switches) ||
           (is_listed(name, rules->long_with_value) && take(rest));
}

static bool pass_letters(const syntax *rules, const char *at, inprof_text *rest,
                         inp_script *script) {
    for (; *at; at++) {
        if (*at == rules->code_flag[1]) {
            script->flag = rules->code_flag;
            return false;
        }
        if (rules->module_flag && *at == rules->module_flag[1]) {
            *script = (inp_script){rules->module_flag, at[1] ? at + 1 : take(rest)};
            return false;
        }
        if (strchr(rules->with_value, *at)) return at[1] || take(rest);
        if (strchr(rules->with_rest, *at)) return true;
        if (strchr(rules->with_letter, *at))
            at += at[1] != '\0';
        else if (!strchr(rules->switches, *at))
            return false;
    }
    return true;
}

inp_script inp_script_among(inp_interpreter interpreter, inprof_text arguments) {
    inp_script script = {0};
    if (interpreter == INP_NO_INTERPRETER || !take(&arguments)) return script;
    const syntax *rules = &syntaxes[interpreter];
    for (const char *argument; (argument = take(&arguments));) {
        if (argument[0] != '-' || !argument[1]) return (inp_script){.name = argument};
        if (strcmp(argument, "--") == 0) return (inp_script){.name = take(&arguments)};
        if (argument[1] == '-' ? !pass_long_option(rules, argument + 2, &arguments)
                               : !pass_letters(rules, argument + 1, &arguments, &script))
            break;
    }
    return script;
}
