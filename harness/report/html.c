/* The data has two parts, typed in page/types.d.ts: an overview that the page reads at once, and
 * records, one JSON value a line, that it reads only when they are asked for. */
#include "report/html.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/install.h"
#include "base/list.h"
#include "base/text.h"
#include "report/figures.h"
#include "report/similarity.h"
#include "submission/unit.h"
#include "task/rule.h"

enum {
    MAX_PAGE_FILE_BYTES = 1 << 20
};

typedef struct {
    GString *lines;
    int count;
    GHashTable *sources; /* GBytes -> its record's number + 1: equal files are stored once. */
} Records;

/* With no "<" in it, no text can end its script element. */
static void append_json(GString *out, const cJSON *json)
{
    g_autofree char *text = json_print(json, false);
    const char *at = text;
    for (const char *bracket; (bracket = strchr(at, '<')); at = bracket + 1) {
        g_string_append_len(out, at, bracket - at);
        g_string_append(out, "\\u003c");
    }
    g_string_append(out, at);
}

static int add_record(Records *records, const cJSON *json)
{
    append_json(records->lines, json);
    g_string_append_c(records->lines, '\n');
    return records->count++;
}

static void set_if_given(cJSON *object, const char *key, const char *value)
{
    if (value && *value)
        json_set_string(object, key, value);
}

/* Adds the value under key, if there is one, without copying it. */
static void refer_to(cJSON *object, const cJSON *from, const char *key)
{
    cJSON *value = json_get(from, key);
    if (value)
        cJSON_AddItemReferenceToObject(object, key, value);
}

static int add_source(Records *records, GBytes *bytes)
{
    const int known = GPOINTER_TO_INT(g_hash_table_lookup(records->sources, bytes));
    if (known)
        return known - 1;
    g_autofree char *text = text_from_bytes(bytes);
    g_autoptr(cJSON) json = cJSON_CreateStringReference(text);
    const int number = add_record(records, json);
    g_hash_table_insert(records->sources, g_bytes_ref(bytes), GINT_TO_POINTER(number + 1));
    return number;
}

static cJSON *describe_files(Records *records, const GPtrArray *files)
{
    cJSON *list = cJSON_CreateArray();
    size_t room = HTML_MAX_SOURCE_BYTES;
    FOR_EACH (const SourceFile, file, files) {
        const size_t size = g_bytes_get_size(file->bytes), shown = MIN(size, room);
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(file->bytes, 0, shown);
        room -= shown;
        cJSON *item = json_append_object(list);
        json_set_string(item, "path", file->path);
        json_set_number(item, "text", add_source(records, part));
        json_set_flag(item, "cut", shown < size);
    }
    return list;
}

static int add_attempts(Records *records, const ClassGrade *grade)
{
    static const char *const shown[] = {"estimate",    "verdict",    "score",    "max_score",
                                        "summary",     "checks",     "comments", "submission",
                                        "performance", "environment"};
    g_autoptr(cJSON) list = cJSON_CreateArray();
    for (size_t i = 0; i < grade->attempt_count; i++) {
        const ClassAttempt *attempt = &grade->attempts[i];
        cJSON *item = json_append_object(list);
        for (size_t j = 0; j < G_N_ELEMENTS(shown); j++)
            refer_to(item, attempt->result, shown[j]);
        set_if_given(item, "url", attempt->url);
        set_if_given(item, "time", attempt->time);
        json_set_number(item, "days_late", attempt->days_late);
        json_set_flag(item, "lateness_unknown", attempt->lateness_unknown);
        json_set_number(item, "penalty", attempt->penalty);
        json_set_flag(item, "counted", i == grade->counted);
        json_set(item, "files", describe_files(records, attempt->files));
    }
    return add_record(records, list);
}

