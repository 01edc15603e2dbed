#include "batch/summary.h"

#include "base/text.h"
#include "batch/absence.h"
#include "batch/index.h"
#include "batch/students.h"

enum {
    MAX_CAUSES_SHOWN = 20,
    MAX_IDS_SHOWN = 5,
    MAX_CAUSE_BYTES = 300
};

static const char *const VERDICTS[] = {
    "accepted",    "too_slow",      "unsafe",       "wrong_answer", "crashed",
    "timeout",     "bad_signature", "build_error",  "over_limit",   "not_submitted",
    "unsupported", "needs_review",  "grader_error",
};

typedef struct {
    size_t by_verdict[G_N_ELEMENTS(VERDICTS)];
    size_t submissions, versions, absent, late, lateness_unknown, ungraded;
    bool awaits_instructor;
    cJSON *ids_by_cause;
} Tally;

static void note_cause(Tally *tally, const char *id, const char *message)
{
    g_autofree char *cause = g_strdelimit(text_shorten(message, MAX_CAUSE_BYTES), "\n", ' ');
    cJSON *ids = json_get(tally->ids_by_cause, cause);
    if (!ids && cJSON_GetArraySize(tally->ids_by_cause) < MAX_CAUSES_SHOWN)
        ids = json_set(tally->ids_by_cause, cause, cJSON_CreateArray());
    if (ids)
        cJSON_AddItemToArray(ids, cJSON_CreateString(id));
}

static void count_result(Tally *tally, const char *id, const cJSON *result)
{
    const bool is_version = json_get(json_get(result, "submission"), "version_of");
    tally->submissions++;
    tally->versions += is_version;
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++)
        tally->by_verdict[i] += json_string_is(result, "verdict", VERDICTS[i]);
    tally->late += json_string_is(json_get(result, "late"), "status", "late");
    tally->lateness_unknown += json_string_is(json_get(result, "late"), "status", "unknown");
    tally->ungraded += !json_get(result, "score");
    tally->awaits_instructor |=
        !json_get(result, "score") && !json_string_is(result, "verdict", "grader_error");
    /* Many missing kernels usually mean a wrong path or branch in the course file. */
    if (!json_get(result, "score") || json_string_is(result, "verdict", "not_submitted"))
        note_cause(tally, id,
                   json_string(json_first(json_get(result, "comments")), "message",
                               json_string(result, "summary", "")));
}

static void append_causes(GString *text, const cJSON *ids_by_cause)
{
    JSON_FOREACH (ids, ids_by_cause) {
        int shown = 0;
        for (const cJSON *id = ids->child; id && shown < MAX_IDS_SHOWN; id = id->next)
            g_string_append_printf(text, "%s%s", shown++ ? ", " : "  ", id->valuestring);
        if (cJSON_GetArraySize(ids) > shown)
            g_string_append_printf(text, " and %d more", cJSON_GetArraySize(ids) - shown);
        g_string_append_printf(text, ": %s\n", ids->string);
    }
    if (cJSON_GetArraySize(ids_by_cause) == MAX_CAUSES_SHOWN)
        g_string_append(text, "  The report has any other causes.\n");
}

static void append_count(GString *text, size_t count, const char *label)
{
    if (count)
        g_string_append_printf(text, "%7zu  %s\n", count, label);
}

static void count_students(Tally *tally, Ledger *ledger, const char *task)
{
    const cJSON *entry = index_task(ledger_index(ledger), task);
    const cJSON *students = json_get(ledger_index(ledger), "students");
    /* A shard does not know who is absent. */
    const bool is_whole = !json_get(ledger_index(ledger), "shard");
    g_autoptr(GHashTable) in_doubt = absence_in_doubt(students, entry);
    JSON_FOREACH (student, students) {
        const cJSON *ids = student_attempts(student, task);
        tally->absent += is_whole && !json_first(ids);
        if (is_whole && g_hash_table_contains(in_doubt, student)) {
            note_cause(tally, json_string(student, "id", ""),
                       absence_doubt_of_task(entry)
                           ?: json_flag(student_grade(student, task), "is_lost")
                              ? "No score until their work is graded again."
                              : "No score, since their work may be in another row.");
            tally->awaits_instructor = true;
        }
        JSON_FOREACH (id, ids) {
            const LedgerAttempt *attempt = ledger_attempt(ledger, task, id->valuestring, NULL);
            count_result(tally, id->valuestring, attempt ? attempt->result : NULL);
        }
    }
}

static void append_advice(GString *text, const Tally *tally)
{
    if (tally->lateness_unknown)
        g_string_append(text, "  Only GitHub's times are trusted. Give others in overrides.csv, "
                              "under \"handed in\".\n");
    if (tally->awaits_instructor)
        g_string_append(
            text, "  To set a score yourself, put student,task,score,reason in overrides.csv,\n"
                  "  beside the course file or the gradebook, and run this again.\n");
}

static size_t append_task(GString *text, Ledger *ledger, const char *task)
{
    g_autoptr(cJSON) ids_by_cause = cJSON_CreateObject();
    Tally tally = {.ids_by_cause = ids_by_cause};
    count_students(&tally, ledger, task);
    g_string_append_printf(text, "%s%s: %zu submission%s\n", text->len ? "\n" : "", task,
                           tally.submissions, tally.submissions == 1 ? "" : "s");
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++)
        append_count(text, tally.by_verdict[i], VERDICTS[i]);
    append_count(text, tally.versions, "of them earlier versions, which compete with late ones");
    append_count(text, tally.late, "of them late");
    append_count(text, tally.lateness_unknown, "of them with unknown lateness, and no penalty");
    append_count(text, tally.absent, "more on the list have no submission");
    append_causes(text, ids_by_cause);
    append_advice(text, &tally);
    return tally.ungraded;
}

char *summary_text(Ledger *ledger, const char *const *tasks, const GPtrArray *notices,
                   size_t *ungraded)
{
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_FOREACH (notice, json_get(ledger_index(ledger), "notices"))
        g_string_append_printf(text, "%s\n", cJSON_GetStringValue(notice) ?: "");
    for (guint i = 0; i < notices->len; i++)
        g_string_append_printf(text, "%s\n", (char *)notices->pdata[i]);
    JSON_FOREACH (task, json_get(ledger_index(ledger), "tasks")) {
        const char *name = json_string(task, "name", "");
        if (!tasks || g_strv_contains(tasks, name))
            *ungraded += append_task(text, ledger, name);
    }
    g_autofree char *gradebook = g_build_filename(ledger_folder(ledger), "gradebook.csv", NULL);
    g_autofree char *report = g_build_filename(ledger_folder(ledger), "report/index.html", NULL);
    const char *shard = json_string(ledger_index(ledger), "shard", NULL);
    if (shard)
        g_string_append_printf(text, "\nThis is shard %s; clgrade merge writes the gradebook.\n",
                               shard);
    else
        g_string_append_printf(text, "\nGradebook: %s\nReport:    %s\n", gradebook, report);
    return text_for_terminal(text->str);
}
