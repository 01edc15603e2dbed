#include "course/roster.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "course/table.h"
#include "submission/url.h"

static const TableColumn COLUMNS[] = {
    {"id", "|id|identifier|rosteridentifier|studentid|", TABLE_TEXT},
    {"name", "|name|fullname|studentname|фио|", TABLE_TEXT},
    {"student", "|student|студент|", TABLE_TEXT},
    {"first_name", "|firstname|givenname|имя|", TABLE_TEXT},
    {"last_name", "|lastname|surname|familyname|фамилия|", TABLE_TEXT},
    {"group", "|group|groups|section|группа|группы|", TABLE_TEXT},
    {"email", "|email|emailaddress|почта|адресэлектроннойпочты|", TABLE_TEXT},
    {"github", "|github|githubusername|githublogin|", TABLE_TEXT},
    {"username", "|username|login|логин|", TABLE_TEXT},
    {"github_id", "|githubid|", TABLE_TEXT},
    {"canvas_id", "|canvasid|", TABLE_TEXT},
    {"sis_user_id", "|sisuserid|", TABLE_TEXT},
    {"id_number", "|idnumber|индивидуальныйномер|", TABLE_TEXT},
    {"role", "|role|", TABLE_TEXT},
    {"repository",
     "|repository|repo|url|repositoryurl|repourl|githubrepo|githubrepository|"
     "studentrepositoryurl|repositorylink|repolink|giturl|cloneurl|репозиторий|",
     TABLE_TEXT},
    {"ref", "|ref|branch|commit|", TABLE_TEXT},
    {NULL, NULL, TABLE_TEXT},
};

/* The first of the NULL-terminated keys that has a value. */
static const char *first_of(const cJSON *row, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_get(row, *keys))
            return json_string(row, *keys, NULL);
    return NULL;
}
#define FIRST_OF(row, ...) first_of(row, (const char *const[]){__VA_ARGS__, NULL})

static bool is_staff(const cJSON *row)
{
    static const char *const roles[] = {"teacher", "instructor", "ta", "hta",
                                        "staff",   "guest",      NULL};
    g_autofree char *role = text_fold(json_string(row, "role", ""));
    return g_strv_contains(roles, role);
}

static bool is_nobody(const cJSON *row)
{
    return json_string_is(row, "student", "Points Possible") ||
           !FIRST_OF(row, "id", "name", "student", "first_name", "last_name", "email", "github",
                     "username", "github_id", "canvas_id", "sis_user_id", "id_number",
                     "repository");
}

static void settle_name(cJSON *row)
{
    g_autofree char *joined = g_strstrip(g_strjoin(" ", json_string(row, "first_name", ""),
                                                   json_string(row, "last_name", ""), NULL));
    const char *whole = FIRST_OF(row, "name", "student");
    json_set_string(row, "name", whole || !*joined ? whole : joined);
}

/* People write "@name", or paste the address of the profile. */
static void settle_login(cJSON *row)
{
    const char *written =
        json_string(row, table_has_column(row, "github") ? "github" : "username", NULL);
    g_autofree char *login = written ? g_path_get_basename(written) : NULL;
    json_set_string(row, "login", login ? login + (*login == '@') : NULL);
}

static bool settle_number(cJSON *row, const char *key, GError **error)
{
    const char *text = json_string(row, key, NULL);
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!text || !text[digits])
        return true;
    if (!digits || (!g_str_equal(text + digits, ".0") && !g_str_equal(text + digits, ",0")))
        return table_refuse(
            row, error, "%s \"%s\" is not a whole number: format that column as text", key, text);
    json_set_printf(row, key, "%.*s", (int)digits, text);
    return true;
}

static bool settle_id(cJSON *row, GError **error)
{
    const char *id =
        FIRST_OF(row, "id", "login", "sis_id", "email", "student", "name", "github_id", "lms_id");
    g_autofree char *location = url_without_credentials(json_string(row, "repository", ""));
    g_autofree char *last_part = g_path_get_basename(location);
    if (g_str_has_suffix(last_part, ".git"))
        *strrchr(last_part, '.') = '\0';
    if (!id && !*location)
        return table_refuse(row, error, "this student has no id");
    json_set_string(row, "id", id ? id : last_part);
    return true;
}

static bool settle(cJSON *row, GError **error)
{
    /* Only Canvas has this column, and there "ID" is its own number. */
    const bool is_from_canvas = table_has_column(row, "sis_user_id");
    json_set_string(row, "lms_id", FIRST_OF(row, "canvas_id", is_from_canvas ? "id" : NULL));
    json_set_string(row, "sis_id", FIRST_OF(row, "sis_user_id", "id_number"));
    settle_name(row);
    settle_login(row);
    return settle_number(row, "github_id", error) && settle_id(row, error);
}

/* Two rows for one person would split or swap grades. */
static bool check_is_new(GHashTable *lines, const cJSON *row, GError **error)
{
    static const char *const keys[] = {"id", "login", "github_id", "lms_id"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = json_string(row, keys[i], NULL);
        if (!value)
            continue;
        g_autofree char *folded = text_fold(value);
        char *key = g_strconcat(keys[i], ":", folded, NULL);
        const int earlier = GPOINTER_TO_INT(g_hash_table_lookup(lines, key));
        g_hash_table_replace(lines, key, GINT_TO_POINTER((int)json_number(row, "line", 0)));
        if (earlier)
            return table_refuse(row, error, "the %s \"%s\" is also on line %d", keys[i], value,
                                earlier);
    }
    return true;
}

cJSON *roster_load(const char *path, GPtrArray *staff, GError **error)
{
    g_autoptr(cJSON) rows = table_load(path, COLUMNS, error);
    if (!rows)
        return NULL;
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cJSON *row = rows->child, *next; row; row = next) {
        next = row->next;
        if (is_staff(row) || is_nobody(row)) {
            settle_login(row);
            if (json_get(row, "login"))
                g_ptr_array_add(staff, g_strdup(json_string(row, "login", NULL)));
            cJSON_Delete(cJSON_DetachItemViaPointer(rows, row));
        } else if (!settle(row, error) || !check_is_new(lines, row, error)) {
            g_prefix_error(error, "%s: ", path);
            return NULL;
        }
    }
    if (rows->child)
        return g_steal_pointer(&rows);
    error_set(error, ERROR_USAGE, "%s lists no students", path);
    return NULL;
}
