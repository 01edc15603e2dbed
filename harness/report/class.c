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

static bool write_view(const char *folder, const char *name, GString *taken_text, GError **error)
{
    g_autoptr(GString) text = taken_text;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return text && file_update(path, text->str, text->len, error);
}

bool class_write_views(const Class *class, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *notice = class->notices; notice && *notice; notice++)
        g_ptr_array_add(notices, g_strdup(*notice));
    return write_view(folder, "gradebook.csv", gradebook_spreadsheet(class), error) &&
           write_view(folder, "gradebook-canvas.csv", gradebook_canvas(class), error) &&
           write_view(folder, "gradebook-moodle.csv", gradebook_moodle(class, notices), error) &&
           write_view(folder, "report/index.html", html_report(class, notices, error), error);
}
