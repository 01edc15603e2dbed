#include "report/class.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "report/gradebook.h"
#include "report/gradebook_files.h"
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

bool class_write_views(const Class *class, const char *folder, GPtrArray *new_notices,
                       GError **error)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *notice = class->notices; notice && *notice; notice++)
        g_ptr_array_add(notices, g_strdup(*notice));
    const guint known = notices->len;
    g_autoptr(GString) spreadsheet = gradebook_spreadsheet(class);
    g_autoptr(GString) canvas = gradebook_canvas(class);
    g_autoptr(GString) moodle = gradebook_moodle(class, notices);
    const HtmlDownload gradebooks[] = {{"Gradebook", "gradebook.csv", spreadsheet},
                                       {"Canvas", "gradebook-canvas.csv", canvas},
                                       {"Moodle", "gradebook-moodle.csv", moodle},
                                       {NULL, NULL, NULL}};
    if (!gradebook_write_files(class, gradebooks, folder, notices, error))
        return false;
    for (guint i = known; new_notices && i < notices->len; i++)
        g_ptr_array_add(new_notices, g_strdup(notices->pdata[i]));
    g_autoptr(GString) page = html_report(class, notices, gradebooks, error);
    g_autofree char *path = g_build_filename(folder, "report/index.html", NULL);
    return page && file_update(path, page->str, page->len, error);
}
