#include "native/module.h"

#include <stdlib.h>
#include <string.h>

#include "os/capture/system.h"

enum { PAGE = INP_SMALLEST_PAGE };

static size_t page_count(const inp_module *module) {
    return (module->tables.end + PAGE - 1) / PAGE - module->tables.start / PAGE;
}

bool inp_module_is_still_loaded(const inp_module *module) {
    char now[sizeof module->signature];
    return module->signature_size == 0 ||
           (inp_read_own_memory(now, module->signature_address, module->signature_size) &&
            memcmp(now, module->signature, module->signature_size) == 0);
}

static const char *page_at(inp_module *module, uintptr_t address) {
    size_t index = address / PAGE - module->tables.start / PAGE;
    if (address < module->tables.start || index >= page_count(module)) return NULL;
    if (!module->pages) module->pages = (char **)calloc(page_count(module), sizeof(char *));
    if (!module->pages) return NULL;
    if (module->pages[index]) return module->pages[index];
    char *page = malloc(PAGE);
    if (page && inp_module_is_still_loaded(module) &&
        inp_read_own_memory(page, address - address % PAGE, PAGE) &&
        inp_module_is_still_loaded(module))
        return module->pages[index] = page;
    free(page);
    return NULL;
}

bool inp_module_read(inp_module *module, uintptr_t address, void *to, size_t size) {
    for (size_t done = 0; done < size;) {
        const char *page = page_at(module, address + done);
        if (!page) return false;
        size_t offset = (address + done) % PAGE;
        size_t part = size - done < PAGE - offset ? size - done : PAGE - offset;
        memcpy((char *)to + done, page + offset, part);
        done += part;
    }
    return true;
}

/* The index that every linker writes: pairs of a function and its FDE, as offsets from the index.
 */
static bool search_index(inp_module *module, uintptr_t pc, inp_code *code) {
    static const unsigned char usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    struct {
        unsigned char encodings[4];
        int32_t frames;
        uint32_t count;
    } head;
    uintptr_t index = module->frame_index;
    if (!index || !inp_module_read(module, index, &head, sizeof head) ||
        memcmp(head.encodings, usual_encodings, sizeof usual_encodings) != 0)
        return false;
    for (size_t low = 0, high = head.count; low < high;) {
        size_t middle = (low + high) / 2;
        int32_t pair[2];
        if (!inp_module_read(module, index + sizeof head + middle * sizeof pair, pair, sizeof pair))
            return false;
        if (index + (uintptr_t)(intptr_t)pair[0] > pc) {
            high = middle;
            continue;
        }
        low = middle + 1;
        code->start = index + (uintptr_t)(intptr_t)pair[0];
        code->frame_entry = index + (uintptr_t)(intptr_t)pair[1];
    }
    return code->frame_entry != 0;
}

inp_code inp_module_code_at(inp_module *module, uintptr_t pc) {
    enum { OFFSET_OF_LENGTH = 12 };
    inp_code code = {0};
    uint32_t length;
    if (search_index(module, pc, &code) &&
        inp_module_read(module, code.frame_entry + OFFSET_OF_LENGTH, &length, sizeof length))
        code.end = code.start + length;
    return code;
}

void inp_module_shrink(inp_module *module) {
    for (size_t i = 0; module->pages && i < page_count(module); i++)
        free(module->pages[i]);
    free((void *)module->pages);
    module->pages = NULL;
    inp_buffer_free(&module->image);
    inp_buffer_free(&module->functions);
}
