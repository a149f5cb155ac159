#include "session/user_change.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/file.h"
#include "output/attach_lock.h"
#include "output/ownership.h"
#include "recording/file_names.h"
#include "uploader/client.h"

/* It follows no link that the user may have put in the directory's place. */
static bool make_private(const char *path) {
    DIR *directory = inp_directory_open(AT_FDCWD, path);
    int fd = directory ? dirfd(directory) : -1;
    bool is_made = fd >= 0 && fchmod(fd, 0700) == 0;
    if (directory) closedir(directory);
    return is_made;
}

void inp_session_hand_over(inp_session *session, uid_t user) {
    inp_segments *segments = &session->recording.segments;
    inp_path room;
    inp_output output = session->tree.output;
    bool is_attached = session->tree.origin == INP_ATTACHED;
    if (is_attached) memcpy(output.directory, inp_attach_directory_of(&output).text, PATH_MAX);
    const char *place = inp_output_open_to_user(&output, user, &room) ? room.text : NULL;
    if (place && is_attached && make_private(place))
        memcpy(session->tree.output.directory, place, PATH_MAX);
    if (session->owns_output && inp_tree_has_file(&session->tree))
        inp_give_file_to_user(inp_tree_file_path(&session->tree).text, user, place);
    if (session->owns_output && session->tree.pushes)
        inp_give_file_to_user(inp_uploader_client_fifo(&session->tree).text, user, NULL);
    inp_buffer path = {0};
    for (uint32_t number = segments->oldest; number <= segments->newest; number++) {
        if (inp_buffer_printf(&path, INP_SEGMENT_NAME, segments->stem, number))
            inp_give_file_to_user(path.data, user, place);
        inp_buffer_clear(&path);
    }
    if (inp_buffer_printf(&path, "%s" INP_LIVE_SUFFIX, segments->stem))
        inp_give_file_to_user(path.data, user, place);
    inp_buffer_clear(&path);
    if (place && inp_buffer_printf(&path, "%s%s", place, strrchr(segments->stem, '/')))
        snprintf(segments->stem, sizeof segments->stem, "%s", path.data);
    inp_buffer_free(&path);
}
