#include "batch/students.h"

#include <stdlib.h>
#include <string.h>

#include "base/codec.h"
#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"

static Student several_marker;
#define SEVERAL (&several_marker)

static const Codec details_codec =
    CODEC(Person, FIELD(Person, name), FIELD(Person, group), FIELD(Person, email),
          FIELD(Person, login), FIELD(Person, github_id), FIELD(Person, lms_id),
          FIELD(Person, sis_id), FIELD(Person, moodle_name));
static const Codec flags_codec = CODEC(Student, FIELD(Student, on_roster),
                                       FIELD(Student, was_on_roster), FIELD(Student, is_staff));
static const Codec grade_codec =
    CODEC(Grade, FIELD(Grade, attempts), FIELD(Grade, is_lost), FIELD(Grade, handed_in));
static const Codec override_codec =
    CODEC(Grade, FIELD_EVEN_IF_ZERO(Grade, score), FIELD(Grade, reason));

static void grade_free(void *data)
{
    Grade *grade = data;
    g_ptr_array_unref(grade->attempts);
    cJSON_Delete(grade->extension);
    g_free(grade);
}

static Student *student_new(const char *id)
{
    Student *student = g_new0(Student, 1);
    student->person.id = text_intern(id);
    student->grades = g_ptr_array_new_with_free_func(grade_free);
    return student;
}

void student_free(void *student)
{
    g_ptr_array_unref(((Student *)student)->grades);
    g_free(student);
}

const Grade *student_grade(const Student *student, const char *task)
{
    static GPtrArray no_attempts;
    static const Grade empty = {.attempts = &no_attempts};
    FOR_EACH (Grade, grade, student->grades)
        if (g_str_equal(grade->task, task))
            return grade;
    return &empty;
}

Grade *student_open_grade(Student *student, const char *task)
{
    Grade *grade = (Grade *)student_grade(student, task);
    if (!grade->task) {
        g_ptr_array_add(student->grades, grade = g_new(Grade, 1));
        *grade = (Grade){.task = text_intern(task), .attempts = g_ptr_array_new()};
    }
    return grade;
}

bool student_is_stranger(const Student *student)
{
    return !student->on_roster && !student->was_on_roster && !student->is_staff;
}

bool grade_has_overrides(const Grade *grade)
{
    return grade->is_overridden || grade->handed_in;
}

void student_copy_overrides(Student *student, const Grade *from)
{
    if (!grade_has_overrides(from))
        return;
    Grade *grade = student_open_grade(student, from->task);
    grade->handed_in = grade->handed_in ?: from->handed_in;
    if (grade->is_overridden)
        return;
    grade->is_overridden = from->is_overridden;
    grade->score = from->score;
    grade->reason = from->reason;
}

Student *student_from_json(const cJSON *json)
{
    Student *student = student_new(json_string(json, "id", ""));
    codec_read(&details_codec, json, &student->person);
    codec_read(&flags_codec, json, student);
    JSON_FOREACH (item, json_get(json, "grades")) {
        Grade *grade = student_open_grade(student, item->string ?: "");
        codec_read(&grade_codec, item, grade);
        codec_read(&override_codec, json_get(item, "override"), grade);
        grade->is_overridden = json_get(item, "override") != NULL;
        grade->extension = grade->extension ?: cJSON_Duplicate(json_get(item, "extension"), false);
    }
    return student;
}

cJSON *student_to_json(const Student *student)
{
    cJSON *json = cJSON_CreateObject();
    json_set_string(json, "id", student->person.id);
    codec_write_into(&details_codec, &student->person, json);
    codec_write_into(&flags_codec, student, json);
    cJSON *grades = json_set(json, "grades", cJSON_CreateObject());
    FOR_EACH (const Grade, grade, student->grades) {
        cJSON *item = json_set(grades, grade->task, cJSON_CreateObject());
        codec_write_into(&grade_codec, grade, item);
        if (grade->is_overridden)
            codec_write_into(&override_codec, grade,
                             json_set(item, "override", cJSON_CreateObject()));
        if (grade->extension)
            json_set_copy(item, "extension", grade->extension);
    }
    return json;
}

