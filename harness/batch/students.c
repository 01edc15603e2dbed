#include "batch/students.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

struct Students {
    GPtrArray *list;
    guint listed;      /* How many of the first are the roster's. */
    GHashTable *index; /* "kind:value" -> student, or SEVERAL. */
};

static cJSON several_marker;
#define SEVERAL (&several_marker)

static const char *const PERSON_KEYS[] = {"name",      "group",  "email",  "login",
                                          "github_id", "lms_id", "sis_id", "moodle_name"};

/* In the order that students_find tries them. A name in a commit can be forged, so it is last. */
static const char *const KINDS[] = {"exact",  "id",    "login",   "github_id",   "lms_id",
                                    "sis_id", "email", "attempt", "roster_name", "name"};

static char *index_key(const char *kind, const char *value)
{
    g_autofree char *folded = g_str_equal(kind, "exact") ? g_strdup(value) : text_fold(value);
    if (!g_str_has_suffix(kind, "name"))
        return g_strconcat(kind, ":", folded, NULL);
    /* "Lee, Anna" is "Anna Lee", and Russian writes ё with or without its dots. */
    g_autoptr(GString) name = g_string_new(folded);
    g_string_replace(name, "ё", "е", 0);
    g_auto(GStrv) words = g_strsplit_set(name->str, " ,_", -1);
    qsort(words, g_strv_length(words), sizeof *words, file_compare_names);
    g_autofree char *sorted = g_strjoinv(" ", words);
    return g_strconcat(kind, ":", g_strchug(sorted), NULL);
}

static cJSON *look_up(const Students *students, const char *kind, const char *value)
{
    g_autofree char *key = value ? index_key(kind, value) : NULL;
    return key ? g_hash_table_lookup(students->index, key) : NULL;
}

static cJSON *only_one(const Students *students, const char *kind, const char *value)
{
    cJSON *student = look_up(students, kind, value);
    return student == SEVERAL ? NULL : student;
}

static void index_as(Students *students, cJSON *student, const char *kind, const char *value)
{
    if (!value)
        return;
    char *key = index_key(kind, value);
    const cJSON *earlier = g_hash_table_lookup(students->index, key);
    g_hash_table_replace(students->index, key, earlier && earlier != student ? SEVERAL : student);
}

static void learn(Students *students, cJSON *student, const cJSON *person)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PERSON_KEYS); i++) {
        const char *key = PERSON_KEYS[i], *value = json_string(person, key, NULL);
        if (value && !json_get(student, key))
            json_set_string(student, key, value);
        index_as(students, student, key, value);
    }
}

static cJSON *add(Students *students, const cJSON *person)
{
    g_autoptr(GString) id = g_string_new(json_string(person, "id", ""));
    while (look_up(students, "exact", id->str))
        g_string_append_printf(id, "-%s", json_string(person, "github_id", "2"));
    cJSON *student = cJSON_CreateObject();
    json_set_string(student, "id", id->str);
    g_ptr_array_add(students->list, student);
    index_as(students, student, "exact", id->str);
    index_as(students, student, "id", id->str);
    return student;
}

Students *students_new(const cJSON *roster)
{
    Students *students = g_new0(Students, 1);
    students->list = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    students->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    JSON_FOREACH (row, roster) {
        cJSON *student = add(students, row);
        learn(students, student, row);
        index_as(students, student, "roster_name", json_string(row, "name", NULL));
        students->listed++;
        json_set_flag(student, "on_roster", true);
    }
    return students;
}

guint students_count(const Students *students)
{
    return students->list->len;
}

cJSON *students_at(const Students *students, guint position)
{
    return students->list->pdata[position];
}

void students_mark_staff(Students *students, const char *login)
{
    cJSON *student = only_one(students, "login", login);
    if (student)
        json_set_flag(student, "is_staff", true);
}

bool student_is_stranger(const cJSON *student)
{
    return !json_flag(student, "on_roster") && !json_flag(student, "was_on_roster") &&
           !json_flag(student, "is_staff");
}

cJSON *student_grade(const cJSON *student, const char *task)
{
    return json_get(json_get(student, "grades"), task);
}

cJSON *student_attempts(const cJSON *student, const char *task)
{
    return json_get(student_grade(student, task), "attempts");
}

static cJSON *find_any(const Students *students, const char *text, bool on_roster_only)
{
    for (size_t i = 0; text && i < G_N_ELEMENTS(KINDS); i++) {
        cJSON *student = look_up(students, KINDS[i], text);
        if (student && (!on_roster_only || json_flag(student, "on_roster")))
            return student;
    }
    return NULL;
}