/* For the result's performance or its estimate. */
static cJSON *describe_speed(const cJSON *result, const cJSON *figures)
{
    static const char *const shown[] = {"metric",       "shape",         "peak",
                                        "vs_plain_low", "vs_plain_high", "vs_plain"};
    cJSON *speed = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        refer_to(speed, figures, shown[i]);
    const double rate = json_number(figures, json_string(figures, "metric", ""), NAN);
    json_set_number(speed, "rate", rate);
    if (figures == json_get(result, "estimate")) {
        json_set_flag(speed, "estimated", true);
        json_set_number(speed, "peak", rate / json_number(figures, "of_peak", NAN));
        refer_to(speed, figures, "device");
    } else {
        refer_to(speed, json_get(result, "environment"), "device");
        refer_to(speed, json_get(result, "environment"), "driver");
    }
    return speed;
}

static void add_speeds(cJSON *row, const cJSON *result)
{
    const cJSON *deciding = figures_deciding(result), *measured = json_get(result, "performance");
    if (deciding)
        json_set(row, "speed", describe_speed(result, deciding));
    if (measured && measured != deciding)
        json_set(row, "measured", describe_speed(result, measured));
}

/* Each rule that the result breaks, with its worst severity: errors come first. */
static cJSON *describe_mistakes(const cJSON *result)
{
    cJSON *mistakes = cJSON_CreateObject();
    JSON_FOREACH (comment, json_get(result, "comments")) {
        const char *rule = json_string(comment, "rule", NULL);
        if (rule && !json_get(mistakes, rule) && !json_string_is(comment, "severity", "note"))
            json_set_copy(mistakes, rule, json_get(comment, "severity"));
    }
    return mistakes;
}

static cJSON *describe_grade(Records *records, const ClassGrade *grade)
{
    cJSON *row = cJSON_CreateObject();
    const ClassAttempt *attempt = class_counted_attempt(grade);
    const cJSON *result = attempt ? attempt->result : NULL;
    json_set_number(row, "score", class_shown_score(grade->score));
    json_set_string(row, "verdict", class_verdict(grade));
    json_set(row, "mistakes", describe_mistakes(result));
    if (grade->overridden) {
        json_set_string(row, "override", grade->override_reason ? grade->override_reason : "");
        json_set_number(row, "override_score", grade->score);
    }
    set_if_given(row, "handed_in", grade->handed_in);
    if (!attempt)
        return row;
    set_if_given(row, "submission", json_string(json_get(result, "submission"), "id", NULL));
    json_set_number(row, "attempts", grade->attempt_count);
    json_set_number(row, "days_late", attempt->days_late);
    json_set_flag(row, "lateness_unknown", attempt->lateness_unknown);
    json_set_number(row, "record", add_attempts(records, grade));
    add_speeds(row, result);
    return row;
}

static cJSON *describe_similar(const Class *class, size_t task)
{
    cJSON *list = cJSON_CreateArray();
    g_autoptr(GPtrArray) groups = similarity_groups(class, task);
    FOR_EACH (const SimilarGroup, group, groups) {
        cJSON *item = json_append_object(list);
        json_set_number(item, "tokens", group->tokens);
        json_set_number(item, "unusual_tokens", group->unusual_tokens);
        json_set_flag(item, "identical", group->identical);
        cJSON *students = json_set(item, "students", cJSON_CreateArray());
        FOR_VALUES (const size_t, student, group->students)
            cJSON_AddItemToArray(students, cJSON_CreateNumber(*student));
    }
    return list;
}

static cJSON *describe_rules(void)
{
    cJSON *titles = cJSON_CreateObject();
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        json_set_string(titles, rule_name(rule), rule_title(rule));
    return titles;
}

