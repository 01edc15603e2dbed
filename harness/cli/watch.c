#include "cli/watch.h"

#include <stdio.h>

#include "base/error.h"
#include "base/language.h"
#include "base/list.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/changes.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"

enum {
    LEAST_PAUSE_US = 8 * 1000,
    /* Pauses are this many times the reading, so that a large tree does not keep a core busy. */
    IDLE_FACTOR = 20,
    /* An editor that replaces a file leaves it missing or empty for a moment. */
    GRACE_US = 300 * 1000,
};

static bool is_same(const Submission *a, const Submission *b)
{
    return a->state == b->state && a->sha256 == b->sha256 && a->problem == b->problem &&
           a->doubt == b->doubt;
}

static bool looks_half_saved(const Submission *submission, const Submission *last)
{
    FOR_EACH (const SourceFile, before, last->files) {
        const SourceFile *now = submission_file(submission, before->path);
        if (!now || (!g_bytes_get_size(now->bytes) && g_bytes_get_size(before->bytes)))
            return true;
    }
    return false;
}

static Submission *read_now(const Location *location, Task *task, const char *id)
{
    g_autoptr(GError) error = NULL;
    Submission *submission = locate_submission(location, &task, &error);
    if (submission)
        return submission;
    error->code = ERROR_MISSING;
    return submission_from_error(id, error);
}

/* Returns once the files have settled on something that differs from last. It looks at them many
 * times a second, which also works where inotify does not: on shared folders of WSL, containers and
 * networks. */
static Submission *next_version(const Location *location, Task *task, const Submission *last)
{
    g_autoptr(Submission) seen = NULL;
    for (gint64 seen_at = 0;;) {
        const gint64 start = g_get_monotonic_time();
        g_autoptr(Submission) now = read_now(location, task, last->id);
        const gint64 reading = g_get_monotonic_time() - start;
        if (is_same(now, last)) {
            g_clear_pointer(&seen, submission_free);
            g_usleep(CLAMP(IDLE_FACTOR * reading, LEAST_PAUSE_US, G_USEC_PER_SEC));
            continue;
        }
        if (!seen || !is_same(now, seen)) {
            g_clear_pointer(&seen, submission_free);
            seen = g_steal_pointer(&now);
            seen_at = start;
        } else if (!looks_half_saved(seen, last) || start - seen_at > GRACE_US) {
            return g_steal_pointer(&seen);
        }
        g_usleep(LEAST_PAUSE_US / 2);
    }
}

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
        watch.submission = next_version(location, task, last);
    }
    submission_free(watch.submission);
    cJSON_Delete(watch.previous);
    return error_pass(error, &watch.error);
}
