#include "report/graders.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/language.h"
#include "base/text.h"
#include "report/figures.h"
#include "review/results.h"

enum {
    MAX_RELEASE_BYTES = 120000, /* GitHub takes 125,000 characters, and the runner adds a note. */
};

/* Classroom 50's runner gives these. A second variable stands in for a missing first. */
static const struct {
    const char *key, *variable, *other_variable;
} classroom_fields[] = {
    {"classroom", "CLASSROOM", NULL},
    {"assignment", "ASSIGNMENT", NULL},
    {"assignment_type", "ASSIGNMENT_TYPE", "MODE"},
    {"owner", "OWNER", "USERNAME"},
    {"submission", "SUBMISSION_TAG", NULL},
    {"commit", "COMMIT_URL", NULL},
    {"release", "RELEASE_URL", NULL},
    {"review", "REVIEW_URL", "COMMIT_URL"},
};

static const char *variable_value(const char *name)
{
    const char *value = name ? g_getenv(name) : NULL;
    return value && *value ? value : NULL;
}

static cJSON *classroom_identity(GError **error)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    json_set_string(json, "schema", "classroom50/result/v1");
    for (size_t i = 0; i < G_N_ELEMENTS(classroom_fields); i++) {
        const char *value = variable_value(classroom_fields[i].variable)
                                ?: variable_value(classroom_fields[i].other_variable);
        if (!value)
            return error_set_null(
                error, ERROR_USAGE,
                "--format classroom50 needs the variable %s, which Classroom 50's runner sets",
                classroom_fields[i].variable);
        json_set_string(json, classroom_fields[i].key, value);
    }
    if (g_str_has_prefix(json_string(json, "submission", ""), "submit/"))
        return g_steal_pointer(&json);
    return error_set_null(error, ERROR_USAGE, "SUBMISSION_TAG must start with submit/");
}

static char *plain_report(const cJSON *result)
{
    g_autoptr(GString) out = g_string_new(json_string(result, "summary", ""));
    JSON_FOREACH (comment, json_get(result, "comments")) {
        g_string_append(out, "\n\n");
        if (json_get(comment, "path"))
            g_string_append_printf(out, "%s: ", result_place(comment));
        g_string_append(out, json_string(comment, "message", ""));
        if (json_string(comment, "detail", NULL))
            g_string_append_printf(out, "\n%s", json_string(comment, "detail", NULL));
    }
    return text_printable(out->str);
}

static const char *check_title(const cJSON *check)
{
    return json_string(check, "title", json_string(check, "name", ""));
}

static bool is_whole(double number)
{
    return fabs(number - round(number)) < 1e-6;
}

/* Classroom 50 takes whole numbers. The factor comes from the rubric alone, so that it is the same
 * for every student. */
static double whole_number_factor(const cJSON *result, const Task *task)
{
    for (int factor = 1; factor < 100; factor *= 10) {
        bool fits = is_whole(task->rubric.partly_correct * factor);
        JSON_FOREACH (check, json_get(result, "checks"))
            fits &= is_whole(json_number(check, "max_score", 0) * factor);
        if (fits)
            return factor;
    }
    return 100;
}

static void set_whole_scores(cJSON *to, const cJSON *from, double factor)
{
    json_set_number(to, "score", round(json_number(from, "score", 0) * factor));
    json_set_number(to, "max-score", round(json_number(from, "max_score", 0) * factor));
}

static cJSON *to_classroom50(const cJSON *result, const Task *task, GError **error)
{
    cJSON *json = classroom_identity(error);
    if (!json)
        return NULL;
    /* The runner replaces this with the time of the submission. */
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    json_set_string(json, "datetime", time);
    const double factor = whole_number_factor(result, task);
    set_whole_scores(json, result, factor);

    g_autofree char *report = plain_report(result);
    cJSON *tests = json_set(json, "tests", cJSON_CreateArray());
    JSON_FOREACH (check, json_get(result, "checks")) {
        cJSON *test = json_append_object(tests);
        json_set_string(test, "test-name", check_title(check));
        json_set_flag(test, "passed", json_string_is(check, "status", "passed"));
        set_whole_scores(test, check, factor);
        if (json_string_is(check, "status", "failed"))
            json_set_string(test, "output", report);
    }
    return json;
}

static void add_leaderboard(cJSON *json, const cJSON *performance)
{
    const char *metric = json_string(performance, "metric", "gb_per_s");
    if (!json_get(performance, metric))
        return;
    cJSON *entry = json_append_object(json_set(json, "leaderboard", cJSON_CreateArray()));
    json_set_printf(entry, "name", "%s%s",
                    g_str_equal(metric, "gflops")       ? "GFlops"
                    : g_str_equal(metric, "keys_per_s") ? "keys/s"
                                                        : "GB/s",
                    json_get(performance, "decides") ? " (estimate)" : "");
    json_set_copy(entry, "value", json_get(performance, metric));
    json_set_string(entry, "order", "desc");
}

static cJSON *to_gradescope(const cJSON *result)
{
    cJSON *json = cJSON_CreateObject();
    g_autofree char *report = plain_report(result);
    json_set_copy(json, "score", json_get(result, "score"));
    json_set_string(json, "output", report);
    /* The default format renders HTML, and the report quotes the submission. */
    json_set_string(json, "output_format", "text");
    cJSON *tests = json_set(json, "tests", cJSON_CreateArray());
    JSON_FOREACH (check, json_get(result, "checks")) {
        cJSON *test = json_append_object(tests);
        json_set_string(test, "name", check_title(check));
        json_set_number(test, "score", json_number(check, "score", 0));
        json_set_number(test, "max_score", json_number(check, "max_score", 0));
        json_set_string(test, "status",
                        json_string_is(check, "status", "passed") ? "passed" : "failed");
        if (json_string_is(check, "status", "skipped")) {
            json_set_string(test, "output", _("This check was not run."));
            json_set_string(test, "output_format", "text");
        }
    }
    if (json_string_is(result, "verdict", "accepted"))
        add_leaderboard(json, figures_deciding(result));
    return json;
}

bool graders_check_format(const char *format, GError **error)
{
    if (!g_str_equal(format, "classroom50"))
        return g_str_equal(format, "gradescope") ||
               error_set(error, ERROR_USAGE, "unknown format \"%s\": use gradescope or classroom50",
                         format);
    g_autoptr(cJSON) identity = classroom_identity(error);
    return identity;
}

bool graders_write_review(const char *format, const cJSON *result, GError **error)
{
    g_autofree char *body = text_shorten(json_string(result, "review", ""), MAX_RELEASE_BYTES);
    return !g_str_equal(format, "classroom50") ||
           file_write("release-body.md", body, strlen(body), error);
}

cJSON *graders_convert(const char *format, const cJSON *result, const Task *task, GError **error)
{
    if (!json_get(result, "score")) {
        g_autofree char *report = plain_report(result);
        return error_set_null(error, ERROR_MACHINE, "not graded (%s): %s",
                              json_string(result, "verdict", ""), report);
    }
    return g_str_equal(format, "gradescope") ? to_gradescope(result)
                                             : to_classroom50(result, task, error);
}
