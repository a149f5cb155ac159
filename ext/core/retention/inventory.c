#include "retention/inventory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "live/reader.h"
#include "os/capture/system.h"
#include "os/pid_space.h"
#include "output/parts.h"
#include "recording/marks.h"
#include "recording/segment_summary.h"

/* This many processes are looked into however long the listing takes. */
enum { LEAST_LEARNED = 128 };

typedef struct listing {
    inp_inventory *inventory;
    inp_table earlier_ids;
    inp_buffer earlier;
    size_t learned;
} listing;

bool inp_inventory_is_out_of_time(inp_inventory *inventory) {
    bool is_late = inventory->deadline && inp_monotonic_time() > inventory->deadline;
    inventory->is_unfinished |= is_late;
    return is_late;
}

static uint32_t number_process(listing *self, uint64_t id) {
    inp_inventory *inventory = self->inventory;
    bool added = false;
    uint32_t index = inp_table_intern(&inventory->ids, &id, sizeof id, &added);
    if (added) {
        inp_inventory_process process = {0};
        uint32_t before = inp_table_find(&self->earlier_ids, &id, sizeof id);
        if (before < INP_COUNT(self->earlier, inp_inventory_process)) {
            const inp_inventory_process *known =
                INP_ITEMS(self->earlier, inp_inventory_process) + before;
            process.provenance = known->provenance;
            if (known->life == INP_LIFE_IS_OVER) process.life = known->life;
        }
        inp_buffer_append(&inventory->processes, &process, sizeof process);
    }
    inventory->processes.failed |= index == INP_NO_INDEX;
    return inventory->processes.failed ? INP_NO_INDEX : index;
}

/* A file that says nothing uses up no time, so that each inventory gets further than the last. */
static void learn(listing *self, int directory_fd, const inp_own_file *file,
                  inp_provenance *known) {
    bool is_segment = file->name.kind == INP_FILE_SEGMENT;
    if (known->id || (is_segment && self->learned >= LEAST_LEARNED &&
                      inp_inventory_is_out_of_time(self->inventory)))
        return;
    struct stat status;
    int fd = inp_own_file_open(directory_fd, file->text, O_RDONLY, &status);
    if (fd < 0) return;
    inp_provenance found;
    if (is_segment ? inp_segment_read_provenance(fd, &found, NULL)
                   : inp_provenance_of_live_file(fd, &found)) {
        /* A file that has been given another process's name is nobody's. */
        *known = found.id == file->name.id ? found : (inp_provenance){.id = UINT64_MAX};
        self->learned++;
    }
    close(fd);
}

static bool is_member(const inp_inventory *inventory, const inp_provenance *known) {
    return known->tree && (inventory->takes_all || known->tree == inventory->tree);
}

