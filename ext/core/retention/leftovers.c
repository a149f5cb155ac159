#include "retention/leftovers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "files/file.h"
#include "os/capture/system.h"
#include "output/disk_usage.h"
#include "output/parts.h"
#include "retention/disk_budget.h"
#include "retention/salvage.h"

enum { MOST_KEPT = 32 }; /* temporary directories of ended trees */

/* A directory is made a moment before its tree is in use. */
#define LONGEST_START (60 * INP_SECOND)

typedef struct cleaning {
    const inp_output *output;
    inp_disk_usage usage;
    uint64_t deadline;
    bool has_changed_any;
    inp_leftovers result;
} cleaning;

static bool is_out_of_time(cleaning *self) {
    self->result.is_unfinished |= self->has_changed_any && inp_monotonic_time() > self->deadline;
    return self->result.is_unfinished;
}

static bool is_of_same_output(const cleaning *self, const inp_directory_usage *measured) {
    if (self->output->kind == INP_OUTPUT_NONE) return measured->is_temporary;
    inprof_text own = inp_output_directory_name(self->output);
    const char *infix = memmem(own.data, own.size, INP_PARTS_INFIX, strlen(INP_PARTS_INFIX));
    return infix && strncmp(measured->name, own.data,
                            (size_t)(infix - own.data) + strlen(INP_PARTS_INFIX)) == 0;
}

static inp_inventory begin_inventory(const char *directory) {
    return (inp_inventory){open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                           .takes_all = true};
}

static void end_inventory(inp_inventory *inventory) {
    inp_inventory_free(inventory);
    if (inventory->top >= 0) close(inventory->top);
}

/* The directory keeps its time, by which a reader chooses between it and the output itself. */
static void salvage_in(cleaning *self, const char *directory) {
    inp_inventory inventory = begin_inventory(directory);
    inventory.deadline = self->deadline;
    struct stat before;
    if (inventory.top >= 0 && fstat(inventory.top, &before) == 0 &&
        inp_inventory_scan(&inventory) && inp_salvage(&inventory)) {
        futimens(inventory.top, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, before.st_mtim});
        self->has_changed_any = true;
        self->result.is_unfinished |= inventory.is_unfinished;
    }
    end_inventory(&inventory);
}

static void salvage_all(cleaning *self) {
    for (size_t i = 0; i < INP_COUNT(self->usage.list, inp_directory_usage); i++) {
        const inp_directory_usage *each = INP_ITEMS(self->usage.list, inp_directory_usage) + i;
        if (each->is_own || !each->live || !is_of_same_output(self, each) || is_out_of_time(self))
            continue;
        inp_path path = inp_directory_usage_path(&self->usage, each);
        if (!inp_parts_are_in_use(path.text)) salvage_in(self, path.text);
    }
}

/* A tree that has been stopped is not in use, but its first process may still be reading. */
static bool has_living_process(const char *directory) {
    inp_inventory inventory = begin_inventory(directory);
    bool has = inventory.top < 0 || !inp_inventory_scan(&inventory);
    for (size_t i = 0; i < INP_COUNT(inventory.processes, inp_inventory_process); i++)
        has |= INP_ITEMS(inventory.processes, inp_inventory_process)[i].life == INP_LIFE_GOES_ON;
    end_inventory(&inventory);
    return has;
}

static bool remove_if_abandoned(const inp_path *path) {
    if (has_living_process(path->text)) return false;
    inp_output other = {.kind = INP_OUTPUT_NONE};
    memcpy(other.directory, path->text, sizeof other.directory);
    int parts_lock = inp_parts_lock_shared(&other);
    bool is_ours = inp_parts_upgrade_lock(&other, parts_lock);
    if (is_ours) inp_directory_remove(path->text);
    inp_parts_unlock(parts_lock);
    return is_ours && access(path->text, F_OK) != 0;
}

static int compare_newest_first(const void *left, const void *right) {
    const inp_directory_usage *a = left, *b = right;
    return (a->newest < b->newest) - (a->newest > b->newest);
}

static bool may_be_in_use(const inp_directory_usage *measured, const inp_path *path) {
    bool is_new = measured->recorded == measured->padding &&
                  measured->newest + (int64_t)LONGEST_START > inp_wall_time() * 1000;
    return measured->is_own || is_new || inp_parts_are_in_use(path->text);
}

/* Ended trees give way before the living have to, who share seven eighths of what is allowed. */
static void share_out(cleaning *self) {
    inp_disk_usage *usage = &self->usage;
    inp_directory_usage *list = INP_ITEMS(usage->list, inp_directory_usage);
    size_t count = INP_COUNT(usage->list, inp_directory_usage), ended = 0;
    inp_buffer others = {0};
    uint64_t padding = 0;
    for (size_t i = 0; i < count; i++) {
        inp_path path = inp_directory_usage_path(usage, &list[i]);
        if (list[i].is_temporary && !may_be_in_use(&list[i], &path))
            list[ended++] = list[i];
        else if (list[i].is_own)
            padding = list[i].padding;
        else
            inp_buffer_append(&others, &list[i].recorded, sizeof list[i].recorded);
    }
    if (ended) qsort(list, ended, sizeof *list, compare_newest_first);
    for (; ended > 0 && !is_out_of_time(self); ended--) {
        if (ended <= MOST_KEPT && inp_disk_usage_total(usage) <= usage->allowed / 4 * 3) break;
        const inp_directory_usage *oldest = &list[ended - 1];
        inp_path path = inp_directory_usage_path(usage, oldest);
        if (remove_if_abandoned(&path)) {
            usage->live -= oldest->live;
            usage->recorded -= oldest->recorded;
            self->has_changed_any = true;
        } else {
            inp_buffer_append(&others, &oldest->recorded, sizeof oldest->recorded);
        }
    }
    uint64_t pool = usage->allowed / 8 * 7, taken = usage->live + usage->unsent;
    uint64_t share = inp_fair_share(pool > taken ? pool - taken : 0, &others);
    self->result.allowance = share > padding ? share - padding : 0;
    self->result.is_tight = inp_disk_usage_total(usage) > usage->allowed / 4;
    inp_buffer_free(&others);
}

inp_leftovers inp_leftovers_clean(const inp_output *output, uint64_t deadline) {
    cleaning self = {output, inp_disk_usage_measure(output), .deadline = deadline};
    salvage_all(&self);
    if (output->kind == INP_OUTPUT_NONE) {
        if (self.has_changed_any) {
            inp_buffer_free(&self.usage.list);
            self.usage = inp_disk_usage_measure(output);
        }
        share_out(&self);
    }
    inp_buffer_free(&self.usage.list);
    return self.result;
}
