#include "excerpts/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path_text.h"
#include "base/text.h"
#include "profile/revisions.h"
#include "profile/users.h"
#include "source/encoding.h"
#include "source/hash.h"

/* A page may go back to the profile's author, who is not to learn which other files exist. */
static const char not_source[] = "is missing, or is withheld since it is not source code";

static const char differs[] = "has changed, or is another revision: it differs from the one that "
                              "ran, so its lines are withheld";

static bool is_script(const inprof_profile *profile, inprof_text file) {
    for (uint32_t command = 0; command < profile->commands.count; command++) {
        size_t count;
        const uint32_t *words = inp_command_at(profile, command, &count);
        for (size_t i = 0; i < count; i++)
            if (inp_text_equal(inp_base_name(inp_string_at(profile, words[i])),
                               inp_base_name(file)))
                return true;
    }
    return false;
}

/* Returns whether a file whose name is that of no language is worth a look inside. */
static bool may_be_script(const inprof_profile *profile, const char *path) {
    struct stat status;
    inprof_text name = inp_base_name(inp_text_of(path));
    if (lstat(path, &status) != 0 || inp_text_starts_with(name, ".")) return false;
    return (status.st_mode & S_IXUSR) || is_script(profile, name) ||
           ((status.st_mode & S_IROTH) && !inp_has_part(name, "."));
}

static const char *problem_of_errno(inp_users users) {
    if (errno == EINVAL) return "is not a regular file";
    if (errno != EACCES) return "is missing";
    return users.count ? "is withheld: the user whose profile this is could not read it"
                       : "cannot be read";
}

static bool read_whole(int fd, size_t size, inp_buffer *content) {
    ssize_t got = 0;
    size_t done = 0;
    if (size && !inp_buffer_extend(content, size)) return false;
    while (done < size && (got = read(fd, content->data + done, size - done)) > 0)
        done += (size_t)got;
    content->size = done;
    return got >= 0;
}

/* The file that ran may have been private where this one is not, or the other way round. */
static bool has_hash(inprof_text content, inp_revision hash) {
    return inp_source_hash(content, false) == hash || inp_source_hash(content, true) == hash;
}

/* Reads the file's lines. Returns the listing's `problem`, or NULL. */
static const char *read_content(const inprof_profile *profile, const char *resolved,
                                inp_revision ran, inp_listing *listing) {
    struct stat status;
    int fd = inp_access_open_resolved(inp_users_of(profile), resolved, &status);
    if (fd < 0) return problem_of_errno(inp_users_of(profile));
    int64_t modified = status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000;
    listing->is_newer = profile->began && modified > profile->began;
    listing->is_private = !(status.st_mode & S_IROTH);
    inp_buffer content = {0};
    const char *problem = NULL;
    if (status.st_size > INP_MOST_SOURCE_BYTES)
        problem = "is larger than 16 MiB";
    else if (!read_whole(fd, (size_t)status.st_size, &content))
        problem = "cannot be read";
    else if (content.size && memchr(content.data, '\0', content.size))
        problem = "is not text";
    else if (ran >= 0 && !has_hash(inp_buffer_text(&content), ran))
        problem = differs;
    else
        inp_lines_decode(&listing->text, inp_buffer_text(&content));
    close(fd);
    inp_buffer_free(&content);
    return problem;
}

/* Returns the listing's `problem`, or NULL. A link can have any name, so it is the name of the file
 * behind it that counts. */
static const char *read_resolved(const inprof_profile *profile, const char *resolved,
                                 inp_revision ran, inp_listing *listing) {
    listing->syntax = inp_syntax_of_name(inp_text_of(resolved));
    if (listing->syntax) return read_content(profile, resolved, ran, listing);
    if (!may_be_script(profile, resolved)) return not_source;
    /* Whether a file has a certain hash is told only once it has turned out to be code. */
    if (!read_content(profile, resolved, INP_REVISION_UNKNOWN, listing))
        listing->syntax = inp_syntax_of_script(&listing->text);
    if (listing->syntax && ran >= 0) {
        inp_lines_free(&listing->text);
        return read_content(profile, resolved, ran, listing);
    }
    return listing->syntax ? NULL : not_source;
}

