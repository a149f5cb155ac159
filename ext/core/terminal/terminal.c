#include "terminal/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

enum { USUAL_WIDTH = 80 };

inp_terminal inp_terminal_at(int fd) {
    if (!isatty(fd)) return (inp_terminal){0};
    const char *columns = getenv("COLUMNS"), *kind = getenv("TERM"), *no_color = getenv("NO_COLOR");
    struct winsize size = {0};
    uint32_t width = 0;
    if (!columns || !inp_parse_count(columns, &width) || width == 0)
        width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    bool has_controls = kind && *kind && strcmp(kind, "dumb") != 0;
    return (inp_terminal){width, has_controls, has_controls && !(no_color && *no_color)};
}

bool inp_locale_is_utf8(void) {
    const char *const names[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value && *value) return strcasestr(value, "UTF-8") || strcasestr(value, "UTF8");
    }
    return false;
}
