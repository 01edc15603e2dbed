#include "cli/watch.h"

#include <stdio.h>

#include "base/error.h"
#include "base/language.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/watcher.h"
#include "report/changes.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"

typedef struct {
    const Task *task;
    Submission *submission;
    cJSON *previous; /* The last run's result. */
    cJSON *shown;    /* This run's, when its verdict has been shown ahead of its figures. */
    GError *error;
} Watch;

static void print(Watch *watch, char *taken_text)
{
    g_autofree char *text = taken_text;
    if (!watch->error)
        cli_print(text, &watch->error);
}

static void show_json(Watch *watch, cJSON *result)
{
    if (watch->previous) {
        g_autofree char *grade = changes_in_grade(watch->previous, result);
        g_autofree char *speed = changes_in_speed(watch->previous, result);
        json_set_printf(result, "changes", "%s%s", grade, speed);
    }
    markdown_attach_review(result);
    g_autofree char *line = json_print(result, false);
    print(watch, g_strconcat(line, "\n", NULL));
}

static void show_verdict(Watch *watch, cJSON *result)
{
    if (cli_json) {
        show_json(watch, result);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    print(watch, g_date_time_format(now, "\n──────── %T ────────\n"));
    g_autoptr(cJSON) untimed = cJSON_Duplicate(result, true);
    json_set(untimed, "performance", NULL);
    json_set(untimed, "estimate", NULL);
    print(watch, terminal_report(untimed, terminal_wants_colour()));
    if (watch->previous) {
        g_autofree char *changes = changes_in_grade(watch->previous, result);
        print(watch, g_strdup_printf("\n%s\n", _("Since the last run:")));
        print(watch, text_for_terminal(changes));
    }
}

static void show_preview(const Evidence *evidence, void *context)
{
    Watch *watch = context;
    cJSON_Delete(watch->shown);
    watch->shown = review_result(watch->task, watch->submission, evidence);
    show_verdict(watch, watch->shown);
}

/* From the grader's callback, so that nobody waits while its workers are cleared away. */
static bool show_run(size_t index G_GNUC_UNUSED, Evidence *taken_evidence, void *context)
{
    Watch *watch = context;
    g_autoptr(Evidence) evidence = taken_evidence;
    g_autoptr(cJSON) shown = g_steal_pointer(&watch->shown);
    cJSON *result = review_result(watch->task, watch->submission, evidence);
    if (!json_string_is(shown, "summary", json_string(result, "summary", "")))
        show_verdict(watch, result);
    if (!cli_json && json_get(result, "estimate")) {
        print(watch, changes_in_speed(watch->previous, result));
        print(watch, g_strdup("\n"));
        print(watch, terminal_figures(result, terminal_wants_colour()));
    }
    cJSON_Delete(watch->previous);
    watch->previous = result;
    return true;
}

bool watch_run(const Location *location, Task *task, Submission *first, GError **error)
{
    Watch watch = {.task = task, .submission = first};
    GradeOptions options = cli_grade_options;
    options.keep_warm = true;
    options.preview = task->host ? NULL : show_preview;
    options.preview_data = &watch;
    g_autoptr(Grader) grader = grader_new(task, &options, &watch.error);
    for (bool is_first = true; grader; is_first = false) {
        grader_run(grader, &watch.submission, 1, show_run, &watch);
        if (watch.error)
            break;
        grader_warm_up(grader);
        if (is_first)
            fprintf(stderr, "%s\n", _("Watching for saves. Press Ctrl+C to stop."));
        g_autoptr(Submission) last = watch.submission;
        watch.submission = watcher_next(location, task, last);
    }
    submission_free(watch.submission);
    cJSON_Delete(watch.previous);
    return error_pass(error, &watch.error);
}
