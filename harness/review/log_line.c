#include "review/log_line.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define WIDE_COLON "："

enum {
    MAX_LABEL = 80,
    MAX_FIELDS = 4
};

/* The words of clang, nvcc and each of gcc's translations, separated by commas. */
static const struct {
    LogKind kind;
    const char *words;
} labels[] = {
    {LOG_ERROR,
     "error,Error,fatal,fatal error,Fatal error,catastrophic error,internal compiler error,fejl,"
     "fatal fejl,intern oversætterfejl,Fehler,schwerwiegender Fehler,interner Compiler-Fehler,"
     "σφάλμα,μοιραίο σφάλμα,εσωτερικό σφάλμα μεταγλωττιστή,error fatal,"
     "error interno del compilador,virhe,vakava virhe,kääntäjän sisäinen virhe,erreur,"
     "erreur fatale,erreur interne du compilateur,greška,fatalna greška,interna greška kompajlera,"
     "internal kompiler error,エラー,致命的エラー,コンパイラ内部エラー,fout,fatale fout,"
     "interne compilerfout,ошибка,фатальная ошибка,внутренняя ошибка компилятора,грешка,"
     "кобна грешка,унутрашња грешка компилатора,fel,ödesdigert fel,internt kompilatorfel,hata,"
     "ölümcül hata,derleyici iç hatası,помилка,критична помилка,внутрішня помилка компілятора,lỗi,"
     "lỗi nghiêm trọng,lỗi biên dịch nội bộ,错误,致命错误,编译器内部错误,錯誤,嚴重錯誤,"
     "編譯器內部錯誤"},
    {LOG_WARNING, "warning,Warning,advarsel,Warnung,προειδοποίηση,aviso,varoitus,attention,"
                  "avertissement,upozorenje,peringatan,警告,let op,предупреждение,упозорење,"
                  "varning,UYARI,попередження,cảnh báo"},
    {LOG_NOTE, "note,remark,bemærk,Anmerkung,σημείωση,nota,huom,napomena,catatan,備考,замечание,"
               "примечание,напомена,anm,bilgi,зауваження,ghi chú,附注,附註"},
};

static GHashTable *label_table(void)
{
    static GHashTable *table;
    if (g_once_init_enter(&table)) {
        GHashTable *words = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
            g_autofree char **list = g_strsplit(labels[i].words, ",", -1);
            for (char **word = list; *word; word++)
                g_hash_table_insert(words, *word, GINT_TO_POINTER(labels[i].kind));
        }
        g_once_init_leave(&table, words);
    }
    return table;
}

/* Also takes a label with a code ("warning #1444-D") and with a tool ("nvcc fatal   "). */
static LogKind label_kind(const char *start, const char *end)
{
    if (end - start >= MAX_LABEL || end == start || g_ascii_isdigit(*start))
        return LOG_OTHER;
    char label[MAX_LABEL];
    *(char *)mempcpy(label, start, end - start) = '\0';
    if (g_str_has_suffix(label, "\u00A0"))
        label[end - start - 2] = '\0';
    char *last_word = strrchr(g_strchomp(label), ' ');
    if (last_word && strpbrk(last_word, DIGITS))
        *last_word = '\0';
    const char *word = label;
    if (last_word && (g_str_has_prefix(word, "nvcc ") || g_str_has_prefix(word, "ptxas ") ||
                      g_str_has_prefix(word, "nvlink ")))
        word = *last_word ? last_word + 1 : word;
    return GPOINTER_TO_INT(g_hash_table_lookup(label_table(), word));
}

/* The end of the field at text, which is at ": " or a wide colon; NULL when it is the last. */
static const char *field_end(const char *text, const char **next)
{
    for (const char *at = text; (at = strpbrk(at, ":\xEF")); at++) {
        const bool is_wide = *at != ':' && g_str_has_prefix(at, WIDE_COLON);
        if (is_wide || (*at == ':' && at[1] == ' ')) {
            at += is_wide ? strlen(WIDE_COLON) : 1;
            *next = at + strspn(at, " ");
            return at - (is_wide ? strlen(WIDE_COLON) : 1);
        }
    }
    return NULL;
}

/* Takes a number and the separator before it off the end of a field. */
static bool take_number(const char *start, const char **end, char separator, int *number)
{
    const char *at = *end;
    while (at > start && g_ascii_isdigit(at[-1]))
        at--;
    if (at == *end || *end - at > 9 || at - start < 2 || at[-1] != separator)
        return false;
    *number = (int)strtol(at, NULL, 10);
    *end = at - 1;
    return true;
}

/* FILE:LINE:COLUMN or FILE(LINE,COLUMN), the column being optional. Else the field is a name. */
static bool parse_place(const char *start, const char *end, LogLine *line)
{
    /* POCL adds where a macro was defined. */
    const char *spelling =
        end > start && end[-1] == '>' ? g_strstr_len(start, end - start, " <Spelling=") : NULL;
    end = spelling ? spelling : end;
    const bool in_brackets = end > start && end[-1] == ')';
    const char *rest = end - in_brackets;
    int last = 0, first = 0;
    const bool has_last = take_number(start, &rest, in_brackets ? ',' : ':', &last);
    const bool has_first = take_number(start, &rest, in_brackets ? '(' : ':', &first);
    const bool found = has_first || (has_last && !in_brackets);
    line->file = start;
    line->file_length = (found ? rest : end) - start;
    line->line = has_first ? first : found * last;
    line->column = has_first ? last : 0;
    return found;
}

