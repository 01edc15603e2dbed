#include "review/digest.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "review/log_line.h"

enum {
    TAIL_LINES = 8,
    MAX_KEPT_BYTES = 1024,
    LONG_PATH = 48,
    PATH_PARTS = 3
};

typedef char Line[DIGEST_MAX_LINE + 1];

typedef struct {
    Digest *digest;
    GHashTable *seen; /* Key -> Diagnostic. */
    GString *key;
    guint kept[DIAGNOSTIC_SEVERITIES];

    /* A ring: the line being read, and the cleaned lines before it. */
    Line ring[TAIL_LINES + 1];
    const char *cleaned[TAIL_LINES + 1];
    size_t slot, length;
    bool after_return;

    Diagnostic *open;   /* The one that takes context. */
    bool in_paragraph;  /* Its message is still to come, or goes on. */
    const char *quoted; /* The line before, which is source if a caret follows. */
    Line origin;        /* The "required from here" above a diagnostic. */
} Reader;

static void diagnostic_free(void *data)
{
    Diagnostic *diagnostic = data;
    g_free(diagnostic->file);
    g_free(diagnostic->message);
    g_ptr_array_unref(diagnostic->context);
    g_free(diagnostic);
}

void digest_free(Digest *digest)
{
    g_ptr_array_unref(digest->diagnostics);
    g_ptr_array_unref(digest->tail);
    g_free(digest);
}

static char *keep_text(const char *text)
{
    g_autofree char *start = text_shorten(text, MAX_KEPT_BYTES);
    return text_printable(start);
}

static void add_context(Diagnostic *diagnostic, const char *text)
{
    if (diagnostic->context->len < DIGEST_MAX_CONTEXT)
        g_ptr_array_add(diagnostic->context, keep_text(text));
}

/* A template warns once for each instantiation, with its arguments in brackets. */
static const char *key_of(Reader *reader, const LogLine *line)
{
    const char *bracket =
        line->kind == LOG_WARNING && line->line ? strchr(line->message, '[') : NULL;
    const size_t length = bracket ? (size_t)(bracket - line->message) : strlen(line->message);
    g_string_truncate(reader->key, 0);
    g_string_append_c(reader->key, '0' + line->kind);
    for (guint64 place = (guint64)line->line << 30 | line->column; place; place /= 32)
        g_string_append_c(reader->key, 'A' + place % 32);
    g_string_append_len(reader->key, line->file ? line->file : "", line->file_length);
    g_string_append_len(reader->key, line->message, MIN(length, MAX_KEPT_BYTES));
    return reader->key->str;
}

static void add_diagnostic(Reader *reader, const LogLine *line)
{
    const DiagnosticSeverity severity = line->kind == LOG_ERROR     ? DIAGNOSTIC_ERROR
                                        : line->kind == LOG_FAILURE ? DIAGNOSTIC_FAILURE
                                                                    : DIAGNOSTIC_WARNING;
    reader->digest->totals[severity]++;
    reader->open = NULL;
    const char *key = key_of(reader, line);
    const bool is_unknown_yet = line->has_paragraph && !line->line;
    Diagnostic *diagnostic = is_unknown_yet ? NULL : g_hash_table_lookup(reader->seen, key);
    if (diagnostic) {
        diagnostic->count++;
        return;
    }
    if (reader->kept[severity] == DIGEST_MAX_DIAGNOSTICS)
        return;
    reader->kept[severity]++;
    g_autofree char *file = g_strndup(line->file, line->file_length);
    diagnostic = g_new(Diagnostic, 1);
    *diagnostic = (Diagnostic){.severity = severity,
                               .file = file ? keep_text(file) : NULL,
                               .line = line->line,
                               .column = line->column,
                               .message = keep_text(line->has_paragraph ? "" : line->message),
                               .context = g_ptr_array_new_with_free_func(g_free),
                               .count = 1};
    g_ptr_array_add(reader->digest->diagnostics, diagnostic);
    g_hash_table_insert(reader->seen, g_strdup(key), diagnostic);
    if (*reader->origin && line->line)
        add_context(diagnostic, reader->origin);
    reader->open = severity == DIAGNOSTIC_FAILURE ? NULL : diagnostic;
    reader->in_paragraph = line->has_paragraph;
}

static void continue_paragraph(Diagnostic *diagnostic, const char *text)
{
    const char *words = text + strspn(text, " ");
    const bool is_sentence_open = !g_str_has_suffix(diagnostic->message, ".") &&
                                  !diagnostic->context->len &&
                                  strlen(diagnostic->message) < MAX_KEPT_BYTES / 2;
    if (!is_sentence_open) {
        add_context(diagnostic, words);
        return;
    }
    g_autofree char *before = diagnostic->message;
    g_autofree char *joined = g_strconcat(before, *before ? " " : "", words, NULL);
    diagnostic->message = keep_text(joined);
}