static char *index_key(const char *kind, const char *value)
{
    const char *folded = g_str_equal(kind, "exact") ? value : text_fold(value);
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

static Student *look_up(const Students *students, const char *kind, const char *value)
{
    g_autofree char *key = value ? index_key(kind, value) : NULL;
    return key ? g_hash_table_lookup(students->index, key) : NULL;
}

static Student *only_one(const Students *students, const char *kind, const char *value)
{
    Student *student = look_up(students, kind, value);
    return student == SEVERAL ? NULL : student;
}

static void index_as(Students *students, Student *student, const char *kind, const char *value)
{
    if (!value)
        return;
    char *key = index_key(kind, value);
    const Student *earlier = g_hash_table_lookup(students->index, key);
    g_hash_table_replace(students->index, key, earlier && earlier != student ? SEVERAL : student);
}

static void add_details(Students *students, Student *student, const Person *person)
{
    for (const Field *detail = details_codec.fields; detail->key; detail++) {
        const char *value = G_STRUCT_MEMBER(const char *, person, detail->offset);
        const char **known = G_STRUCT_MEMBER_P(&student->person, detail->offset);
        *known = *known ?: value;
        index_as(students, student, detail->key, value);
    }
}

static Student *add(Students *students, const Person *person)
{
    g_autoptr(GString) id = g_string_new(person->id);
    while (look_up(students, "exact", id->str))
        g_string_append_printf(id, "-%s", person->github_id ?: "2");
    Student *student = student_new(id->str);
    g_ptr_array_add(students->list, student);
    index_as(students, student, "exact", id->str);
    index_as(students, student, "id", id->str);
    return student;
}

Students *students_new(const GPtrArray *roster)
{
    Students *students = g_new0(Students, 1);
    students->list = g_ptr_array_new_with_free_func(student_free);
    students->index = text_table_new(NULL);
    FOR_EACH (const Person, person, roster) {
        Student *student = add(students, person);
        add_details(students, student, person);
        index_as(students, student, "roster_name", person->name);
        student->on_roster = true;
    }
    students->listed = students->list->len;
    return students;
}

static int compare_ids(const void *left, const void *right)
{
    return strverscmp((*(Student *const *)left)->person.id, (*(Student *const *)right)->person.id);
}

void students_sort(Students *students)
{
    const guint others = students->list->len - students->listed;
    if (others)
        qsort(students->list->pdata + students->listed, others, sizeof(void *), compare_ids);
}

void students_mark_staff(Students *students, const char *login)
{
    Student *student = only_one(students, "login", login);
    if (student)
        student->is_staff = true;
}

static Student *find_any(const Students *students, const char *text, bool on_roster_only)
{
    /* A name in a commit can be forged, so it is tried last. */
    static const char *const kinds[] = {"exact",  "id",    "login",   "github_id",   "lms_id",
                                        "sis_id", "email", "attempt", "roster_name", "name"};
    for (size_t i = 0; text && i < G_N_ELEMENTS(kinds); i++) {
        Student *student = look_up(students, kinds[i], text);
        if (student && (!on_roster_only || student->on_roster))
            return student;
    }
    return NULL;
}

static Student *recognise(const Students *students, const Person *person, const char *alias)
{
    Student *student = only_one(students, "github_id", person->github_id);
    if (!student && person->github_id) {
        /* A login that was given up can be taken by somebody else. */
        student = only_one(students, "login", person->login);
        return student && student->person.github_id ? NULL : student;
    }
    student = student ?: only_one(students, "lms_id", person->lms_id);
    Student *namesake =
        find_any(students, alias, true) ?: find_any(students, person->moodle_name, true);
    if (!student && namesake && !(person->lms_id && namesake->person.lms_id))
        student = namesake;
    return student ?: only_one(students, "exact", person->id);
}

/* Moodle numbers its students afresh in each assignment. The row keeps the lowest of the ids,
 * whichever assignment was graded last. */
static Student *join_by_moodle_name(Students *students, const Person *person, const char *task)
{
    Student *student = only_one(students, "moodle_name", person->moodle_name);
    if (!student || student->on_roster || student_grade(student, task)->attempts->len)
        return NULL;
    index_as(students, student, "exact", person->id);
    if (strverscmp(person->id, student->person.id) < 0)
        student->person.id = person->id;
    return student;
}

Student *students_admit(Students *students, const Person *person, const char *alias,
                        const char *task)
{
    Student *student = recognise(students, person, alias)
                         ?: join_by_moodle_name(students, person, task) ?: add(students, person);
    add_details(students, student, person);
    return student;
}

void students_add_attempt(Students *students, Student *student, const char *task, const char *id)
{
    text_list_add_once(student_open_grade(student, task)->attempts, id);
    index_as(students, student, "attempt", id);
}

Student *students_find(const Students *students, const char *text, GError **error)
{
    Student *student = find_any(students, text + (*text == '@'), false);
    if (!student)
        error_set(error, ERROR_MISSING, "there is no student \"%s\"", text);
    else if (student == SEVERAL)
        error_set(error, ERROR_USAGE,
                  "\"%s\" could be several students: use the id in the gradebook", text);
    return student == SEVERAL ? NULL : student;
}

void students_free(Students *students)
{
    g_ptr_array_unref(students->list);
    g_hash_table_unref(students->index);
    g_free(students);
}
