#include "tests/support/support.h"

#include "base/error.h"
#include "base/list.h"
#include "course/course.h"
#include "course/deadline.h"
#include "course/roster.h"
#include "course/table.h"

TEST(test_deadlines_are_read_one_way_or_refused)
{
    static const struct {
        const char *text, *want; /* NULL means refused. */
    } cases[] = {
        {"2025-09-21", "2025-09-21T23:59:59+03"},
        {"2025-09-21 18:00", "2025-09-21T18:00:59+03"},
        {" 2025/9/1 8:05:00 ", "2025-09-01T08:05:00+03"},
        {"21.09.2025, 23:59", "2025-09-21T23:59:59+03"},
        {"2025-09-21T21:00:00.000Z", "2025-09-22T00:00:00+03"},
        {"2025-09-21 12:00:00 -0500", "2025-09-21T20:00:00+03"},
        {"01/02/2025", NULL},
        {"12/1/2025", NULL},
        {"13/13/2025", NULL},
        {"21/09/2025 10:15", "2025-09-21T10:15:59+03"},
        {"9/13/2025 6:00 PM", "2025-09-13T18:00:59+03"},
        {"2025-02-30", NULL},
        {"2025-09-21 24:00", NULL},
        {"2025-09-21 11:59 PM", "2025-09-21T23:59:59+03"},
        {"Sunday, 21 September 2025, 12:05 AM", "2025-09-21T00:05:59+03"},
        {"1 MAR 2025 12:05pm", "2025-03-01T12:05:59+03"},
        {"21 Sep 2025", "2025-09-21T23:59:59+03"},
        {"21 Septober 2025", NULL},
        {"2025-09-21 13:00 AM", NULL},
        {"2025-09-21 12:00+99", NULL},
        {"9999-12-31", NULL},
        {"", NULL},
    };
    g_autoptr(GTimeZone) zone = deadline_zone("Europe/Moscow", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GDateTime) deadline = deadline_parse(cases[i].text, zone, NULL);
        g_autofree char *got = deadline ? g_date_time_format_iso8601(deadline) : NULL;
        if (g_strcmp0(got, cases[i].want) != 0)
            fail_msg("%s: got %s", cases[i].text, got);
    }
    assert_null(deadline_zone("UTC+3", NULL));
    assert_null(deadline_zone("Europe/Moskow", NULL));
}

TEST(test_late_days_follow_the_wall_clock_through_a_clock_change)
{
    /* Berlin's clocks went forward on 30 March 2025 and back on 26 October. */
    static const struct {
        const char *deadline, *moment;
        int days;
    } cases[] = {
        {"2025-10-25", "2025-10-25T23:59:59+02:00", 0},
        {"2025-10-25", "2025-10-26T00:00:00+02:00", 1},
        {"2025-10-25", "2025-10-26T23:30:00+01:00", 1},
        {"2025-10-25", "2025-10-27T00:00:00+01:00", 2},
        {"2025-03-29", "2025-03-30T23:59:59+02:00", 1},
        {"2025-03-29", "2025-03-31T00:30:00+02:00", 2},
        {"2025-03-29 18:00", "2025-03-30T18:00:00+02:00", 1},
        {"2025-03-29 18:00", "2025-03-30T18:01:00+02:00", 2},
        {"2025-03-29", "2026-03-29T12:00:00+02:00", 365},
    };
    g_autoptr(GTimeZone) zone = deadline_zone("Europe/Berlin", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GDateTime) deadline = deadline_parse(cases[i].deadline, zone, NULL);
        g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(cases[i].moment, NULL);
        if (deadline_days_late(deadline, moment) != cases[i].days)
            fail_msg("%s: %d days", cases[i].moment, deadline_days_late(deadline, moment));
    }
}

/* Single quotes in the text stand for double ones. */
static Course *load(const char *text, GError **error)
{
    g_autoptr(Folder) folder = folder_new();
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    folder_put(folder, "course.json", json);
    g_autofree char *path = g_build_filename(folder, "course.json", NULL);
    return course_load(path, error);
}

#define WITH_TASK(keys) "{'timezone': 'UTC', 'tasks': [{'task': 'aplusb', " keys "}]}"

