#include "course/roster.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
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
    {"commit_emails", "|commitemail|commitemails|gitemail|gitemails|", TABLE_TEXT},
    {"pull_requests", "|pullrequests|pullrequest|prs|pr|", TABLE_TEXT},
    {NULL, NULL, TABLE_TEXT},
};

static bool is_staff(const cJSON *row)
{
    static const char *const roles[] = {"teacher", "instructor", "ta", "hta",
                                        "staff",   "guest",      NULL};
    return g_strv_contains(roles, text_fold(json_string(row, "role", "")));
}

static const char *name_in(const cJSON *row)
{
    g_autofree char *joined = g_strstrip(g_strjoin(" ", json_string(row, "first_name", ""),
                                                   json_string(row, "last_name", ""), NULL));
    return table_cell(row, "name") ?: table_cell(row, "student") ?: text_intern(*joined ? joined : NULL);
}

/* People write "@name", or paste the address of the profile. */
static const char *login_in(const cJSON *row)
{
    const char *written = table_cell(row, table_has_column(row, "github") ? "github" : "username");
    const char *login = written ? file_base_name(written) : NULL;
    return login ? text_intern(login + (*login == '@')) : NULL;
}

static Person person_in(const cJSON *row)
{
    /* Only Canvas has this column, and there "ID" is its own number. */
    const bool is_from_canvas = table_has_column(row, "sis_user_id");
    return (Person){
        .id = table_cell(row, "id"),
        .name = name_in(row),
        .group = table_cell(row, "group"),
        .email = table_cell(row, "email"),
        .login = login_in(row),
        .github_id = table_cell(row, "github_id"),
        .lms_id = table_cell(row, "canvas_id")
                      ?: is_from_canvas ? table_cell(row, "id")
                                        : NULL,
        .sis_id = table_cell(row, "sis_user_id") ?: table_cell(row, "id_number"),
        .repository = table_cell(row, "repository"),
        .ref = table_cell(row, "ref"),
        .commit_emails = table_cell(row, "commit_emails"),
    };
}

/* A spreadsheet may save a whole number with ".0". */
static bool clean_github_id(Person *person, const cJSON *row, GError **error)
{
    const char *text = person->github_id;
    const size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!text || !text[digits])
        return true;
    if (!digits || (!g_str_equal(text + digits, ".0") && !g_str_equal(text + digits, ",0")))
        return table_refuse(
            row, error, "github_id \"%s\" is not a whole number: format that column as text", text);
    person->github_id = text_intern_printf("%.*s", (int)digits, text);
    return true;
}

static const char *choose_id(const Person *person, const cJSON *row)
{
    const char *id = person->id ?: person->login ?: person->sis_id ?: person->email ?: table_cell(row, "student") ?: person->name ?: person->github_id ?: person->lms_id;
    if (id || !person->repository)
        return id;
    const char *last_part = file_base_name(url_without_credentials(person->repository));
    return text_keep(text_replace(last_part, "\\.git\\z", ""));
}

/* Two rows for one person would split or swap grades. */
static bool check_is_new(GHashTable *lines, const Person *person, const cJSON *row, GError **error)
{
    const char *const keys[][2] = {{"id", person->id},
                                   {"login", person->login},
                                   {"github_id", person->github_id},
                                   {"lms_id", person->lms_id}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *name = keys[i][0], *value = keys[i][1];
        if (!value)
            continue;
        char *key = g_strconcat(name, ":", text_fold(value), NULL);
        const int earlier = GPOINTER_TO_INT(g_hash_table_lookup(lines, key));
        g_hash_table_replace(lines, key, GINT_TO_POINTER((int)json_number(row, "line", 0)));
        if (earlier)
            return table_refuse(row, error, "the %s \"%s\" is also on line %d", name, value,
                                earlier);
    }
    return true;
}

const Person *roster_owner_of_pull(const GPtrArray *roster, int number)
{
    g_autofree char *word = g_strdup_printf(" %d ", number);
    FOR_EACH (const Person, person, roster)
        if (person->pull_requests && strstr(person->pull_requests, word))
            return person;
    return NULL;
}

static bool read_pull_requests(const GPtrArray *roster, Person *person, const cJSON *row,
                               GError **error)
{
    const char *cell = table_cell(row, "pull_requests");
    if (!cell)
        return true;
    /* A spreadsheet takes 13,270 for one number, and may save it as 13,27. */
    if (text_has_match(cell, "^\\d+,\\d+$"))
        return table_refuse(row, error,
                            "\"%s\" could be one number: put a space between pull requests", cell);
    g_autoptr(GString) numbers = g_string_new(" ");
    g_auto(GStrv) words = g_regex_split_simple("(?:[\\s,;]|\\xc2\\xa0)+", cell, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        g_auto(GStrv) parts = text_match(
            *word, "(?i)^(?:#|pr-?|https?://\\S+/pull/)?([1-9]\\d{0,8})(?:\\.0|/[a-z]*)?$");
        if (!parts)
            return table_refuse(row, error,
                                "pull requests are numbers such as \"13 27\", not \"%s\"", *word);
        const char *number = parts[1];
        const Person *other = roster_owner_of_pull(roster, (int)g_ascii_strtoll(number, NULL, 10));
        if (other)
            return table_refuse(row, error, "pull request %s is also %s's", number, other->id);
        g_string_append_printf(numbers, "%s ", number);
    }
    person->pull_requests = text_intern(numbers->str);
    return true;
}

static bool add_row(GPtrArray *roster, GHashTable *lines, const cJSON *row, GError **error)
{
    Person person = person_in(row);
    if (!clean_github_id(&person, row, error) || !read_pull_requests(roster, &person, row, error))
        return false;
    if (!(person.id = choose_id(&person, row)))
        return !table_cell(row, "username") || table_refuse(row, error, "this student has no id");
    g_ptr_array_add(roster, g_memdup2(&person, sizeof person));
    return check_is_new(lines, &person, row, error);
}

GPtrArray *roster_load(const char *path, GPtrArray *staff, GError **error)
{
    g_autoptr(cJSON) rows = table_load(path, COLUMNS, error);
    g_autoptr(GPtrArray) roster = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) lines = text_table_new(NULL);
    JSON_FOREACH (row, rows) {
        if (is_staff(row) || json_string_is(row, "student", "Points Possible")) {
            if (login_in(row))
                text_list_add(staff, login_in(row));
        } else if (!add_row(roster, lines, row, error)) {
            return error_prefix_null(error, "%s: ", path);
        }
    }
    if (rows && !roster->len)
        error_set(error, ERROR_USAGE, "%s lists no students", path);
    return roster->len ? g_steal_pointer(&roster) : NULL;
}
