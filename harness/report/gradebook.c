#include "report/gradebook.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "submission/tokens.h"

static bool is_given(const char *text)
{
    return text && *text;
}

/* Excel also takes the full-width forms as the start of a formula. */
static bool starts_formula(const char *text)
{
    while (*text == '"' || g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return *text && g_utf8_strchr("=+-@＝＋－＠", -1, g_utf8_get_char(text));
}

/* Where the list separator is ";", Excel starts a cell after each one, quoted or not. */
static GString *without_formulas(const char *text)
{
    g_autofree char *line = g_strdelimit(text_printable(text), "\n\t", ' ');
    GString *safe = g_string_new(NULL);
    for (const char *at = line; *at; at++) {
        if ((at == line || at[-1] == ';') && starts_formula(at))
            g_string_append_c(safe, '\'');
        g_string_append_c(safe, *at);
    }
    return safe;
}

static void add_text(GString *out, const char *text)
{
    g_autoptr(GString) cell = without_formulas(text ? text : "");
    if (strpbrk(cell->str, ",;\"")) {
        const size_t start = out->len, size = csv_write(NULL, 0, cell->str, cell->len);
        g_string_set_size(out, start + size);
        csv_write(out->str + start, size, cell->str, cell->len);
    } else {
        g_string_append(out, cell->str);
    }
    g_string_append_c(out, ',');
}

/* No grade is an empty cell, never a zero. */
static void add_score(GString *out, double score)
{
    g_string_append_printf(out, "%s,", isnan(score) ? "" : text_score(score));
}

static void end_row(GString *out)
{
    g_string_truncate(out, out->len - 1);
    g_string_append(out, "\r\n");
}

static bool has_score(const ClassStudent *student, size_t task)
{
    return !isnan(student->grades[task].score);
}

/* Canvas and Moodle both take an empty cell as an order to erase the grade, and leave alone the
 * students and assignments that a file lacks. So an import file has only the tasks in which
 * somebody has a score (size_t), and only the students who have all of those. */
static GArray *tasks_to_import(const Class *class)
{
    GArray *tasks = g_array_new(false, false, sizeof(size_t));
    for (size_t task = 0; task < class->task_count; task++) {
        size_t i = 0;
        while (i < class->student_count && !has_score(&class->students[i], task))
            i++;
        if (i < class->student_count)
            g_array_append_val(tasks, task);
    }
    return tasks;
}

static size_t count_scores(const ClassStudent *student, const GArray *tasks)
{
    size_t count = 0;
    FOR_VALUES (const size_t, task, tasks)
        count += has_score(student, *task);
    return count;
}

static bool can_import(const ClassStudent *student, const GArray *tasks)
{
    return tasks->len && count_scores(student, tasks) == tasks->len;
}

size_t gradebook_count_incomplete(const Class *class)
{
    g_autoptr(GArray) tasks = tasks_to_import(class);
    size_t count = 0;
    for (size_t i = 0; i < class->student_count; i++)
        count +=
            count_scores(&class->students[i], tasks) && !can_import(&class->students[i], tasks);
    return count;
}

static void add_titles(GString *out, const Class *class, const GArray *tasks)
{
    FOR_VALUES (const size_t, task, tasks)
        add_text(out, class->tasks[*task].title ?: class->tasks[*task].name);
}

static void add_scores(GString *out, const ClassStudent *student, const GArray *tasks)
{
    FOR_VALUES (const size_t, task, tasks)
        add_score(out, student->grades[*task].score);
}

/* Adds up the scores as they are shown, so that the row agrees with itself. */
static double total_of(const Class *class, const ClassStudent *student)
{
    double total = 0;
    for (size_t i = 0; i < class->task_count; i++)
        total += class_shown_score(student->grades[i].score);
    return total;
}

static const char *const DETAILS[] = {"verdict", "submission", "days late", "penalty", "override"};

static void add_details(GString *out, const ClassGrade *grade)
{
    const ClassAttempt *attempt = class_counted_attempt(grade);
    const cJSON *result = attempt ? attempt->result : NULL;
    add_text(out, class_verdict(grade));
    add_text(out, json_string(json_get(result, "submission"), "id", NULL));
    if (attempt && attempt->lateness_unknown)
        add_text(out, "unknown");
    else
        add_score(out, attempt && attempt->days_late ? (double)attempt->days_late : NAN);
    add_score(out, attempt && attempt->penalty && !grade->overridden ? attempt->penalty : NAN);
    const char *reason = is_given(grade->override_reason) ? grade->override_reason : "yes";
    add_text(out, grade->overridden ? reason : NULL);
}

GString *gradebook_spreadsheet(const Class *class)
{
    /* Without the mark, Excel reads the file in the system's code page. */
    GString *out = g_string_new(UTF8_BOM "id,name,group,email,github,");
    for (size_t i = 0; i < class->task_count; i++)
        add_text(out, class->tasks[i].name);
    add_text(out, "total");
    for (size_t i = 0; i < class->task_count; i++)
        for (size_t j = 0; j < G_N_ELEMENTS(DETAILS); j++) {
            g_autofree char *heading = g_strconcat(class->tasks[i].name, " ", DETAILS[j], NULL);
            add_text(out, heading);
        }
    end_row(out);

    for (size_t i = 0; i < class->student_count; i++) {
        const ClassStudent *student = &class->students[i];
        add_text(out, student->person.id);
        add_text(out, student->person.name);
        add_text(out, student->person.group);
        add_text(out, student->person.email);
        add_text(out, student->person.login);
        for (size_t j = 0; j < class->task_count; j++)
            add_score(out, student->grades[j].score);
        add_score(out, total_of(class, student));
        for (size_t j = 0; j < class->task_count; j++)
            add_details(out, &student->grades[j]);
        end_row(out);
    }
    return out;
}

GString *gradebook_canvas(const Class *class)
{
    g_autoptr(GArray) tasks = tasks_to_import(class);
    GString *out = g_string_new("Student,ID,SIS User ID,SIS Login ID,Section,");
    add_titles(out, class, tasks);
    end_row(out);
    g_string_append(out, "Points Possible,,,,,");
    FOR_VALUES (const size_t, task, tasks)
        add_score(out, class->tasks[*task].points);
    end_row(out);

    for (size_t i = 0; i < class->student_count; i++) {
        const ClassStudent *student = &class->students[i];
        if (!can_import(student, tasks))
            continue;
        /* Canvas takes any row with these words in its first cell as the assignments' points. */
        g_autoptr(GString) name = without_formulas(
            is_given(student->person.name) ? student->person.name : student->person.id);
        g_string_replace(name, "Points Possible", "points possible", 0);
        add_text(out, name->str);
        add_text(out, student->person.lms_id);
        add_text(out, student->person.sis_id);
        add_text(out, student->person.email);
        add_text(out, student->person.group);
        add_scores(out, student, tasks);
        end_row(out);
    }
    return out;
}

typedef struct {
    const char *heading;
    size_t offset; /* Of a string in ClassStudent. */
} MoodleKey;

static const char *key_of(const MoodleKey *key, const ClassStudent *student)
{
    const char *value = G_STRUCT_MEMBER(const char *, student, key->offset);
    /* To PHP, "0" is as empty as blanks are. */
    return value && value[strspn(value, " \t\r\n")] && strcmp(value, "0") != 0 ? value : NULL;
}

static size_t count_with_key(const MoodleKey *key, const Class *class)
{
    size_t count = 0;
    for (size_t i = 0; i < class->student_count; i++)
        count += key_of(key, &class->students[i]) != NULL;
    return count;
}

static const MoodleKey *choose_moodle_key(const Class *class)
{
    static const MoodleKey email = {"Email address", offsetof(ClassStudent, person.email)},
                           number = {"ID number", offsetof(ClassStudent, person.sis_id)},
                           username = {"Username", offsetof(ClassStudent, person.id)};
    const size_t emails = count_with_key(&email, class), numbers = count_with_key(&number, class);
    return numbers > emails ? &number : emails ? &email : &username;
}

/* Moodle gives a row with a blank key to the student of the row before. So there is one key
 * column, and it is never blank. */
GString *gradebook_moodle(const Class *class, GPtrArray *notices)
{
    const MoodleKey *key = choose_moodle_key(class);
    g_autoptr(GArray) tasks = tasks_to_import(class);
    GString *out = g_string_new(NULL);
    add_text(out, key->heading);
    add_text(out, "Full name");
    add_titles(out, class, tasks);
    end_row(out);

    g_autoptr(GString) left_out = g_string_new(NULL);
    for (size_t i = 0; i < class->student_count; i++) {
        const ClassStudent *student = &class->students[i];
        if (!key_of(key, student)) {
            g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "", student->person.id);
            continue;
        }
        if (!can_import(student, tasks))
            continue;
        add_text(out, key_of(key, student));
        add_text(out, student->person.name);
        add_scores(out, student, tasks);
        end_row(out);
    }
    if (left_out->len && notices)
        g_ptr_array_add(notices,
                        g_strdup_printf("gradebook-moodle.csv leaves out those with no \"%s\": %s",
                                        key->heading, left_out->str));
    return out;
}