static void follow_diagnostic(Reader *reader, const char *text, LogKind kind)
{
    const char *quoted = g_steal_pointer(&reader->quoted);
    if (log_line_is_caret(text)) {
        if (quoted)
            add_context(reader->open, quoted);
        add_context(reader->open, text);
    } else if (kind == LOG_NOTE || log_line_has_margin(text)) {
        add_context(reader->open, text);
    } else if (quoted || kind == LOG_PLACE) {
        reader->open = NULL;
    } else {
        reader->quoted = text;
    }
}

static void read_line(Reader *reader, const char *text)
{
    if (reader->open && reader->in_paragraph) {
        if (*text == ' ') {
            continue_paragraph(reader->open, text);
            return;
        }
        reader->open = NULL;
    }
    const LogLine line = log_line_parse(text);
    if (line.kind == LOG_ERROR || line.kind == LOG_FAILURE || line.kind == LOG_WARNING) {
        add_diagnostic(reader, &line);
        reader->quoted = NULL;
    } else if (reader->open) {
        follow_diagnostic(reader, text, line.kind);
    }
    if (line.kind == LOG_PLACE && line.column)
        strcpy(reader->origin, text); /* NOLINT: both are Lines. */
    else if (*reader->origin && !log_line_has_margin(text))
        *reader->origin = '\0';
}

static void end_line(Reader *reader)
{
    if (!reader->length)
        return;
    char *raw = reader->ring[reader->slot];
    raw[reader->length] = '\0';
    const char *text = log_line_clean(raw, reader->length);
    reader->length = 0;
    if (!*text)
        return;
    read_line(reader, text);
    reader->cleaned[reader->slot] = text;
    reader->slot = (reader->slot + 1) % G_N_ELEMENTS(reader->ring);
}

/* A progress line ends with a lone CR, and a diagnostic may follow it. */
static void feed(Reader *reader, const char *data, size_t size)
{
    const char *end = data + size, *newline = NULL;
    while (data < end) {
        if (!newline || newline < data)
            newline = *data == '\n' ? data : memchr(data, '\n', end - data) ?: end;
        const char *stop = newline == data ? data : memchr(data, '\r', newline - data) ?: newline;
        const size_t taken = MIN((size_t)(stop - data), DIGEST_MAX_LINE - reader->length);
        if (taken)
            memcpy(reader->ring[reader->slot] + reader->length, data, taken);
        reader->length += taken;
        if (stop == end)
            return;
        reader->digest->lines += *stop == '\r' || !reader->after_return || reader->length;
        reader->after_return = *stop == '\r';
        end_line(reader);
        data = stop + 1;
    }
}

static Reader *reader_new(void)
{
    Reader *reader = g_new0(Reader, 1);
    reader->digest = g_new0(Digest, 1);
    reader->digest->diagnostics = g_ptr_array_new_with_free_func(diagnostic_free);
    reader->digest->tail = g_ptr_array_new_with_free_func(g_free);
    reader->seen = text_table_new(NULL);
    reader->key = g_string_new(NULL);
    return reader;
}

static int compare_severities(const void *left, const void *right)
{
    return (int)(*(Diagnostic *const *)left)->severity -
           (int)(*(Diagnostic *const *)right)->severity;
}

static Digest *reader_finish(Reader *reader)
{
    reader->digest->lines += reader->length > 0;
    end_line(reader);
    Digest *digest = reader->digest;
    for (size_t i = 1; i <= TAIL_LINES; i++) {
        const char *text = reader->cleaned[(reader->slot + i) % G_N_ELEMENTS(reader->ring)];
        if (text)
            g_ptr_array_add(digest->tail, keep_text(text));
    }
    g_ptr_array_sort(digest->diagnostics, compare_severities); /* It is stable. */
    g_hash_table_unref(reader->seen);
    g_string_free(reader->key, true);
    g_free(reader);
    return digest;
}

Digest *digest_from_text(const char *text, size_t size)
{
    Reader *reader = reader_new();
    feed(reader, text, size);
    return reader_finish(reader);
}

Digest *digest_from_descriptor(int fd, const char *name, GError **error)
{
    Reader *reader = reader_new();
    char block[65536];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        feed(reader, block, got);
    if (got < 0)
        error_from_errno(error, "cannot read %s", name);
    g_autoptr(Digest) digest = reader_finish(reader);
    return got < 0 ? NULL : g_steal_pointer(&digest);
}

static void append_word(GString *out, const char *word, size_t length)
{
    const char *first_slash = memchr(word, '/', length), *cut = word + length;
    for (int part = 0; part < PATH_PARTS && cut; part++)
        cut = memrchr(word, '/', cut - word);
    if (length > LONG_PATH && cut && cut > first_slash) {
        /* What precedes an absolute path is an option's name. */
        const bool is_option = *word == '-';
        g_string_append_len(out, word, is_option ? first_slash - word : 0);
        g_string_append(out, "…");
        length -= cut - word;
        word = cut;
    }
    g_string_append_len(out, word, length);
}

char *digest_shorten(const char *line, size_t max_bytes)
{
    static const char separators[] = " \t\"'`(),";
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = line; *at;) {
        const size_t length = MAX(strcspn(at, separators), 1);
        append_word(out, at, length);
        at += length;
    }
    return text_shorten(out->str, max_bytes);
}
