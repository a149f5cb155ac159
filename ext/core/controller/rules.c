#include "controller/rules.h"

#include <stddef.h>

#include "os/capture/clock.h"

/* A rule holds for a set of statuses and a set of origins, if all its facts are true. */
typedef struct rule {
    inp_control_event event;
    unsigned statuses, origins, facts;
    inp_decision decision;
} rule;

enum {
    OFF = 1 << INP_OFF,
    ON = 1 << INP_ON,
    HALTED = 1 << INP_HALTED,
    TORN_DOWN = 1 << INP_TORN_DOWN,
    FINISHING = 1 << INP_FINISHING,
    IN_VFORK = 1 << INP_IN_VFORK_CHILD,
    IN_TREE = ON | HALTED | TORN_DOWN,
    OWN = OFF | IN_TREE | FINISHING /* This is every status but IN_VFORK. */
};

enum {
    STARTED = 1 << INP_STARTED,
    INHERITED = 1 << INP_FORKED | 1 << INP_EXECED,
    ATTACHED = 1 << INP_ATTACHED,
    NOT_STARTED = INHERITED | ATTACHED,
    NOT_ATTACHED = STARTED | INHERITED,
    ANY = STARTED | INHERITED | ATTACHED
};

enum {
    ALWAYS = 0,
    OWNS_OUTPUT = INP_OWNS_OUTPUT,
    HAS_CHILDREN = INP_HAS_CHILDREN,
    FOLLOWS_FORKS = INP_FOLLOWS_FORKS,
    STANDS_BY = INP_STANDS_BY,
    STARTED_STANDBY = INP_STARTED_STANDBY,
    SAME_TREE = INP_SAME_TREE,
    RUN_IS_OPEN = INP_RUN_IS_OPEN,
    RUN_IS_LAST = INP_RUN_IS_LAST,
    ASKS_STANDBY = INP_ASKS_STANDBY
};

