/* What the controller does about each event, as a pure function of the state. The table is in
 * rules.c. Context: anywhere. */
#ifndef INP_CONTROLLER_RULES_H
#define INP_CONTROLLER_RULES_H

#include <stdbool.h>
#include <stdint.h>

#include "tree/origin.h"

/* This is the one answer to "is it on?". */
typedef enum inp_status {
    INP_OFF,       /* There is no session. The process may still stand by. */
    INP_ON,        /* A session is sampling. */
    INP_HALTED,    /* A failure or the root process ended the sampling. The output is still due. */
    INP_TORN_DOWN, /* The runtime's teardown ended the sampling. The output is still due. */
    INP_FINISHING, /* The session has left its tree, but a slow disk holds up its last write. */
    INP_IN_VFORK_CHILD, /* The state is the parent's, seen by a child of vfork or clone. */
    INP_STATUS_COUNT
} inp_status;

/* These are the further facts that a rule can ask for. Each is one bit. */
typedef enum inp_fact {
    INP_OWNS_OUTPUT = 1 << 0,     /* The process called start, or took the place of one that did. */
    INP_HAS_CHILDREN = 1 << 1,    /* It has forked a child that is sampled. */
    INP_FOLLOWS_FORKS = 1 << 2,   /* The session's option `subprocesses` is on. */
    INP_STANDS_BY = 1 << 3,       /* The process listens for `inprof attach`. */
    INP_STARTED_STANDBY = 1 << 4, /* It does so because the program called start. */
    INP_SAME_TREE = 1 << 5,       /* The event names the tree that the session is in. */
    INP_RUN_IS_OPEN = 1 << 6,     /* The event names a run block of this session. */
    INP_RUN_IS_LAST = 1 << 7,     /* Nothing but that block keeps the sampling on. */
    INP_ASKS_STANDBY = 1 << 8,    /* The event's options include `standby`. */
    INP_ALL_FACTS = (1 << 9) - 1
} inp_fact;

/* This is all that a decision depends on, besides the event. */
typedef struct inp_rule_inputs {
    inp_status status;
    inp_process_origin origin; /* This is the session's, and means nothing if there is none. */
    unsigned facts;            /* This holds the inp_fact bits that are true. */
} inp_rule_inputs;

/* These are the things that can happen to a process. */
typedef enum inp_control_event {
    INP_EVENT_START,            /* The program calls start. */
    INP_EVENT_STANDBY,          /* The program calls start with the option `standby`. */
    INP_EVENT_STOP,             /* The program calls stop. */
    INP_EVENT_RUN_BEGIN,        /* A run block begins. */
    INP_EVENT_RUN_END,          /* A run block ends. */
    INP_EVENT_SNAPSHOT,         /* The program asks for the profile so far. */
    INP_EVENT_JOIN,             /* The environment names a tree to sample in. */
    INP_EVENT_JOIN_STANDBY,     /* The environment names a tree that stands by. */
    INP_EVENT_ATTACH,           /* `inprof attach` asks for samples. */
    INP_EVENT_DETACH,           /* `inprof attach` may have gone. */
    INP_EVENT_WITHDRAW,         /* Another copy of inprof in this process takes over. */
    INP_EVENT_PARK,             /* The host is about to make a call that minds other threads. */
    INP_EVENT_UNPARK,           /* That call has returned. */
    INP_EVENT_DAEMONIZE,        /* The process is about to fork, and then to _exit. */
    INP_EVENT_FORK,             /* This is a new child that goes on with the program. */
    INP_EVENT_FORK_TO_SUCCEED,  /* This is a new child that takes its parent's place. */
    INP_EVENT_FORK_TO_EXEC,     /* This is a new child that is about to exec. */
    INP_EVENT_EXEC,             /* The process is about to exec. */
    INP_EVENT_FAILED_EXEC,      /* The exec has failed. */
    INP_EVENT_USER_CHANGE,      /* Root is about to become another user. */
    INP_EVENT_FAILURE,          /* The runtime cannot be sampled any more. */
    INP_EVENT_SIGNAL_CHANGE,    /* The host sets its own action for the sampling signal. */
    INP_EVENT_INTERRUPT,        /* A signal such as that of Ctrl-C is ending the program. */
    INP_EVENT_MAIN_THREAD_EXIT, /* The main thread ends, and others may go on. */
    INP_EVENT_TEARDOWN,         /* The runtime, or the host's last thread, is about to go. */
    INP_EVENT_EXIT,             /* The process exits. */
    INP_EVENT_ABRUPT_EXIT,      /* The process calls _exit. */
    INP_EVENT_COUNT
} inp_control_event;

