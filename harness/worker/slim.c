#include "worker/slim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "source/tokens.h"
#include "worker/worker.h"

enum {
    MAX_HEADER_BYTES = 8 << 20,
};

/* Every word in the sources; NULL while builds are left alone. */
static GHashTable *words;

bool operation_slim(Worker *worker G_GNUC_UNUSED, const Message *request,
                    Message *reply G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) tokens =
        tokens_scan(g_bytes_get_data(request->blob, NULL), g_bytes_get_size(request->blob));
    words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < tokens->len; i++) {
        const Token *token = &g_array_index(tokens, Token, i);
        if (token->kind == TOKEN_WORD)
            g_hash_table_add(words, g_strndup(token->text, token->length));
    }
    return true;
}

static bool is_named(const char *name, size_t length)
{
    char word[64];
    if (length >= sizeof word)
        return true;
    *(char *)mempcpy(word, name, length) = '\0';
    return g_hash_table_contains(words, word);
}

/* Only whole declarations on one line, such as "float __ovld __cnfn sin(float);", can go. */
static bool is_needed_line(const char *line, const char *end)
{
    const char *open = memchr(line, '(', end - line), *name = open;
    if (!open || !g_ascii_isalpha(*line) || memcmp(end - 2, ");", 2) != 0 ||
        !memmem(line, open - line, "__ovld", strlen("__ovld")))
        return true;
    while (name > line && (g_ascii_isalnum(name[-1]) || name[-1] == '_'))
        name--;
    return name == open || *name == '_' || is_named(name, open - name);
}

static bool slim_header(const char *header, const char *copy)
{
    g_autoptr(GBytes) bytes = file_read(header, MAX_HEADER_BYTES, NULL);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (const char *line = bytes ? g_bytes_get_data(bytes, NULL) : ""; *line;) {
        const char *end = strchrnul(line, '\n');
        if (is_needed_line(line, end))
            g_string_append_c(g_string_append_len(kept, line, end - line), '\n');
        line = end + (*end == '\n');
    }
    return bytes && file_write(copy, kept->str, kept->len, NULL);
}

/* Built-ins are "_Z3sinf" or "_Z7_cl_sinf". POCL's own passes call those with "pocl" in the name,
 * and the work-item functions. */
static gboolean is_needed_symbol(const char *symbol)
{
    if (!g_str_has_prefix(symbol, "_Z"))
        return strstr(symbol, "pocl") || strstr(symbol, "printf");
    char *name = NULL;
    size_t length = strtoul(symbol + 2, &name, 10);
    length = MIN(length, strlen(name));
    const size_t prefix = g_str_has_prefix(name, "_cl_") && length > 4 ? 4 : 0;
    return g_str_has_prefix(name, "get_")
               ? !g_str_has_prefix(name, "get_image") || is_named(name, length)
               : is_named(name + prefix, length - prefix);
}

static const char *substitute(const char *path)
{
    static bool is_busy;
    if (!words || is_busy)
        return path;
    is_busy = true;
    if (g_str_has_suffix(path, "/opencl-c.h") && slim_header(path, "slim.h"))
        path = "slim.h";
    else if (g_pattern_match_simple("*/pocl/kernel-*.bc", path) &&
             slim_bitcode(path, "slim.bc", is_needed_symbol))
        path = "slim.bc";
    is_busy = false;
    return path;
}

/* Takes the place of the C library's open() for the whole worker. */
int slim_open(const char *path, int flags, ...) __asm__("open");
int slim_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode =
        flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return syscall(SYS_openat, AT_FDCWD, substitute(path), flags, mode);
}
