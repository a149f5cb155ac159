/* What the subcommands share. Context: anywhere but a signal handler. The command also runs inside
 * an interpreter, so nothing here exits or keeps state, except that `run` may die as its command
 * did. */
#ifndef INP_CLI_COMMAND_H
#define INP_CLI_COMMAND_H

#include "inprof/profile.h"

/* These are the command's exit statuses. */
enum { INP_EXIT_SUCCESS, INP_EXIT_FAILURE, INP_EXIT_WRONG_CALL, INP_EXIT_OVER_LIMIT };

/* No subcommand has more flags of its own than this. */
enum { INP_MOST_FLAGS = 24 };

/* This describes a flag. */
typedef struct inp_flag {
    const char *name;   /* The name is like "--output". */
    const char *letter; /* The short form is like "-o", or is NULL. */
    bool is_switch;     /* A switch needs no value: --name gives "true", and --no-name "false". */
    bool repeats;       /* Only a filter or a flag of saving may be given twice. */
} inp_flag;

/* This describes a subcommand. */
typedef struct inp_command inp_command;

/* This holds the parsed arguments of a subcommand. */
typedef struct inp_call {
    const inp_command *command;
    const char *values[INP_MOST_FLAGS]; /* Each flag has its value here, or NULL. */
    const char **operands;              /* A NULL follows the last operand. */
    size_t operand_count;
    inprof_option *filters; /* These are in the order given, without their dashes. */
    size_t filter_count;
    inprof_option *save_options; /* These are the flags of cli/save_flags.h. */
    size_t save_option_count;
} inp_call;

struct inp_command {
    const char *name;
    const char *usage;   /* This follows the name in the help. */
    const char *summary; /* This is one line of help. */
    const char *details;
    inp_flag flags[INP_MOST_FLAGS];
    bool takes_command; /* The flags end at the first operand. */
    bool takes_filters;
    bool takes_save_flags;
    int (*run)(const inp_call *call);
    const char *refusal; /* This says why this build lacks the command. It is NULL otherwise. */
};

/* Each of these is defined in the file of its name, or in cli/no_sampler. */
extern const inp_command inp_run_command, inp_attach_command, inp_report_command,
    inp_annotate_command, inp_diff_command, inp_export_command, inp_top_command, inp_push_command,
    inp_doctor_command;

/* Prints to standard output, and returns an exit status. */
int inp_cli_print(const char *text);

/* Prints the error, and returns INP_EXIT_FAILURE. */
int inp_cli_fail(const inprof_error *error);

/* Says that memory has run out, and returns INP_EXIT_FAILURE. */
int inp_cli_fail_memory(void);

/* Prints a mistake with the usage of `command`, which may be NULL. Returns INP_EXIT_WRONG_CALL. */
int inp_cli_wrong_call(const inp_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
