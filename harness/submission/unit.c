#include "submission/unit.h"

#include <string.h>

#include "base/error.h"
#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"

typedef struct {
    Unit *unit;
    UnitReader read;
    void *context;
    GHashTable *open; /* The files being pasted right now. */
    int includes;
} Paster;

/* Reads one file line by line, as compilers count them. */
typedef struct {
    const SourceFile *file;
    const char *at, *end;
    int line;
} Cursor;

static bool paste(Paster *paster, const SourceFile *file, GError **error);

static Cursor cursor_start(const SourceFile *file)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(file->bytes, &size) ?: "";
    const size_t mark = strlen(UTF8_BOM);
    const bool has_mark = size >= mark && memcmp(text, UTF8_BOM, mark) == 0;
    return (Cursor){file, text + (has_mark ? mark : 0), text + size, 1};
}

/* Moves past the current line and returns its length. */
static size_t cursor_next(Cursor *cursor)
{
    const char *start = cursor->at, *stop = start;
    while (stop < cursor->end && *stop != '\n' && *stop != '\r')
        stop++;
    const bool is_crlf = cursor->end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n';
    cursor->at = stop + (stop < cursor->end) + is_crlf;
    cursor->line++;
    return stop - start;
}

char *source_file_line(const SourceFile *file, int line)
{
    for (Cursor cursor = cursor_start(file); cursor.at < cursor.end;) {
        const char *start = cursor.at;
        const size_t length = cursor_next(&cursor);
        if (cursor.line - 1 == line)
            return g_utf8_make_valid(start, length);
    }
    return NULL;
}

/* Ends a line of the unit, which may have been started already. */
static void end_line(Unit *unit, const SourceFile *file, int line, const char *text)
{
    g_string_append_c(g_string_append(unit->text, text), '\n');
    const SourceLine origin = {file, line};
    g_array_append_val(unit->lines, origin);
}

/* Copies up to stop, with every line ending made a plain newline. */
static void copy_until(Unit *unit, Cursor *cursor, const char *stop)
{
    Cursor part = *cursor;
    part.end = stop;
    while (part.at < stop) {
        const char *start = part.at;
        const size_t length = cursor_next(&part);
        g_string_append_len(unit->text, start, length);
        if (start + length < stop)
            end_line(unit, part.file, cursor->line++, "");
    }
    cursor->at = stop;
}

