#include "cli/watch.h"

#include <stdio.h>

#include "base/language.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/changes.h"
#include "report/markdown.h"
#include "report/terminal.h"
#include "review/review.h"
#include "task/watcher.h"

static char *format_run(cJSON *result, const cJSON *previous, bool as_json)
{
    g_autofree char *changes = previous ? changes_since(previous, result) : NULL;
    if (as_json) {
        json_set_string(result, "changes", changes);
        g_autofree char *line = json_print(result, false);
        return g_strconcat(line, "\n", NULL);
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *heading = g_date_time_format(now, "──────── %T ────────\n");
    g_autofree char *report = terminal_report(result, terminal_wants_colour());
    if (!changes)
        return g_strconcat(heading, report, NULL);
    g_autofree char *safe = text_for_terminal(changes);
    return g_strconcat("\n", heading, report, "\n", _("Since the last run:"), "\n", safe, NULL);
}

void watch_run(const Location *location, Task *task, Submission *first, bool as_json,
               GError **error)
{
    g_autoptr(Submission) submission = first;
    JudgeOptions options = cli_judge_options;
    options.keep_warm = true;
    g_autoptr(Judge) judge = judge_new(task, &options, error);
    g_autoptr(cJSON) previous = NULL;
    while (judge) {
        g_autoptr(cJSON) evidence = judge_one(judge, submission);
        g_autoptr(cJSON) result = review_result(task, submission, evidence);
        markdown_attach_review(result);
        g_autofree char *text = format_run(result, previous, as_json);
        if (!cli_print(text, error))
            return;
        if (!previous) {
            judge_warm_up(judge);
            fprintf(stderr, "%s\n", _("Watching for saves. Press Ctrl+C to stop."));
        }
        cJSON_Delete(previous);
        previous = g_steal_pointer(&result);
        g_autoptr(Submission) last = submission;
        submission = watcher_next(location, task, last);
    }
}
