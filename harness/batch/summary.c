#include "batch/summary.h"

#include "base/text.h"

enum {
    MAX_CAUSES_SHOWN = 20,
    MAX_CAUSE_BYTES = 300
};

static const char *const VERDICTS[] = {
    "accepted",    "too_slow",      "unsafe",       "wrong_answer", "crashed",
    "timeout",     "bad_signature", "build_error",  "over_limit",   "not_submitted",
    "unsupported", "needs_review",  "grader_error",
};

typedef struct {
    size_t by_verdict[G_N_ELEMENTS(VERDICTS)];
    size_t submissions, absent, late, lateness_unknown, ungraded;
    cJSON *ids_by_cause;
} Tally;

static void note_cause(Tally *tally, const char *id, const cJSON *result)
{
    const char *message = json_string(json_first(json_get(result, "comments")), "message",
                                      json_string(result, "summary", ""));
    g_autofree char *cause = g_strdelimit(text_shorten(message, MAX_CAUSE_BYTES), "\n", ' ');
    cJSON *ids = json_get(tally->ids_by_cause, cause);
    if (!ids && cJSON_GetArraySize(tally->ids_by_cause) < MAX_CAUSES_SHOWN)
        ids = json_set(tally->ids_by_cause, cause, cJSON_CreateArray());
    if (ids)
        cJSON_AddItemToArray(ids, cJSON_CreateString(id));
}

static void count_result(Tally *tally, const char *id, const cJSON *result)
{
    tally->submissions++;
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++)
        tally->by_verdict[i] += json_string_is(result, "verdict", VERDICTS[i]);
    tally->late += json_string_is(json_get(result, "late"), "status", "late");
    tally->lateness_unknown += json_string_is(json_get(result, "late"), "status", "unknown");
    tally->ungraded += !json_get(result, "score");
    /* Many missing kernels usually mean a wrong path or branch in the course file. */
    if (!json_get(result, "score") || json_string_is(result, "verdict", "not_submitted"))
        note_cause(tally, id, result);
}

static void append_causes(GString *text, const cJSON *ids_by_cause)
{
    JSON_FOREACH (ids, ids_by_cause) {
        g_string_append_printf(text, "  %s", ids->child->valuestring);
        if (ids->child->next)
            g_string_append_printf(text, " and %d more", cJSON_GetArraySize(ids) - 1);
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

static size_t append_task(GString *text, Ledger *ledger, const char *task)
{
    g_autoptr(cJSON) ids_by_cause = cJSON_CreateObject();
    Tally tally = {.ids_by_cause = ids_by_cause};
    JSON_FOREACH (student, json_get(ledger_index(ledger), "students")) {
        const cJSON *ids = json_get(json_get(json_get(student, "grades"), task), "attempts");
        tally.absent += !json_first(ids);
        JSON_FOREACH (id, ids) {
            const LedgerAttempt *attempt = ledger_attempt(ledger, task, id->valuestring, NULL);
            count_result(&tally, id->valuestring, attempt ? attempt->result : NULL);
        }
    }
    g_string_append_printf(text, "%s%s: %zu submission%s\n", text->len ? "\n" : "", task,
                           tally.submissions, tally.submissions == 1 ? "" : "s");
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICTS); i++)
        append_count(text, tally.by_verdict[i], VERDICTS[i]);
    append_count(text, tally.late, "of them late");
    append_count(text, tally.lateness_unknown, "of them with unknown lateness, and no penalty");
    if (!json_get(ledger_index(ledger), "shard"))
        append_count(text, tally.absent, "more on the list have no submission");
    append_causes(text, ids_by_cause);
    return tally.ungraded;
}

char *summary_text(Ledger *ledger, const char *const *tasks, size_t *ungraded)
{
    g_autoptr(GString) text = g_string_new(NULL);
    JSON_FOREACH (notice, json_get(ledger_index(ledger), "notices"))
        g_string_append_printf(text, "%s\n", cJSON_GetStringValue(notice) ?: "");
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