/* Looks beside the including file, then in each folder above it. */
static const SourceFile *find_include(Paster *paster, const SourceFile *from, const char *name,
                                      GError **error)
{
    /* Under a made-up root, so that a path which climbs out of it shows. */
    static const char root[] = "/submission/";
    g_autofree char *folder = g_strconcat(root, from->path, NULL);
    for (char *slash; !g_path_is_absolute(name) && (slash = strrchr(folder + 1, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_canonicalize_filename(name, folder);
        if (!g_str_has_prefix(path, root))
            break;
        g_autoptr(GError) cause = NULL;
        const SourceFile *file = paster->read(path + strlen(root), paster->context, &cause);
        if (!error_is(cause, ERROR_MISSING))
            return error_pass(error, &cause) ? file : NULL;
    }
    return NULL;
}

/* The name between quotes or angle brackets; NULL for a macro. */
static char *include_name(const Token *first, const Token *last)
{
    if (first > last)
        return NULL;
    const char *end = last->text + last->length;
    const char closer = *first->text == '<' ? '>' : '"';
    const char *close = memchr(first->text + 1, closer, end - first->text - 1);
    if (!close || (*first->text != '<' && *first->text != '"'))
        return NULL;
    return g_strdelimit(g_strndup(first->text + 1, close - first->text - 1), "\\", '/');
}

static bool paste_include(Paster *paster, const Cursor *cursor, const Token *first,
                          const Token *last, GError **error)
{
    Unit *unit = paster->unit;
    if (++paster->includes > SOURCE_MAX_INCLUDES)
        return error_set(error, ERROR_LIMIT, _("%s has more than %d includes"), unit->file->path,
                         SOURCE_MAX_INCLUDES);
    g_autofree char *name = include_name(first, last);
    g_autoptr(GError) cause = NULL;
    const SourceFile *file = name ? find_include(paster, cursor->file, name, &cause) : NULL;
    if (cause)
        return error_pass(error, &cause);
    if (file) {
        end_line(unit, cursor->file, cursor->line, "");
        /* A file that includes itself can only be relying on its guard. */
        return g_hash_table_contains(paster->open, file) || paste(paster, file, error);
    }
    const bool is_host_code = name && g_str_has_suffix(unit->file->path, ".c");
    g_autofree char *shown = g_strdelimit(g_strndup(name ?: "", 200), "\"\r\n", '?');
    g_autofree char *line = g_strdup_printf(
        "#%s \"%s\"", is_host_code ? "include" : "error " UNIT_MISSING_INCLUDE, shown);
    end_line(unit, cursor->file, cursor->line, line);
    return true;
}

static bool is_pragma_once(const Token *hash, const Token *last)
{
    return last == hash + 2 && token_is(hash + 1, "pragma") && token_is(last, "once");
}

/* Rewrites the directive from hash to last if it is one of ours. */
static bool paste_directive(Paster *paster, Cursor *cursor, const Token *hash, const Token *last,
                            int *open_guards, GError **error)
{
    const Token *name = hash + 1;
    const bool is_include =
        token_is(name, "include") || token_is(name, "include_next") || token_is(name, "import");
    const bool is_line = token_is(name, "line") || name->kind == TOKEN_NUMBER;
    if (!is_include && !is_line && !is_pragma_once(hash, last))
        return true;

    copy_until(paster->unit, cursor, hash->text);
    if (is_include && !paste_include(paster, cursor, name + 1, last, error))
        return false;
    if (is_pragma_once(hash, last)) {
        g_autofree char *id =
            g_compute_checksum_for_string(G_CHECKSUM_SHA1, cursor->file->path, -1);
        g_string_append_printf(paster->unit->text, "#ifndef CLGRADE_ONCE_%s", id);
        end_line(paster->unit, cursor->file, cursor->line, "");
        g_string_append_printf(paster->unit->text, "#define CLGRADE_ONCE_%s ", id);
        ++*open_guards;
    }
    cursor->at = last->text + last->length;
    cursor->line = last->line;
    return true;
}

static bool paste(Paster *paster, const SourceFile *file, GError **error)
{
    Unit *unit = paster->unit;
    if (unit->text->len + g_bytes_get_size(file->bytes) > SOURCE_MAX_BYTES)
        return error_set(error, ERROR_LIMIT, _("%s with its includes is larger than %d MiB"),
                         unit->file->path, SOURCE_MAX_BYTES >> 20);
    Cursor cursor = cursor_start(file);
    g_autoptr(GArray) tokens = tokens_scan(cursor.at, cursor.end - cursor.at);
    g_hash_table_add(paster->open, (void *)file);
    int open_guards = 0;
    for (guint i = 0; i < tokens->len; i++) {
        const Token *hash = &g_array_index(tokens, Token, i), *last = hash;
        while (hash->starts_directive && i + 1 < tokens->len && last[1].in_directive &&
               !last[1].starts_directive)
            last = &g_array_index(tokens, Token, ++i);
        if (last > hash && !paste_directive(paster, &cursor, hash, last, &open_guards, error))
            return false;
    }
    copy_until(unit, &cursor, cursor.end);
    /* Errors at the end of a file belong to its last line. */
    const bool ends_line = cursor.line > 1 && strchr("\r\n", cursor.end[-1]);
    end_line(unit, file, cursor.line - ends_line, "");
    while (open_guards--)
        end_line(unit, file, cursor.line - ends_line, "#endif");
    g_hash_table_remove(paster->open, file);
    return true;
}

Unit *unit_new(const SourceFile *file, UnitReader read, void *context, GError **error)
{
    g_autoptr(Unit) unit = g_new(Unit, 1);
    *unit = (Unit){file, g_string_new(NULL), g_array_new(false, false, sizeof(SourceLine))};
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    Paster paster = {unit, read, context, open, 0};
    return paste(&paster, file, error) ? g_steal_pointer(&unit) : NULL;
}

void unit_follow_markers(Unit *unit, UnitReader find, void *context)
{
    const SourceFile *generated = unit->file;
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(SourceLine));
    SourceLine next = {0};
    for (Cursor cursor = cursor_start(generated); cursor.at < cursor.end;) {
        const char *start = cursor.at;
        const size_t length = cursor_next(&cursor);
        g_autofree char *line = *start == '#' ? g_strndup(start, length) : NULL;
        g_auto(GStrv) marker =
            line ? text_match(line, "^#(?:line)? (\\d{1,7}) \"([^\"]*)\"") : NULL;
        g_array_append_val(origins, next);
        next = marker ? (SourceLine){find(marker[2], context, NULL),
                                     MAX(strtol(marker[1], NULL, 10), 1)}
                      : (SourceLine){next.file, next.line + 1};
        if (next.file && unit->file == generated)
            unit->file = next.file;
    }
    FOR_VALUES (SourceLine, origin, unit->lines)
        if (origin->file == generated && (guint)origin->line <= origins->len &&
            g_array_index(origins, SourceLine, origin->line - 1).file)
            *origin = g_array_index(origins, SourceLine, origin->line - 1);
}

void unit_prepend(Unit *unit, const char *lines)
{
    g_string_prepend(unit->text, lines);
    for (; (lines = strchr(lines, '\n')); lines++)
        g_array_prepend_vals(unit->lines, &(SourceLine){unit->file, 1}, 1);
}

const SourceLine *unit_origin(const Unit *unit, long line)
{
    if (line < 1 || line > (long)unit->lines->len)
        return NULL;
    return &g_array_index(unit->lines, SourceLine, line - 1);
}

void unit_free(Unit *unit)
{
    g_string_free(unit->text, true);
    g_array_unref(unit->lines);
    g_free(unit);
}