static bool parse_cmake(const char *text, LogLine *line)
{
    const bool is_error = g_str_has_prefix(text, "CMake Error");
    if (!is_error && !g_str_has_prefix(text, "CMake Warning") &&
        !g_str_has_prefix(text, "CMake Deprecation Warning"))
        return false;
    *line = (LogLine){.kind = is_error ? LOG_ERROR : LOG_WARNING, .message = text};
    line->has_paragraph = g_str_has_suffix(text, ":");
    const char *place = strstr(text, " at ");
    if (!line->has_paragraph) {
        field_end(text, &line->message);
    } else if (place) {
        const char *command = strrchr(place, '(');
        const bool has_command = command && command > place + 5;
        parse_place(place + 4, has_command ? command - 1 : strrchr(text, ':'), line);
    }
    return true;
}

/* Make's "*** [target] Error 2" follows a cause; its other "***" lines are causes. */
static bool parse_build_tool(const char *text, LogLine *line)
{
    static const char *const failures[] = {"FAILED: ", "ninja: build stopped", "collect2: "};
    const char *stars = strstr(text, ": *** ");
    LogKind kind = LOG_OTHER;
    if (stars && g_strstr_len(text, stars - text, "make"))
        kind = stars[6] == '[' || strstr(stars, "....") ? LOG_FAILURE : LOG_ERROR;
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        if (*text == *failures[i] && g_str_has_prefix(text, failures[i]))
            kind = LOG_FAILURE;
    *line = (LogLine){.kind = kind, .message = text};
    return kind != LOG_OTHER;
}

/* GNU ld gives no severity: "a.c:(.text+0x5): undefined reference", "ld: cannot find -lx". */
static bool is_linker_error(const char *start, const char *end, const char *message)
{
    const char *after = NULL, *next_end = field_end(message, &after);
    if (next_end && label_kind(message, next_end) != LOG_OTHER)
        return false;
    if (g_strstr_len(start, end - start, ":(.") || g_str_has_prefix(message, "undefined ref") ||
        g_str_has_prefix(message, "multiple definition"))
        return true;
    const bool is_ld =
        end - start >= 2 && strncmp(end - 2, "ld", 2) == 0 && (end - start == 2 || end[-3] == '/');
    return is_ld && (!next_end || strstr(message, " -l")) && !g_str_has_suffix(message, ":");
}

static LogLine parse_labelled(LogKind kind, const char *place, const char *place_end,
                              const char *message)
{
    LogLine line = {.kind = kind, .message = message};
    if (place) {
        parse_place(place, place_end, &line);
    } else {
        /* POCL 3.1 puts the severity first. */
        const char *rest = NULL, *end = field_end(message, &rest);
        LogLine placed = {.kind = kind, .message = rest};
        if (end && parse_place(message, end, &placed))
            line = placed;
    }
    if (g_str_has_prefix(line.message, "linker command failed"))
        line.kind = LOG_FAILURE;
    return line;
}

LogLine log_line_parse(const char *text)
{
    LogLine line = {0};
    if (!strpbrk(text, ":\xEF") || log_line_has_margin(text))
        return line;
    if (parse_cmake(text, &line) || parse_build_tool(text, &line))
        return line;
    const char *start = text + strspn(text, " "), *previous = NULL, *previous_end = NULL;
    for (int field = 0; field < MAX_FIELDS; field++) {
        const char *next = NULL, *end = field_end(start, &next);
        if (!end)
            break;
        const LogKind kind = label_kind(start, end);
        /* An indented "error:" with no place is a label in quoted source. */
        if (kind != LOG_OTHER && (previous || start == text))
            return parse_labelled(kind, previous, previous_end, next);
        if (line.kind == LOG_PLACE)
            break;
        if (is_linker_error(start, end, next))
            return parse_labelled(LOG_ERROR, start, end, next);
        if (parse_place(start, end, &line))
            line.kind = LOG_PLACE;
        previous = start;
        previous_end = end;
        start = next;
    }
    return line;
}

static size_t timestamp_length(const char *text, size_t length)
{
    const size_t seconds_end = strlen("2024-01-31T23:59:59");
    if (length <= seconds_end || text[4] != '-' || text[10] != 'T' || strspn(text, DIGITS) != 4)
        return 0;
    const size_t end = seconds_end + strspn(text + seconds_end, "." DIGITS);
    return text[end] == 'Z' ? end + 1 + (text[end + 1] == ' ') : 0;
}

char *log_line_clean(char *text, size_t length)
{
    if (memchr(text, '\033', length) || memchr(text, '\0', length)) {
        size_t kept = 0;
        for (size_t i = 0; i < length; i++)
            if (text[i] == '\033' && text[i + 1] == '[')
                i += 2 + strspn(text + i + 2, DIGITS ";?");
            else if (text[i])
                text[kept++] = text[i];
        length = kept;
    }
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    text[length] = '\0';
    const size_t mark = *text == '\xEF' && g_str_has_prefix(text, "\uFEFF") ? 3 : 0;
    return text + mark + timestamp_length(text + mark, length - mark);
}

bool log_line_is_caret(const char *text)
{
    return strchr(text, '^') && !text[strspn(text, " \t~^")];
}

bool log_line_has_margin(const char *text)
{
    const char *bar = text + strspn(text, " +" DIGITS);
    return *bar == '|' && (bar == text || bar[-1] == ' ') && bar[1] != '|';
}
