#include "course/overrides.h"

#include <math.h>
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

static bool read_score(Override *override, const char *written, GError **error)
{
    /* "1,000" could be a thousand or one. */
    if (!g_regex_match_simple("^\\+?(\\d+([.,](\\d{0,2}|\\d{4,}))?|[.,]\\d\\d?)$", written, 0, 0))
        return table_refuse(override->row, error,
                            "the score must be a number such as 4 or 4.25, not \"%s\"", written);
    g_autofree char *with_point = g_strdelimit(g_strdup(written), ",", '.');
    override->score = g_ascii_strtod(with_point, NULL);
    return true;
}

static bool check_time(const cJSON *row, const char *text, GTimeZone *zone, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDateTime) time = deadline_parse(text, zone, &cause);
    if (!time)
        return table_refuse(row, error, "%s", cause->message);
    return strchr(text, ':') || table_refuse(row, error, "\"%s\" needs its time of day", text);
}

static bool read_row(Override *override, cJSON *row, GTimeZone *zone, GError **error)
{
    *override = (Override){row,
                           table_cell(row, "student"),
                           table_cell(row, "task"),
                           table_cell(row, "handed in"),
                           table_cell(row, "reason"),
                           NAN};
    const char *score = table_cell(row, "score");
    if (!override->student || (!score && !override->handed_in)) {
        const char *missing = override->student ? "score" : "student";
        return table_refuse(row, error,
                            table_has_column(row, missing) ? "the %s is empty"
                                                           : "there is no \"%s\" column",
                            missing);
    }
    return (!score || read_score(override, score, error)) &&
           (!override->handed_in || check_time(row, override->handed_in, zone, error));
}

static void override_free(void *override)
{
    cJSON_Delete(((Override *) override)->row);
    g_free(override);
}

GPtrArray *overrides_load(const char *path, GTimeZone *zone, GError **error)
{
    g_autoptr(cJSON) rows = table_load(path, COLUMNS, error);
    g_autoptr(GPtrArray) overrides = g_ptr_array_new_with_free_func(override_free);
    while (json_first(rows)) {
        Override *override = g_new(Override, 1);
        g_ptr_array_add(overrides, override);
        if (!read_row(override, cJSON_DetachItemFromArray(rows, 0), zone, error))
            return error_prefix_null(error, "%s: ", path);
    }
    return rows ? g_steal_pointer(&overrides) : NULL;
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
    g_autofree char *real = realpath(file_join(folder, name), NULL);
    if (real && !text_list_has(list, real) && !text_list_has(known, real))
        g_ptr_array_add(list, (char *)text_intern_path(real));
}

void overrides_find(const char *folder, GPtrArray *paths, GPtrArray *misnamed)
{
    add_if_new(paths, folder, "overrides.csv", paths);
    g_autoptr(GPtrArray) names = file_list(folder);
    FOR_EACH (const char, name, names)
        if (text_has_match(name, "(?i)^overr?ides?( ?\\(\\d+\\))?(\\.(csv|tsv|txt|xlsx?|ods))+$"))
            add_if_new(misnamed, folder, name, paths);
}
