#include "batch/summary.h"

#include "base/file.h"
#include "base/text.h"
#include "review/results.h"
#include "review/verdict.h"

enum {
    MAX_CAUSES_SHOWN = 20,
    MAX_IDS_SHOWN = 5,
    MAX_CAUSE_BYTES = 300
};

typedef struct {
    size_t by_verdict[VERDICT_GRADER_ERROR + 1];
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

static void count_attempt(Tally *tally, const ClassAttempt *attempt)
{
    const cJSON *result = attempt->result, *submission = json_get(result, "submission");
    tally->submissions++;
    tally->versions += json_get(submission, "version_of") != NULL;
    tally->by_verdict[result_verdict(result)]++;
    tally->late += attempt->days_late > 0;
    tally->lateness_unknown += attempt->lateness_unknown;
    tally->ungraded += !json_get(result, "score");
    tally->awaits_instructor |=
        !json_get(result, "score") && !json_string_is(result, "verdict", "grader_error");
    /* Many missing kernels usually mean a wrong path or branch in the course file. */
    if (!json_get(result, "score") || json_string_is(result, "verdict", "not_submitted"))
        note_cause(tally, json_string(submission, "id", ""),
                   json_string(result_comment(result, NULL), "message",
                               json_string(result, "summary", "")));
}

static void append_causes(GString *text, const cJSON *ids_by_cause)
{
    JSON_FOREACH (cause, ids_by_cause) {
        g_autoptr(GPtrArray) ids = g_ptr_array_new();
        JSON_FOREACH (id, cause)
            g_ptr_array_add(ids, id->valuestring);
        g_string_append_printf(text, "  %s: %s\n", text_list_join(ids, MAX_IDS_SHOWN),
                               cause->string);
    }
    if (cJSON_GetArraySize(ids_by_cause) == MAX_CAUSES_SHOWN)
        g_string_append(text, "  The report has any other causes.\n");
}

static void append_count(GString *text, size_t count, const char *label)
{
    if (count)
        g_string_append_printf(text, "%7zu  %s\n", count, label);
}

static void count_student(Tally *tally, const ClassStudent *student, size_t task, bool is_shard)
{
    const ClassGrade *grade = &student->grades[task];
    for (size_t i = 0; i < grade->attempt_count; i++)
        count_attempt(tally, &grade->attempts[i]);
    /* A shard does not know who is absent. */
    tally->absent += !is_shard && !grade->attempt_count;
    if (!is_shard && grade->doubt) {
        note_cause(tally, student->person.id, grade->doubt);
        tally->awaits_instructor = true;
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

static size_t append_task(GString *text, const Class *class, size_t task, bool is_shard)
{
    g_autoptr(cJSON) ids_by_cause = cJSON_CreateObject();
    Tally tally = {.ids_by_cause = ids_by_cause};
    for (size_t i = 0; i < class->student_count; i++)
        count_student(&tally, &class->students[i], task, is_shard);
    g_string_append_printf(text, "%s%s: %zu submission%s\n", text->len ? "\n" : "",
                           class->tasks[task].name, tally.submissions,
                           tally.submissions == 1 ? "" : "s");
    for (Verdict verdict = VERDICT_ACCEPTED; verdict <= VERDICT_GRADER_ERROR; verdict++)
        append_count(text, tally.by_verdict[verdict], verdict_name(verdict));
    append_count(text, tally.versions, "of them earlier versions, which compete with late ones");
    append_count(text, tally.late, "of them late");
    append_count(text, tally.lateness_unknown, "of them with unknown lateness, and no penalty");
    append_count(text, tally.absent, "more on the list have no submission");
    append_causes(text, ids_by_cause);
    append_advice(text, &tally);
    return tally.ungraded;
}

char *summary_text(const Batch *batch, const Class *class, size_t *ungraded)
{
    const Shard shard = batch->index->shard;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, notice, class->notices)
        g_string_append_printf(text, "%s\n", notice);
    for (size_t i = 0; i < class->task_count; i++)
        if (!batch->graded->len ||
            g_ptr_array_find(batch->graded, index_task(batch->index, class->tasks[i].name), NULL))
            *ungraded += append_task(text, class, i, shard.count);
    if (shard.count)
        g_string_append_printf(text, "\nThis is shard %d/%d; clgrade merge writes the gradebook.\n",
                               shard.number, shard.count);
    else
        g_string_append_printf(text, "\nGradebook: %s\nReport:    %s\n",
                               file_join(batch->options->out, "gradebook.csv"),
                               file_join(batch->options->out, "report/index.html"));
    return text_for_terminal(text->str);
}
