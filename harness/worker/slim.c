#include "worker/slim.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/bundle.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"
#include "worker/worker.h"

enum {
    MAX_FILE_BYTES = 8 << 20,
};

/* What courses' kernels mostly call. Each name lengthens the warming, by all its overloads. */
static const char usual_names[] =
    "get_global_id barrier atomic_add atomic_inc min max mad fma sqrt log";

/* Every word in the sources; NULL while builds are left alone. */
static GHashTable *words;

/* The built-ins that the library lacks, once POCL has read it; it does so only once. */
static GHashTable *left_out;

/* Names the file from which this process has made its copy of the library. */
static char *copied_from;

/* A copy with the usual built-ins, from an earlier run. */
static struct {
    char *copied_from;
    GStrv left_out;
    GBytes *bitcode;
} usual;

/* Returns whether they can all be had. */
static bool take_words(const char *text, size_t size)
{
    g_autoptr(GArray) tokens = tokens_scan(text, size);
    g_clear_pointer(&words, g_hash_table_unref);
    words = text_table_new(NULL);
    left_out = left_out ?: text_table_new(NULL);
    bool is_covered = true;
    FOR_VALUES (const Token, token, tokens) {
        if (token->kind != TOKEN_WORD)
            continue;
        char *word = g_strndup(token->text, token->length);
        is_covered &= !g_hash_table_contains(left_out, word);
        g_hash_table_add(words, word);
    }
    return is_covered;
}

void slim_to_usual(void)
{
    take_words(usual_names, strlen(usual_names));
}

bool operation_slim(Worker *worker G_GNUC_UNUSED, const Message *request, Message *reply,
                    GError **error G_GNUC_UNUSED)
{
    json_set_flag(
        reply->json, "covered",
        take_words(g_bytes_get_data(request->blob, NULL), g_bytes_get_size(request->blob)));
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
    g_autoptr(GBytes) bytes = file_read(header, MAX_FILE_BYTES, NULL);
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
    if ((g_str_has_prefix(name, "get_") && !g_str_has_prefix(name, "get_image")) ||
        is_named(name + prefix, length - prefix))
        return true;
    g_hash_table_add(left_out, g_strndup(name + prefix, length - prefix));
    return false;
}

static void add_text(GVariantBuilder *bundle, const char *name, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    bundle_add(bundle, name, 0, bytes);
}

GBytes *slim_usual_library(void)
{
    g_autoptr(GBytes) bitcode = copied_from ? file_read("slim.bc", MAX_FILE_BYTES, NULL) : NULL;
    if (!bitcode)
        return NULL;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(left_out, NULL);
    g_autofree char *list = g_strjoinv(" ", names);
    g_autoptr(GVariantBuilder) bundle = bundle_new();
    add_text(bundle, "copied_from", copied_from);
    add_text(bundle, "left_out", list);
    bundle_add(bundle, "bitcode", 0, bitcode);
    return bundle_end(bundle);
}

static bool take_usual_part(const char *name, guint32 mode G_GNUC_UNUSED, GBytes *bytes,
                            void *context G_GNUC_UNUSED)
{
    if (g_str_equal(name, "bitcode")) {
        usual.bitcode = g_bytes_ref(bytes);
        return true;
    }
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (g_str_equal(name, "left_out"))
        usual.left_out = g_strsplit(text, " ", -1);
    else
        usual.copied_from = g_steal_pointer(&text);
    return true;
}

bool operation_usual_library(Worker *worker G_GNUC_UNUSED, const Message *request,
                             Message *reply G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    bundle_visit(request->blob, take_usual_part, NULL);
    return true;
}

static bool is_usual_enough(const char *original)
{
    if (!usual.bitcode || g_strcmp0(original, usual.copied_from) != 0)
        return false;
    for (char **name = usual.left_out; *name; name++)
        if (g_hash_table_contains(words, *name))
            return false;
    return true;
}

static bool slim_library(const char *library, const char *copy)
{
    /* The size and time tell when POCL has been updated. */
    struct stat status = {0};
    stat(library, &status);
    g_autofree char *original =
        g_strdup_printf("%s %jd %jd", library, (intmax_t)status.st_size, (intmax_t)status.st_mtime);
    if (is_usual_enough(original)) {
        for (char **name = usual.left_out; *name; name++)
            g_hash_table_add(left_out, g_strdup(*name));
        return file_write(copy, g_bytes_get_data(usual.bitcode, NULL),
                          g_bytes_get_size(usual.bitcode), NULL);
    }
    if (!slim_bitcode(library, copy, is_needed_symbol))
        return false;
    copied_from = g_steal_pointer(&original);
    return true;
}

static const char *substitute(const char *path)
{
    static bool is_busy;
    if (!words || is_busy)
        return path;
    is_busy = true;
    if (g_str_has_suffix(path, "/opencl-c.h") && slim_header(path, "slim.h"))
        path = "slim.h";
    else if (g_pattern_match_simple("*/pocl/kernel-*.bc", path) && slim_library(path, "slim.bc"))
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
