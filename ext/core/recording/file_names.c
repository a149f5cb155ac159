#include "recording/file_names.h"

#include <stdlib.h>
#include <string.h>

enum { ID_DIGITS = 16, MOST_PID_DIGITS = 9, MOST_SEGMENT_DIGITS = 9, MOST_NUMBER_DIGITS = 18 };
enum { MOST_USER_DIGITS = 10 };

/* Each of these moves past what it expects, or returns false. */
static bool take_word(const char **at, const char *word) {
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

static bool take_number(const char **at, size_t most_digits, uint64_t *number) {
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > most_digits) return false;
    *number = strtoull(*at, NULL, 10);
    *at += digits;
    return true;
}

static bool take_id(const char **at, uint64_t *id) {
    if (strspn(*at, "0123456789abcdef") != ID_DIGITS) return false;
    *id = strtoull(*at, NULL, 16);
    *at += ID_DIGITS;
    return true;
}

static inp_file_kind parse_for_process(const char *text, inp_file_name *name) {
    const char *at = text;
    uint64_t pid;
    if (!take_number(&at, MOST_PID_DIGITS, &pid) || !take_word(&at, "-") ||
        !take_id(&at, &name->id))
        return INP_FILE_OTHER;
    name->pid = (pid_t)pid;
    name->stem_size = (int)(at - text);
    if (strcmp(at, INP_LIVE_SUFFIX) == 0) return INP_FILE_LIVE;
    if (strcmp(at, INP_LIVE_SUFFIX INP_UNFINISHED_SUFFIX) == 0) return INP_FILE_UNFINISHED_LIVE;
    bool fits = take_word(&at, ".") && take_number(&at, MOST_SEGMENT_DIGITS, &name->number) &&
                (!take_word(&at, "-") || take_number(&at, MOST_NUMBER_DIGITS, &name->size)) &&
                strcmp(at, INP_RECORDING_SUFFIX) == 0;
    return fits ? INP_FILE_SEGMENT : INP_FILE_OTHER;
}

static inp_file_kind parse_for_tree(const char *at, inp_file_kind kind, inp_file_name *name) {
    uint64_t owner = 0;
    bool fits = take_id(&at, &name->id) && take_word(&at, "-") &&
                take_number(&at, MOST_USER_DIGITS, &owner) &&
                (kind == INP_FILE_EXPIRED ||
                 (take_word(&at, ".") && take_number(&at, MOST_NUMBER_DIGITS, &name->number))) &&
                strcmp(at, INP_RECORDING_SUFFIX) == 0;
    name->owner = (uid_t)owner;
    return fits ? kind : INP_FILE_OTHER;
}

inp_file_name inp_file_name_parse(const char *path) {
    const char *slash = strrchr(path, '/'), *at = slash ? slash + 1 : path;
    inp_file_name name = {0};
    name.kind = take_word(&at, "ended-")     ? parse_for_tree(at, INP_FILE_ARCHIVE, &name)
                : take_word(&at, "expired-") ? parse_for_tree(at, INP_FILE_EXPIRED, &name)
                                             : parse_for_process(at, &name);
    return name;
}
