#include "report/class_files.h"

#include "base/file.h"
#include "report/gradebook.h"
#include "report/gradebook_files.h"

bool class_write_files(Class *class, const char *folder, GError **error)
{
    g_autoptr(GString) spreadsheet = gradebook_spreadsheet(class);
    g_autoptr(GString) canvas = gradebook_canvas(class);
    g_autoptr(GString) moodle = gradebook_moodle(class, class->notices);
    const HtmlDownload gradebooks[] = {{"Gradebook", "gradebook.csv", spreadsheet},
                                       {"Canvas", "gradebook-canvas.csv", canvas},
                                       {"Moodle", "gradebook-moodle.csv", moodle},
                                       {NULL, NULL, NULL}};
    if (!gradebook_write_files(class, gradebooks, folder, class->notices, error))
        return false;
    g_autoptr(GString) page = html_report(class, gradebooks, error);
    return page && file_update(file_join(folder, "report/index.html"), page->str, page->len, error);
}