static cJSON *describe_class(Records *records, const Class *class)
{
    cJSON *overview = cJSON_CreateObject();
    set_if_given(overview, "title", class->title);
    json_set_string(overview, "version", install_version());
    cJSON *lines = json_set(overview, "notices", cJSON_CreateArray());
    FOR_EACH (const char, notice, class->notices) {
        g_autofree char *line = text_printable(notice);
        cJSON_AddItemToArray(lines, cJSON_CreateString(line));
    }
    json_set(overview, "rule_titles", describe_rules());
    json_set_copy(overview, "unapplied_overrides", class->unapplied_overrides);
    cJSON *tasks = json_set(overview, "tasks", cJSON_CreateArray());
    for (size_t i = 0; i < class->task_count; i++) {
        cJSON *task = json_append_object(tasks);
        json_set_string(task, "name", class->tasks[i].name);
        json_set_number(task, "points", class_shown_score(class->tasks[i].points));
        json_set_number(task, "most_points", 2 * class->tasks[i].points);
        json_set(task, "similar", describe_similar(class, i));
    }
    cJSON *students = json_set(overview, "students", cJSON_CreateArray());
    for (size_t i = 0; i < class->student_count; i++) {
        const ClassStudent *student = &class->students[i];
        cJSON *item = json_append_object(students);
        json_set_string(item, "id", student->person.id);
        set_if_given(item, "name", student->person.name);
        set_if_given(item, "group", student->person.group);
        set_if_given(item, "email", student->person.email);
        set_if_given(item, "login", student->person.login);
        cJSON *grades = json_set(item, "grades", cJSON_CreateArray());
        for (size_t j = 0; j < class->task_count; j++)
            cJSON_AddItemToArray(grades, describe_grade(records, &student->grades[j]));
    }
    return overview;
}

static cJSON *describe_downloads(Records *records, const HtmlDownload *downloads)
{
    cJSON *list = cJSON_CreateArray();
    for (const HtmlDownload *download = downloads; download->label; download++) {
        g_autoptr(cJSON) text = cJSON_CreateStringReference(download->text->str);
        cJSON *item = json_append_object(list);
        json_set_string(item, "label", download->label);
        json_set_string(item, "name", download->name);
        json_set_number(item, "text", add_record(records, text));
    }
    return list;
}

/* The page's files with that ending, one after another. */
static GString *read_page_files(const char *ending, GError **error)
{
    const char *folder = install_data_path("report");
    g_autoptr(GPtrArray) names = file_list(folder);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, name, names) {
        if (!g_str_has_suffix(name, ending))
            continue;
        g_autoptr(GBytes) bytes = file_read(file_join(folder, name), MAX_PAGE_FILE_BYTES, error);
        if (!bytes)
            return NULL;
        g_string_append(text, g_bytes_get_data(bytes, NULL));
    }
    if (text->len)
        return g_steal_pointer(&text);
    return error_set_null(error, ERROR_MACHINE, "%s has no %s file: install clgrade again", folder,
                          ending);
}

/* The page's content security policy lets only the script with this hash run. */
static char *policy_hash(const GString *script)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script->str, script->len);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

GString *html_report(const Class *class, const HtmlDownload *downloads, GError **error)
{
    g_autoptr(GString) page = read_page_files(".html", error);
    g_autoptr(GString) style = page ? read_page_files(".css", error) : NULL;
    g_autoptr(GString) script = style ? read_page_files(".js", error) : NULL;
    if (!script)
        return NULL;
    g_autofree char *hash = policy_hash(script);
    g_string_replace(page, "{{script-hash}}", hash, 1);
    g_string_replace(page, "{{style}}", style->str, 1);
    g_string_replace(page, "{{script}}", script->str, 1);

    /* The data goes last, so that nothing in it is taken for a placeholder. */
    g_string_append(page, "<script id=\"records\" type=\"text/plain\">");
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Records records = {.lines = page, .sources = sources};
    g_autoptr(cJSON) overview = describe_class(&records, class);
    json_set(overview, "downloads", describe_downloads(&records, downloads));
    g_string_append(page, "</script>\n<script id=\"overview\" type=\"application/json\">");
    append_json(page, overview);
    g_string_append(page, "</script>\n");
    return g_steal_pointer(&page);
}