static const char *read_path(const inprof_profile *profile, const char *path, inp_revision ran,
                             inp_listing *listing) {
    char *resolved = inp_access_resolve(inp_users_of(profile), path);
    if (!resolved)
        return inp_syntax_of_name(inp_text_of(path)) ? problem_of_errno(inp_users_of(profile))
                                                     : not_source;
    const char *problem = read_resolved(profile, resolved, ran, listing);
    free(resolved);
    return problem;
}

/* Returns the listing's `problem`, or NULL. */
static const char *read_file(const inprof_profile *profile, uint32_t file, const char *path,
                             inp_listing *listing) {
    if (inp_text_is(inp_string_at(profile, file), INP_FILE_OF_LINELESS_KERNEL))
        return "is not known: Numba compiled this before native frames were on. Start inprof "
               "before the first call, or use `inprof run --native`";
    if (*path == '<') return "does not exist: the interpreter had this code in memory";
    inp_revisions ran = inp_revisions_of(profile, file);
    if (ran.revision == INP_REVISION_REPLACED)
        return "has changed while the program ran, so it may differ from what was loaded. Its "
               "lines are withheld";
    if (ran.revision == INP_REVISION_SEVERAL)
        return "differs from some of what ran: these samples are of several revisions. Its lines "
               "are withheld, unless a filter keeps only processes that ran this one";
    const char *problem = read_path(profile, path, ran.revision, listing);
    listing->is_recognised = !problem && ran.revision >= 0 && !ran.is_partial;
    listing->is_newer &= !listing->is_recognised;
    return problem;
}

static bool read_given(const inprof_profile *profile, uint32_t file, inp_listing *listing) {
    const inp_pair *given = INP_ITEMS(profile->sources, inp_pair);
    size_t at = INP_COUNT(profile->sources, inp_pair);
    while (at > 0 && given[at - 1].key != file)
        at--;
    if (at == 0) return false;
    inp_lines_split(&listing->text, inp_string_at(profile, given[at - 1].value));
    listing->syntax = inp_syntax_of_name(inp_string_at(profile, file));
    if (!listing->syntax) listing->syntax = INP_SYNTAX_PYTHON; /* as a notebook's cell is */
    return listing->is_given = true;
}

bool inp_listing_read(const inprof_profile *profile, uint32_t file, inp_listing *listing) {
    *listing = (inp_listing){0};
    inp_buffer path = {0};
    if (!read_given(profile, file, listing) &&
        inp_path_unescape(&path, inp_string_at(profile, file)))
        listing->problem = read_file(profile, file, path.data, listing);
    bool good = !path.failed && !inp_lines_failed(&listing->text);
    inp_buffer_free(&path);
    return good && (listing->problem ||
                    inp_outline_make(&listing->outline, &listing->text, listing->syntax));
}

void inp_listing_free(inp_listing *listing) {
    inp_lines_free(&listing->text);
    inp_outline_free(&listing->outline);
}

bool inprof_profile_give_source(inprof_profile *profile, inprof_text file, inprof_text text,
                                inprof_error *error) {
    inp_buffer name = {0};
    if (!inp_path_escape(&name, file)) {
        inp_buffer_free(&name);
        return inp_fail_memory(error);
    }
    inp_pair source = {.key = inp_table_find(&profile->strings, name.data, name.size)};
    inp_buffer_free(&name);
    if (source.key == INP_NO_INDEX) return true;
    source.value = inp_profile_string(profile, text);
    bool good = !profile->failed && inp_buffer_append(&profile->sources, &source, sizeof source);
    profile->failed = profile->sources.failed = false;
    return good || inp_fail_memory(error);
}