/* These only leave the prefixes out of the table. */
#define RULE(event, statuses, origins, facts, ...)                                                 \
    { INP_EVENT_##event, statuses, origins, facts, ACTIONS(__VA_ARGS__, NOTHING, NOTHING, ) }
#define ACTIONS(first, second, third, ...)                                                         \
    {                                                                                              \
        { INP_DO_##first, INP_DO_##second, INP_DO_##third }                                        \
    }

/* The first rule that holds decides. If none does, nothing is done. */
// clang-format off
static const rule rules[] = {
    /*   event             status              origin        facts            actions */
    RULE(START,            OFF,                ANY,          ALWAYS,          START),
    RULE(START,            FINISHING,          ANY,          ALWAYS,          DROP, START),
    RULE(START,            IN_TREE,            INHERITED,    OWNS_OUTPUT,     RESTART),
    RULE(START,            IN_TREE,            NOT_STARTED,  ALWAYS,          START),
    RULE(START,            IN_TREE | IN_VFORK, ANY,          ALWAYS,          REFUSE),

    RULE(STANDBY,          OFF | FINISHING,    ANY,          ALWAYS,          STAND_BY),
    RULE(STANDBY,          IN_TREE,            ATTACHED,     ALWAYS,          STAND_BY),
    RULE(STANDBY,          IN_TREE,            INHERITED,    ALWAYS,          LEAVE, STAND_BY),
    RULE(STANDBY,          IN_TREE | IN_VFORK, ANY,          ALWAYS,          REFUSE),

    /* A stop undoes the program's last start, and leaves `inprof attach` alone. */
    RULE(STOP,             IN_TREE,            NOT_ATTACHED, ALWAYS,          STOP),
    RULE(STOP,             IN_TREE,            ATTACHED,     STARTED_STANDBY, END_STANDBY, DROP),
    RULE(STOP,             OFF | FINISHING,    ANY,          STARTED_STANDBY, END_STANDBY),

    RULE(RUN_BEGIN,        IN_TREE,            STARTED,      ALWAYS,          OPEN_RUN),
    RULE(RUN_BEGIN,        ON,                 INHERITED,    OWNS_OUTPUT,     OPEN_RUN),
    RULE(RUN_BEGIN,        ON,                 INHERITED,    ALWAYS,          HOLD, OPEN_RUN),
    RULE(RUN_BEGIN,        OWN,                ANY,          ASKS_STANDBY,    REFUSE),
    RULE(RUN_BEGIN,        OFF,                ANY,          ALWAYS,          START, OPEN_FIRST_RUN),
    RULE(RUN_BEGIN,        FINISHING,          ANY,          ALWAYS,          DROP, START, OPEN_FIRST_RUN),
    RULE(RUN_BEGIN,        IN_TREE,            INHERITED,    OWNS_OUTPUT,     RESTART, OPEN_FIRST_RUN),
    RULE(RUN_BEGIN,        IN_TREE,            ANY,          ALWAYS,          START, OPEN_FIRST_RUN),
    RULE(RUN_BEGIN,        IN_VFORK,           ANY,          ALWAYS,          REFUSE),

    RULE(RUN_END,          IN_TREE,            ANY,          RUN_IS_LAST,     CLOSE_RUN, STOP),
    RULE(RUN_END,          IN_TREE,            ANY,          RUN_IS_OPEN,     CLOSE_RUN, READ),

    RULE(SNAPSHOT,         IN_TREE,            ANY,          ALWAYS,          READ),
    RULE(SNAPSHOT,         OWN | IN_VFORK,     ANY,          ALWAYS,          REFUSE),

    RULE(JOIN,             OFF,                ANY,          ALWAYS,          JOIN),
    RULE(JOIN,             FINISHING,          ANY,          ALWAYS,          DROP, JOIN),
    RULE(JOIN,             IN_TREE,            ANY,          OWNS_OUTPUT,     NOTHING),
    RULE(JOIN,             IN_TREE,            ANY,          SAME_TREE,       NOTHING),
    RULE(JOIN,             IN_TREE,            NOT_STARTED,  ALWAYS,          JOIN),

    RULE(JOIN_STANDBY,     OFF,                ANY,          STANDS_BY,       NOTHING),
    RULE(JOIN_STANDBY,     OFF,                ANY,          ALWAYS,          STAND_BY),

    RULE(ATTACH,           OFF,                ANY,          ALWAYS,          ATTACH),
    RULE(ATTACH,           FINISHING,          ANY,          ALWAYS,          DROP, ATTACH),
    RULE(ATTACH,           HALTED,             ATTACHED,     ALWAYS,          DROP, ATTACH),
    RULE(ATTACH,           IN_TREE | IN_VFORK, ANY,          ALWAYS,          REFUSE),

    RULE(DETACH,           FINISHING,          ANY,          ALWAYS,          DROP),
    RULE(DETACH,           HALTED,             ATTACHED,     ALWAYS,          DROP),

    RULE(WITHDRAW,         OFF,                ANY,          ALWAYS,          END_STANDBY, RELEASE_SIGNAL),
    RULE(WITHDRAW,         OWN,                ANY,          ALWAYS,          END_STANDBY, DROP, RELEASE_SIGNAL),

    RULE(PARK,             IN_TREE,            ANY,          ALWAYS,          PARK),
    RULE(PARK,             OWN,                ANY,          STANDS_BY,       PARK),
    RULE(UNPARK,           OWN,                ANY,          ALWAYS,          UNPARK),

    RULE(DAEMONIZE,        IN_TREE,            ANY,          ALWAYS,          FLUSH),
    RULE(FORK,             ON,                 ANY,          FOLLOWS_FORKS,   KEEP_STANDBY, INHERIT),
    RULE(FORK,             OWN,                ANY,          ALWAYS,          KEEP_STANDBY, FORGET),
    RULE(FORK_TO_SUCCEED,  ON,                 ANY,          ALWAYS,          KEEP_STANDBY, SUCCEED),
    RULE(FORK_TO_SUCCEED,  OWN,                ANY,          ALWAYS,          KEEP_STANDBY, FORGET),
    RULE(FORK_TO_EXEC,     OWN,                ANY,          ALWAYS,          END_STANDBY, FORGET),

    RULE(EXEC,             ON,                 ANY,          ALWAYS,          PREPARE_EXEC),
    RULE(FAILED_EXEC,      ON,                 ANY,          ALWAYS,          RESUME),

    RULE(USER_CHANGE,      ON,                 ANY,          ALWAYS,          HAND_OVER, TELL_UPLOADER),
    RULE(USER_CHANGE,      IN_TREE,            ANY,          ALWAYS,          TELL_UPLOADER),

    RULE(FAILURE,          ON,                 ANY,          ALWAYS,          FAIL),
    RULE(SIGNAL_CHANGE,    ON,                 ANY,          ALWAYS,          LOSE_SIGNAL),
    RULE(INTERRUPT,        IN_TREE,            ANY,          ALWAYS,          NOTE_INTERRUPT),

    /* The standby thread would keep a process alive that ends by the return of its last thread. */
    RULE(MAIN_THREAD_EXIT, OWN,                ANY,          STANDS_BY,       END_STANDBY),

    RULE(TEARDOWN,         IN_TREE,            ANY,          ALWAYS,          END_STANDBY, TEAR_DOWN),
    RULE(TEARDOWN,         OWN,                ANY,          STANDS_BY,       END_STANDBY),

    RULE(EXIT,             IN_TREE,            ATTACHED,     ALWAYS,          END_STANDBY, DROP),
    RULE(EXIT,             IN_TREE,            ANY,          ALWAYS,          END_STANDBY, EXIT),
    RULE(EXIT,             OWN,                ANY,          STANDS_BY,       END_STANDBY),

    /* An owner that has forked may be a daemon's parent, which should be gone at once. */
    RULE(ABRUPT_EXIT,      ON | HALTED,        ANY,          OWNS_OUTPUT | HAS_CHILDREN, EXIT_ABRUPTLY),
    RULE(ABRUPT_EXIT,      IN_TREE,            ANY,          OWNS_OUTPUT,     EXIT),
    RULE(ABRUPT_EXIT,      IN_TREE,            ANY,          ALWAYS,          EXIT_ABRUPTLY),
};
// clang-format on

inp_decision inp_decide(inp_rule_inputs inputs, inp_control_event event) {
    for (const rule *each = rules; each < rules + sizeof rules / sizeof *rules; each++)
        if (each->event == event && (each->statuses >> inputs.status & 1) &&
            (each->origins >> inputs.origin & 1) && (each->facts & inputs.facts) == each->facts)
            return each->decision;
    return (inp_decision){{INP_DO_NOTHING}};
}

bool inp_decision_has(inp_decision decision, inp_action action) {
    for (size_t i = 0; i < INP_MOST_ACTIONS; i++)
        if (decision.actions[i] == action) return true;
    return false;
}

inp_timeouts inp_timeouts_of(inp_control_event event) {
    const uint64_t moment = 100 * INP_MILLISECOND, second = INP_SECOND;
    switch (event) {
    case INP_EVENT_STOP:
    case INP_EVENT_RUN_END:
    case INP_EVENT_SNAPSHOT:
        return (inp_timeouts){INP_FOREVER, INP_FOREVER};
    case INP_EVENT_START:
    case INP_EVENT_STANDBY:
    case INP_EVENT_RUN_BEGIN:
    case INP_EVENT_JOIN:
    case INP_EVENT_JOIN_STANDBY:
    case INP_EVENT_WITHDRAW:
        return (inp_timeouts){INP_FOREVER, 10 * second};
    case INP_EVENT_ATTACH:
    case INP_EVENT_DETACH:
        return (inp_timeouts){2 * second, second};
    case INP_EVENT_PARK:
        return (inp_timeouts){moment, moment};
    case INP_EVENT_EXIT:
        return (inp_timeouts){2 * second, 10 * second};
    default:
        return (inp_timeouts){2 * second, 2 * second};
    }
}
