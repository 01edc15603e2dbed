#include "course/overrides.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "course/deadline.h"
#include "course/table.h"

static const TableColumn COLUMNS[] = {
    {"student", "|student|id|login|username|submission|студент|", TABLE_TEXT},
    {"task", "|task|assignment|задача|задание|", TABLE_TEXT},
    {"score", "|score|points|grade|балл|баллы|оценка|", TABLE_NUMBER},
    /* Not read, but a number here is not the fraction of a score before it. */
    {"out of", "|outof|max|maximum|maxscore|maxpoints|maxgrade|pointspossible|из|максимум|",
     TABLE_NUMBER},
    {"handed in", "|handedin|сдано|", TABLE_TEXT},
    {"reason", "|reason|comment|note|причина|комментарий|", TABLE_TEXT},
    {NULL, NULL, TABLE_TEXT},
};

Override override_of_row(const cJSON *row)
{
    g_autofree char *score = g_strdelimit(g_strdup(json_string(row, "score", "nan")), ",", '.');
    return (Override){row,
                      table_cell(row, "student"),
                      table_cell(row, "task"),
                      table_cell(row, "handed in"),
                      table_cell(row, "reason"),
                      g_ascii_strtod(score, NULL)};
}

static bool check_score(const cJSON *row, const char *written, GError **error)
{
    /* "1,000" could be a thousand or one. */
    return g_regex_match_simple("^\\+?(\\d+([.,](\\d{0,2}|\\d{4,}))?|[.,]\\d\\d?)$", written, 0,
                                0) ||
           table_refuse(row, error, "the score must be a number such as 4 or 4.25, not \"%s\"",
                        written);
}

static bool check_time(const cJSON *row, const char *text, GTimeZone *zone, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDateTime) time = deadline_parse(text, zone, &cause);
    if (!time)
        return table_refuse(row, error, "%s", cause->message);
    return strchr(text, ':') || table_refuse(row, error, "\"%s\" needs its time of day", text);
}

static bool check_row(const cJSON *row, GTimeZone *zone, GError **error)
{
    const char *score = table_cell(row, "score"), *time = table_cell(row, "handed in");
    const char *missing = !table_cell(row, "student") ? "student"
                          : !score && !time           ? "score"
                                                      : NULL;
    if (missing)
        return table_refuse(row, error,
                            table_has_column(row, missing) ? "the %s is empty"
                                                           : "there is no \"%s\" column",
                            missing);
    return (!score || check_score(row, score, error)) &&
           (!time || check_time(row, time, zone, error));
}

cJSON *overrides_load(const char *path, GTimeZone *zone, GError **error)
{
    g_autoptr(cJSON) rows = table_load(path, COLUMNS, error);
    JSON_FOREACH (row, rows)
        if (!check_row(row, zone, error))
            return error_prefix_null(error, "%s: ", path);
    return g_steal_pointer(&rows);
}

bool overrides_keep_copy(const char *path, const char *folder, GError **error)
{
    g_autoptr(GBytes) bytes = file_read(path, TABLE_MAX_BYTES, NULL);
    if (!bytes)
        return true; /* It was taken away during the run, which must still write its grades. */
    g_autofree char *name = g_strdup_printf("%.16s.csv", text_hash_bytes(bytes));
    return file_update(file_join(folder, "earlier-overrides", name), g_bytes_get_data(bytes, NULL),
                       g_bytes_get_size(bytes), error);
}

static void add_if_new(GPtrArray *list, const char *folder, const char *name, GPtrArray *known)
{
    const char *real = file_real(file_join(folder, name));
    if (real && !text_list_has(list, real) && !text_list_has(known, real))
        g_ptr_array_add(list, (char *)real);
}

void overrides_find(const char *folder, GPtrArray *paths, GPtrArray *misnamed)
{
    add_if_new(paths, folder, "overrides.csv", paths);
    g_autoptr(GPtrArray) names = file_list(folder);
    FOR_EACH (const char, name, names)
        if (text_has_match(name, "(?i)^overr?ides?( ?\\(\\d+\\))?(\\.(csv|tsv|txt|xlsx?|ods))+$"))
            add_if_new(misnamed, folder, name, paths);
}
