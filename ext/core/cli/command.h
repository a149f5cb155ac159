/* What the subcommands share. Context: anywhere but a signal handler. The command also runs inside
 * an interpreter, so nothing here exits or keeps state, except that `run` may die as its command
 * did. */
#ifndef INP_CLI_COMMAND_H
#define INP_CLI_COMMAND_H

#include "inprof/profile.h"

enum { INP_EXIT_SUCCESS, INP_EXIT_FAILURE, INP_EXIT_WRONG_CALL, INP_EXIT_OVER_LIMIT };
enum { INP_MOST_FLAGS = 24 };

typedef struct inp_flag {
    const char *name;   /* "--output" */
    const char *letter; /* "-o", or NULL */
    bool is_switch;     /* it needs no value: --name gives "true", and --no-name "false" */
    bool repeats;       /* only a filter or a flag of saving may */
} inp_flag;

typedef struct inp_command inp_command;

typedef struct inp_call {
    const inp_command *command;
    const char *values[INP_MOST_FLAGS]; /* in the order of the flags; NULL if not given */
    const char **operands;              /* with a NULL after them */
    size_t operand_count;
    inprof_option *filters; /* as they were given, without their dashes */
    size_t filter_count;
    inprof_option *save_options; /* likewise: see cli/save_flags.h */
    size_t save_option_count;
} inp_call;

struct inp_command {
    const char *name;
    const char *usage;   /* what follows the name */
    const char *summary; /* one line */
    const char *details;
    inp_flag flags[INP_MOST_FLAGS];
    bool takes_command; /* flags end at the first operand */
    bool takes_filters;
    bool takes_save_flags;
    int (*run)(const inp_call *call);
    const char *refusal; /* This says why this build lacks the command. It is NULL otherwise. */
};

extern const inp_command inp_run_command, inp_attach_command, inp_report_command,
    inp_annotate_command, inp_diff_command, inp_export_command, inp_top_command, inp_push_command,
    inp_doctor_command;

/* Parses the arguments after the command's name, and runs it or prints its help. This and the
 * next four return an exit status. */
int inp_cli_run(const inp_command *command, int argc, char **argv);

int inp_cli_print(const char *text);
int inp_cli_fail(const inprof_error *error);
int inp_cli_fail_memory(void);

/* `command` may be NULL. */
int inp_cli_wrong_call(const inp_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