TEST(test_a_fault_in_a_course_file_is_named)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {WITH_TASK("'dedline': '2025-09-21'"), "task 1: unknown key \"dedline\""},
        {WITH_TASK("'late_penalty': {'per_day': 1}"), "unknown key \"per_day\""},
        {WITH_TASK("'late_penalty': {'points': -1}"), "no minus sign"},
        {WITH_TASK("'deadline': '09/10/2025'"), "deadline: cannot read the date \"09/10/2025\""},
        {WITH_TASK("'points': '5'"), "\"points\" must be a number"},
        {WITH_TASK("'points': 0"), "above 0"},
        {WITH_TASK("'attempt': 'last'"), "\"best\" or \"latest\""},
        {WITH_TASK("'extensions': {'ann': 1.5}"), "whole number of days"},
        {WITH_TASK("'extensions': {'ann': 1, 'Ann': 2}"), "given twice"},
        {WITH_TASK("'paths': ['a.cl', 'b.cl']"), "must list 1"},
        {WITH_TASK("'points': 5,"), "line 1 is not valid JSON"},
        {"{'tasks': [{'task': 'aplusb', 'deadline': '2025-09-21'}]}", "\"timezone\""},
        {"{'tasks': [{'task': 'aplusb'}, {'task': 'aplusb'}]}", "listed twice"},
        {"{'tasks': [{'task': 'sum'}, {'task': 'aplusb', 'name': 'SUM'}]}", "listed twice"},
        {WITH_TASK("'name': '../up'"), "must be a word"},
        {WITH_TASK("'name': 'Total'"), "of its own"},
        {WITH_TASK("'name': 'a', 'manual': true, 'points': 1"), "has no \"task\""},
        {"{'tasks': [{'name': 'theory', 'manual': true}]}", "needs \"name\" and \"points\""},
        {"{'tasks': [{'name': 'theory', 'points': 1}]}", "\"manual\": true"},
        {"{'tasks': [{'task': 'sum'}, {'task': 'aplusb', 'title': 'sum'}]}", "title \"sum\" too"},
        {"{'tasks': [{'task': 'aplusc'}]}", "unknown task \"aplusc\""},
        {"{'groups': {'A': 'ann'}, 'tasks': []}", "\"A\" must be a list"},
        {"{'tasks': []}", "is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load(cases[i].text, &error));
        assert_contains(error->message, cases[i].message);
        assert_contains(error->message, "course.json");
        assert_true(error_is(error, ERROR_USAGE));
    }
}

static void assert_due(const Course *course, const char *group, const char *student, int day)
{
    const CourseTask *task = course->tasks->pdata[0];
    const cJSON *extension = json_get(json_get(task->json, "extensions"), student);
    g_autoptr(GDateTime) deadline = course_deadline(course, task, group, extension);
    assert_int_equal(g_date_time_get_day_of_month(deadline), day);
}

TEST(test_groups_extensions_and_penalties_combine)
{
    g_autoptr(Course) course =
        load(WITH_TASK("'points': 10, 'deadline': '2025-09-10', 'group_deadlines': {'ИТМО': "
                       "'2025-09-20'}, 'extensions': {'days': 2, 'date': '2025-09-15'}, "
                       "'late_penalty': {'points': 1, 'percent_per_day': 5, 'max_percent': 40}"),
             NULL);
    assert_due(course, NULL, "", 10);
    assert_due(course, "итмо", "", 20);
    assert_due(course, "ИТМО", "days", 22);
    assert_due(course, "other", "date", 15);
    assert_due(course, "ИТМО", "date", 20);
    assert_float_equal(course_penalty(course->tasks->pdata[0], 0), 0, 0);
    assert_float_equal(course_penalty(course->tasks->pdata[0], 3), 2.5, 1e-9);
    assert_float_equal(course_penalty(course->tasks->pdata[0], 30), 4, 1e-9);

    g_autoptr(Course) undated = load(WITH_TASK("'extensions': {'date': '2025-09-15'}"), NULL);
    const CourseTask *task = undated->tasks->pdata[0];
    assert_null(course_deadline(undated, task, NULL, json_get(task->json, "extensions")->child));
}

TEST(test_the_starter_course_file_loads)
{
    g_autofree char *text = course_starter_text("aplusb", NULL, "en");
    g_autoptr(Course) course = load(text, NULL);
    assert_int_equal(course->tasks->len, 1);
    assert_false(course_task_has_deadline(course->tasks->pdata[0]));
}

