#include "tree/child_config.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "tree/child_config_fields.h"

/* Every child config begins with these, which are of a fixed length. */
#define PARENT_FIELDS "&host=%016" PRIx64 INP_PARENT_PID_FIELD "&owns=%d"

/* A variable over 128 KiB would make every exec fail. Tags past this are left behind. */
enum { LONGEST_WITH_TAGS = 32 << 10 };

static const char tag_prefix[] = "tag.";

static void put_encoded(inp_buffer *out, inprof_text text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        bool is_plain = byte > ' ' && byte < 127 && !strchr("%&=\"'\\", byte);
        inp_buffer_printf(out, is_plain ? "%c" : "%%%02x", byte);
    }
}

static void put_pair(const char *key, const char *value, void *out) {
    inp_buffer_printf(out, "&%s=", key);
    put_encoded(out, inp_text_of(value));
}

void inp_child_config_write(const inp_tree *tree, inp_parent parent, inp_buffer *out) {
    inp_buffer_printf(out, INP_TREE_FIELD PARENT_FIELDS "&namespace=%" PRIx64 "&kind=%x", tree->id,
                      parent.id, (unsigned)parent.pid, parent.owns_output, tree->pid_namespace,
                      (unsigned)tree->output.kind);
    inp_buffer_printf(out, "&founder=%x", (unsigned)tree->root_pid);
    if (tree->origin == INP_ATTACHED) put_pair("guest", "1", out);
    if (tree->pushes) put_pair("pushes", "1", out);
    put_pair("directory", tree->output.directory, out);
    put_pair("file", tree->output.file, out);
    if (*tree->output.saving.text) put_pair("saving", tree->output.saving.text, out);
    inp_options_list(&tree->options, put_pair, out);
    inprof_tag tags[INPROF_MAX_TAGS];
    size_t count = inprof_tags_list(tree->options.tags, tags);
    for (size_t i = 0; i < count && out->size < LONGEST_WITH_TAGS; i++) {
        inp_buffer_printf(out, "&%s", tag_prefix);
        put_encoded(out, tags[i].key);
        inp_buffer_printf(out, "=");
        put_encoded(out, tags[i].value);
    }
}

/* In place. A NUL follows the result. */
static inprof_text decode(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++, to++) {
        *to = *from;
        if (*from != '%' || !from[1] || !from[2]) continue;
        *to = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
        from += 2;
    }
    *to = '\0';
    return (inprof_text){text, (size_t)(to - text)};
}

static bool read_path(inprof_text value, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s", value.data) < INP_LONGEST_DIRECTORY;
}

static bool read_pair(inprof_text key, inprof_text value, inp_tree *tree, inp_parent *parent) {
    uint64_t number = strtoull(value.data, NULL, 16);
    if (inp_text_is(key, "family")) tree->id = number;
    if (inp_text_is(key, "namespace")) tree->pid_namespace = number;
    if (inp_text_is(key, "founder")) tree->root_pid = (pid_t)number;
    if (inp_text_is(key, "host")) parent->id = number;
    if (inp_text_is(key, "pid")) parent->pid = (pid_t)number;
    if (inp_text_is(key, "owns")) parent->owns_output = number != 0;
    if (inp_text_is(key, "guest") && number) tree->origin = INP_ATTACHED;
    if (inp_text_is(key, "pushes")) tree->pushes = number != 0;
    if (inp_text_is(key, "directory")) return read_path(value, tree->output.directory);
    if (inp_text_is(key, "file")) return read_path(value, tree->output.file);
    if (inp_text_is(key, "saving"))
        return (size_t)snprintf(tree->output.saving.text, sizeof tree->output.saving.text, "%s",
                                value.data) < sizeof tree->output.saving.text;
    if (!inp_text_is(key, "kind")) return inp_options_take(&tree->options, key.data, value.data);
    if (number > INP_OUTPUT_DIRECTORY) return false;
    tree->output.kind = (inp_output_kind)number;
    return true;
}

bool inp_child_config_read(const char *text, inp_tree *tree, inp_parent *parent) {
    const size_t skipped = sizeof tag_prefix - 1;
    *tree = (inp_tree){.options = inp_default_options, .origin = INP_EXECED};
    *parent = (inp_parent){0};
    inprof_tag tags[INPROF_MAX_TAGS];
    size_t count = 0;
    char *copy = strdup(text), *rest = copy;
    bool good = copy != NULL;
    for (char *pair; good && (pair = strsep(&rest, "&"));) {
        inprof_text key = decode(strsep(&pair, "="));
        if (!pair) continue;
        inprof_text value = decode(pair);
        if (strncmp(key.data, tag_prefix, skipped) != 0)
            good = read_pair(key, value, tree, parent);
        else if (count < INPROF_MAX_TAGS)
            tags[count++] = (inprof_tag){{key.data + skipped, key.size - skipped}, value};
    }
    if (good && count) tree->options.tags = inprof_tags_new(tags, count, NULL);
    free(copy);
    if (parent->owns_output) tree->root_pid = parent->pid;
    tree->stop_source.file = tree->origin == INP_ATTACHED ? INP_ATTACH_LOCK
                             : tree->options.standby      ? INP_NO_STOP_FILE
                                                          : INP_TREE_FILE;
    return good && tree->id && parent->id && tree->output.directory[0] == '/';
}

void inp_child_config_set_parent(uint64_t tree, inp_parent parent) {
    char head[96], *text = getenv(INP_CHILD_CONFIG_VARIABLE);
    size_t known = (size_t)snprintf(head, sizeof head, INP_TREE_FIELD, tree);
    size_t size = known + (size_t)snprintf(head + known, sizeof head - known, PARENT_FIELDS,
                                           parent.id, (unsigned)parent.pid, parent.owns_output);
    if (text && strncmp(text, head, known) == 0 && strlen(text) > size) memcpy(text, head, size);
}