/* These are the things that the controller can do. */
typedef enum inp_action {
    INP_DO_NOTHING,        /* This ends a list of actions. */
    INP_DO_REFUSE,         /* The call fails, with a message that names the state. */
    INP_DO_START,          /* Create a tree, leave any inherited one, and sample. */
    INP_DO_RESTART,        /* Go on in the same tree if the output is the same, or else start. */
    INP_DO_JOIN,           /* Enter the tree that the event names, leave any other, and sample. */
    INP_DO_ATTACH,         /* Sample for `inprof attach`. */
    INP_DO_STAND_BY,       /* Listen for `inprof attach`. */
    INP_DO_END_STANDBY,    /* Stop listening. */
    INP_DO_OPEN_FIRST_RUN, /* Note a run block that keeps the new sampling on. */
    INP_DO_HOLD,           /* Keep the session and its recording for a run block, past a stop. */
    INP_DO_OPEN_RUN,       /* Note a run block that is a slice of the sampling under way. */
    INP_DO_CLOSE_RUN,      /* Take the run block off the list, so that its period is read. */
    INP_DO_READ,           /* Write what has been sampled, and have it read back. */
    INP_DO_STOP,           /* End the session and complete the output. An owner stops its tree. */
    INP_DO_EXIT,           /* End the session and complete the output. The tree goes on. */
    INP_DO_EXIT_ABRUPTLY,  /* Write the last samples, and leave the rest to a later process. */
    INP_DO_LEAVE,          /* Leave an inherited tree as an exit would. */
    INP_DO_DROP,           /* End the session, and do nothing about the output. */
    INP_DO_TEAR_DOWN,      /* End the sampling, and keep the session for the exit. */
    INP_DO_RELEASE_SIGNAL, /* Give the sampling signal its default action back. */
    INP_DO_PARK,           /* End inprof's threads for a moment. */
    INP_DO_UNPARK,         /* Start them again. */
    INP_DO_FLUSH,          /* Write what has been sampled. */
    INP_DO_INHERIT,        /* Sample this child in its parent's tree. */
    INP_DO_SUCCEED,        /* Sample this child in its parent's tree and in its parent's role. */
    INP_DO_FORGET,         /* Let go of the parent's session in this child. */
    INP_DO_KEEP_STANDBY,   /* Stand by in this child if the parent did, and follows children. */
    INP_DO_PREPARE_EXEC,   /* Write all samples, and leave no signal on its way. */
    INP_DO_RESUME,         /* Start the timer that was stopped for the exec. */
    INP_DO_HAND_OVER,      /* Give the process's files to the new user. */
    INP_DO_TELL_UPLOADER,  /* Have the uploader look for the change of user. */
    INP_DO_FAIL,           /* End the sampling, and log the event's reason. */
    INP_DO_LOSE_SIGNAL,    /* End the sampling, and log that the host took the signal. */
    INP_DO_NOTE_INTERRUPT, /* Have the recording say that a signal ended it. */
    INP_ACTION_COUNT
} inp_action;

/* No event takes more actions than this. */
enum { INP_MOST_ACTIONS = 3 };

/* The controller takes these actions in order, and gives up at the first that fails. */
typedef struct inp_decision {
    inp_action actions[INP_MOST_ACTIONS];
} inp_decision;

/* Returns what to do about `event`. */
inp_decision inp_decide(inp_rule_inputs inputs, inp_control_event event);

/* Returns whether `action` is among those of the decision. */
bool inp_decision_has(inp_decision decision, inp_action action);

/* This timeout never runs out. */
#define INP_FOREVER UINT64_MAX

/* These are the longest waits of an event, in nanoseconds. */
typedef struct inp_timeouts {
    uint64_t for_lock; /* If it does not get the lock in this time, the event is skipped. */
    uint64_t for_disk; /* It waits this long for the drain thread to write. */
} inp_timeouts;

/* Returns how long `event` may wait. Only the program's own calls may wait for ever. */
inp_timeouts inp_timeouts_of(inp_control_event event);

#endif
