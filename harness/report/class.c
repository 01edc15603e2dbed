#include "report/class.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "report/gradebook.h"
#include "report/html.h"

const ClassAttempt *class_counted_attempt(const ClassGrade *grade)
{
    return grade->counted < grade->attempt_count ? &grade->attempts[grade->counted] : NULL;
}

const char *class_verdict(const ClassGrade *grade)
{
    const ClassAttempt *attempt = class_counted_attempt(grade);
    return json_string(attempt ? attempt->result : NULL, "verdict",
                       isnan(grade->score) ? "needs_review" : "not_submitted");
}

double class_shown_score(double score)
{
    g_autofree char *digits = isnan(score) ? NULL : text_score(score);
    return digits ? g_ascii_strtod(digits, NULL) : NAN;
}

static bool write_view(const char *folder, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return file_update(path, text->str, text->len, error);
}

bool class_write_views(const Class *class, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *notice = class->notices; notice && *notice; notice++)
        g_ptr_array_add(notices, g_strdup(*notice));
    g_autoptr(GString) spreadsheet = gradebook_spreadsheet(class);
    g_autoptr(GString) canvas = gradebook_canvas(class);
    g_autoptr(GString) moodle = gradebook_moodle(class, notices);
    const HtmlDownload gradebooks[] = {{"Gradebook", "gradebook.csv", spreadsheet},
                                       {"Canvas", "gradebook-canvas.csv", canvas},
                                       {"Moodle", "gradebook-moodle.csv", moodle},
                                       {NULL, NULL, NULL}};
    for (const HtmlDownload *gradebook = gradebooks; gradebook->label; gradebook++)
        if (!write_view(folder, gradebook->name, gradebook->text, error))
            return false;
    g_autoptr(GString) page = html_report(class, notices, gradebooks, error);
    return page && write_view(folder, "report/index.html", page, error);
}