static cJSON *recognise(const Students *students, const cJSON *person, const char *alias)
{
    const char *github_id = json_string(person, "github_id", NULL);
    cJSON *student = only_one(students, "github_id", github_id);
    if (!student && github_id) {
        /* A login that was given up can be taken by somebody else. */
        student = only_one(students, "login", json_string(person, "login", NULL));
        return json_get(student, "github_id") ? NULL : student;
    }
    const char *lms_id = json_string(person, "lms_id", NULL);
    student = student ?: only_one(students, "lms_id", lms_id);
    cJSON *namesake = find_any(students, alias, true)
                          ?: find_any(students, json_string(person, "moodle_name", NULL), true);
    if (!student && namesake && !(lms_id && json_get(namesake, "lms_id")))
        student = namesake;
    return student ?: only_one(students, "exact", json_string(person, "id", NULL));
}

/* Moodle numbers its students afresh in each assignment. The row keeps the lowest of the ids,
 * whichever assignment was graded last. */
static cJSON *join_by_moodle_name(Students *students, const cJSON *person, const char *task)
{
    cJSON *student = only_one(students, "moodle_name", json_string(person, "moodle_name", NULL));
    if (!student || json_flag(student, "on_roster") || student_attempts(student, task))
        return NULL;
    const char *id = json_string(person, "id", "");
    index_as(students, student, "exact", id);
    if (strverscmp(id, json_string(student, "id", "")) < 0)
        json_set_string(student, "id", id);
    return student;
}

cJSON *students_admit(Students *students, const cJSON *person, const char *alias, const char *task)
{
    cJSON *student = recognise(students, person, alias)
                         ?: join_by_moodle_name(students, person, task) ?: add(students, person);
    learn(students, student, person);
    return student;
}

static cJSON *member_object(cJSON *object, const char *key)
{
    return json_get(object, key) ?: json_set(object, key, cJSON_CreateObject());
}

cJSON *student_open_grade(cJSON *student, const char *task)
{
    return member_object(member_object(student, "grades"), task);
}

bool student_has_overrides(const cJSON *student, const char *task)
{
    const cJSON *grade = student_grade(student, task);
    return json_get(grade, "override") || json_get(grade, "handed_in");
}

void student_copy_overrides(cJSON *student, const cJSON *from, const char *task)
{
    const cJSON *grade = student_grade(from, task);
    static const char *const keys[] = {"override", "handed_in"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_get(grade, keys[i]) && !json_get(student_grade(student, task), keys[i]))
            json_set_copy(student_open_grade(student, task), keys[i], json_get(grade, keys[i]));
}

void students_add_attempt(Students *students, cJSON *student, const char *task, const char *id)
{
    cJSON *grade = student_open_grade(student, task);
    cJSON *attempts =
        json_get(grade, "attempts") ?: json_set(grade, "attempts", cJSON_CreateArray());
    JSON_FOREACH (known, attempts)
        if (g_str_equal(known->valuestring, id))
            return;
    cJSON_AddItemToArray(attempts, cJSON_CreateString(id));
    index_as(students, student, "attempt", id);
}

cJSON *students_find(const Students *students, const char *text, GError **error)
{
    cJSON *student = find_any(students, text + (*text == '@'), false);
    if (!student)
        error_set(error, ERROR_MISSING, "there is no student \"%s\"", text);
    else if (student == SEVERAL)
        error_set(error, ERROR_USAGE,
                  "\"%s\" could be several students: use the id in the gradebook", text);
    return student == SEVERAL ? NULL : student;
}

static int compare_ids(const void *left, const void *right)
{
    return strverscmp(json_string(*(cJSON *const *)left, "id", ""),
                      json_string(*(cJSON *const *)right, "id", ""));
}

cJSON *students_as_json(const Students *students)
{
    const guint listed = students->listed;
    GPtrArray *list = students->list;
    if (list->len > listed)
        qsort(list->pdata + listed, list->len - listed, sizeof(void *), compare_ids);
    cJSON *array = cJSON_CreateArray();
    for (guint i = 0; i < list->len; i++)
        cJSON_AddItemToArray(array, cJSON_Duplicate(list->pdata[i], true));
    return array;
}

void students_free(Students *students)
{
    g_ptr_array_unref(students->list);
    g_hash_table_unref(students->index);
    g_free(students);
}