/* "id|name|login|group|lms_id" for each student, or the error. */
static char *describe_roster(const char *text)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "roster.csv", text);
    g_autofree char *path = g_build_filename(folder, "roster.csv", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) staff = g_ptr_array_new();
    g_autoptr(GPtrArray) roster = roster_load(path, staff, &error);
    GString *description = g_string_new(error ? error->message : "");
    FOR_EACH (const Person, row, roster)
        g_string_append_printf(description, "<%s|%s|%s|%s|%s>", row->id ?: "", row->name ?: "",
                               row->login ?: "", row->group ?: "", row->lms_id ?: "");
    return g_string_free(description, false);
}

TEST(test_rosters_as_people_save_them)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"username,first_name,last_name,email,section,github_id,role\n"
         "boss,T,T,,,1,teacher\nann,Anna,Lee,a@example.org,B1,7,student\n",
         "<ann|Anna Lee|ann|B1|>"},
        {"\"identifier\",\"github_username\",\"github_id\",\"name\"\n\"s1\",\"\",\"\",\"\"\n",
         "<s1||||>"},
        {"Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\n"
         "\"Lee, Anna\",41,s1,al,B1\n",
         "<41|Lee, Anna||B1|41>"},
        {"\xEF\xBB\xBFStudents;;\r\n;;\r\n ID ;ФИО;GitHub\r\n\r\n007;Ли, "
         "Анна\xC2\xA0;@ann\r\n;;\r\n",
         "<007|Ли, Анна|ann||>"},
        {"sep=\t\rname\tgithub\rAnna \"Ann\" Lee\thttps://github.com/ann/",
         "<ann|Anna \"Ann\" Lee|ann||>"},
        {"id\n-----\n# Evening group\nann\nID\nbob\n", "<ann||||><bob||||>"},
        {"repo\nhttps://me:secret@example.org/o/ann.git\n", "<ann||||>"},
        {"id,name\na,Lee, Anna\n", "line 2: there are more cells than headings"},
        {"id,name\na,x\nb,\"Lee\nc,y\n", "line 3: a quotation mark is never closed"},
        {"id,name\na,x\n\nA,y\n", "line 4: the id \"A\" is also on line 2"},
        {"id,github_id\na,1.23457E+08\n", "line 2: github_id \"1.23457E+08\""},
        {"id,name\na,\xC0\xED\xED\xE0\n", "save it as \"CSV UTF-8\""},
        {"ann,Anna Lee\n", "no header row"},
        {"id,name\n", "lists no students"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = describe_roster(cases[i].text);
        if (*cases[i].want == '<')
            assert_string_equal(got, cases[i].want);
        else
            assert_contains(got, cases[i].want);
    }
}

static char *random_text(GRand *random, int max_pieces)
{
    static const char *const pieces[] = {",", ";", "\t", "\"", "\n", "\r",
                                         " ", "я", "7",  "id", "|"};
    GString *text = g_string_new("x");
    for (int i = g_rand_int_range(random, 0, max_pieces); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(g_string_append_c(text, 'x'), false);
}

TEST(test_any_quoted_cell_comes_back_and_any_text_gets_an_answer)
{
    static const TableColumn columns[] = {
        {"id", "|id|", TABLE_TEXT}, {"name", "|name|", TABLE_TEXT}, {NULL, NULL, TABLE_TEXT}};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 1000; round++) {
        g_autofree char *cell = random_text(random, 12);
        g_autoptr(GString) quoted = g_string_new(cell);
        g_string_replace(quoted, "\"", "\"\"", 0);
        const char separator = ",;\t"[round % 3];
        g_autofree char *text =
            g_strdup_printf("id%cname\n1%c\"%s\"\n", separator, separator, quoted->str);
        g_autoptr(cJSON) rows = table_parse(text, strlen(text), columns, NULL);
        assert_int_equal(cJSON_GetArraySize(rows), 1);
        assert_string_equal(json_string(rows->child, "name", ""), cell);

        g_autofree char *noise = random_text(random, 60);
        g_autoptr(GError) error = NULL;
        g_autoptr(cJSON) anything = table_parse(noise, strlen(noise), columns, &error);
        assert_true(!anything != !error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_deadlines_are_read_one_way_or_refused),
        cmocka_unit_test(test_late_days_follow_the_wall_clock_through_a_clock_change),
        cmocka_unit_test(test_a_fault_in_a_course_file_is_named),
        cmocka_unit_test(test_groups_extensions_and_penalties_combine),
        cmocka_unit_test(test_the_starter_course_file_loads),
        cmocka_unit_test(test_rosters_as_people_save_them),
        cmocka_unit_test(test_any_quoted_cell_comes_back_and_any_text_gets_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