static void note_file(void *context, int directory_fd, const inp_own_file *own) {
    listing *self = context;
    inp_inventory *inventory = self->inventory;
    inp_file_kind kind = own->name.kind;
    bool is_live = kind == INP_FILE_LIVE || kind == INP_FILE_UNFINISHED_LIVE;
    if (inventory->only_live_files && !is_live) return;
    if (kind == INP_FILE_SEGMENT && !inventory->takes_all &&
        inp_id_within(inventory->tree, own->name.id) != own->name.id)
        return;
    inp_inventory_file file = {*own, .process = INP_NO_INDEX};
    if (inp_file_is_of_tree(kind)) {
        if (own->name.id != inp_inventory_archive_id(inventory)) return;
    } else {
        if ((file.process = number_process(self, own->name.id)) == INP_NO_INDEX) return;
        inp_inventory_process *process = inp_inventory_process_of(inventory, &file);
        learn(self, directory_fd, own, &process->provenance);
        process->is_member = is_member(inventory, &process->provenance);
        process->has_live_file |= is_live;
        if (!is_live && process->provenance.id && !process->is_member) return;
    }
    if (fstatat(directory_fd, own->text, &file.status, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (kind == INP_FILE_SEGMENT) {
        inp_inventory_process *process = inp_inventory_process_of(inventory, &file);
        process->size += (uint64_t)file.status.st_size;
        if (own->name.number > process->newest) process->newest = own->name.number;
    }
    /* Anyone who may write to the directory can make a file of such a name. */
    if (!inp_file_is_of_tree(kind) || file.status.st_uid == own->name.owner)
        inp_buffer_append(&inventory->files, &file, sizeof file);
}

/* A live file is locked for as long as it is mapped. One that its process has replaced is not, but
 * it has lost its name by then. */
static inp_life life_by_lock(int fd) {
    struct stat status;
    inp_life life = INP_LIFE_UNKNOWN;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        if (fstat(fd, &status) == 0 && status.st_nlink > 0 && status.st_size > 0)
            life = INP_LIFE_IS_OVER;
        flock(fd, LOCK_UN); /* a child that was forked meanwhile has the descriptor too */
    } else if (errno == EWOULDBLOCK) {
        life = INP_LIFE_GOES_ON;
    }
    return life;
}

/* It asks a live file, or the newest segment of a process that has none. */
static void judge_by_file(const inp_inventory *inventory, const inp_inventory_file *file) {
    int directory_fd = inp_own_file_open_directory(inventory->top, &file->own);
    if (directory_fd < 0) return;
    struct stat status;
    int fd = inp_own_file_open(directory_fd, file->own.text, O_RDONLY, &status);
    close(directory_fd);
    if (fd < 0) return;
    inp_life life = INP_LIFE_UNKNOWN;
    if (file->own.name.kind == INP_FILE_LIVE)
        life = life_by_lock(fd);
    else if (inp_segment_has_end_mark(fd, (uint64_t)status.st_size))
        life = INP_LIFE_IS_OVER;
    if (life != INP_LIFE_UNKNOWN) inp_inventory_process_of(inventory, file)->life = life;
    close(fd);
}

static inp_life life_by_pid(const inp_inventory *inventory, inp_pid_space space,
                            const inp_provenance *known) {
    if (known->pid_space != space.key || (!space.key && known->tree != inventory->tree))
        return INP_LIFE_UNKNOWN;
    bool is_replaced = known->pid == inventory->replaced && known->id != inventory->spared &&
                       known->tree == inventory->tree;
    return is_replaced || inp_pid_space_has_lost(space, (pid_t)known->pid, known->birth)
               ? INP_LIFE_IS_OVER
               : INP_LIFE_GOES_ON;
}

/* Files that name no tree are those of a release which took no locks, and are never judged. */
static void judge(inp_inventory *inventory) {
    inp_pid_space space = inp_pid_space_of_self();
    for (size_t i = 0; i < INP_COUNT(inventory->processes, inp_inventory_process); i++) {
        inp_inventory_process *each = INP_ITEMS(inventory->processes, inp_inventory_process) + i;
        if (each->life == INP_LIFE_UNKNOWN && each->provenance.tree &&
            (each->is_member || each->has_live_file))
            each->life = life_by_pid(inventory, space, &each->provenance);
    }
    INP_EACH_INVENTORY_FILE(inventory, file) {
        const inp_inventory_process *process = inp_inventory_process_of(inventory, file);
        const inp_file_name *name = &file->own.name;
        if (!process || !process->provenance.tree || process->life == INP_LIFE_GOES_ON) continue;
        if (name->kind == INP_FILE_LIVE ||
            (process->life == INP_LIFE_UNKNOWN && !process->has_live_file &&
             name->number == process->newest))
            judge_by_file(inventory, file);
    }
}

bool inp_inventory_scan(inp_inventory *inventory) {
    listing self = {inventory, inventory->ids, .earlier = inventory->processes};
    inventory->ids = (inp_table){.key_size = sizeof(uint64_t)};
    inventory->processes = (inp_buffer){0};
    inp_buffer_clear(&inventory->files);
    uint64_t start = inp_monotonic_time();
    bool good = inp_own_files_list(inventory->top, note_file, &self) &&
                !inventory->processes.failed && !inventory->files.failed;
    inp_table_free(&self.earlier_ids);
    inp_buffer_free(&self.earlier);
    if (good) judge(inventory);
    /* The work that follows gets its time too, or a large directory would leave it none. */
    if (inventory->deadline) inventory->deadline += inp_monotonic_time() - start;
    return good;
}

bool inp_inventory_is_of_ended(const inp_inventory *inventory, const inp_inventory_file *file) {
    const inp_inventory_process *process = inp_inventory_process_of(inventory, file);
    inp_file_kind kind = file->own.name.kind;
    return S_ISREG(file->status.st_mode) &&
           (kind == INP_FILE_ARCHIVE ||
            (kind == INP_FILE_SEGMENT && process->is_member && process->life == INP_LIFE_IS_OVER));
}

int inp_inventory_compare_ages(const void *left, const void *right) {
    const inp_inventory_file *a = left, *b = right;
    int64_t a_time = inp_change_time(&a->status), b_time = inp_change_time(&b->status);
    if (a_time != b_time) return a_time < b_time ? -1 : 1;
    return (a->own.name.number > b->own.name.number) - (a->own.name.number < b->own.name.number);
}

bool inp_inventory_remove(int directory_fd, inp_inventory_file *file) {
    if (unlinkat(directory_fd, file->own.text, 0) != 0 && errno != ENOENT) return false;
    file->status = (struct stat){0};
    return true;
}

void inp_inventory_free(inp_inventory *inventory) {
    inp_table_free(&inventory->ids);
    inp_buffer_free(&inventory->processes);
    inp_buffer_free(&inventory->files);
}
