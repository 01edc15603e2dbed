#include "report/class_files.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "report/gradebook.h"
#include "report/html.h"

enum {
    GRADEBOOK_MAX_BYTES = 256 << 20,
    RECORD_MAX_BYTES = 1 << 20,
};

typedef struct {
    const char *folder;
    cJSON *before, *now; /* File name -> the hash of what clgrade wrote there. */
    GPtrArray *notices;
} Writer;

bool gradebook_is_file_name(const char *name)
{
    return text_has_match(name, "^gradebook(-(canvas|moodle)(-.+)?)?\\.csv$");
}

/* new_hash is of the text that is about to replace the file, or NULL. */
static bool save_if_edited(Writer *writer, const char *name, const char *new_hash, GError **error)
{
    const char *path = file_join(writer->folder, name);
    g_autoptr(GBytes) bytes = file_read(path, GRADEBOOK_MAX_BYTES, NULL);
    const char *hash = bytes ? text_hash_bytes(bytes) : NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        (hash && (g_strcmp0(hash, new_hash) == 0 || json_string_is(writer->before, name, hash))))
        return true;
    const char *folder = file_join(writer->folder, "edited");
    const char *copy = NULL;
    for (int number = 1; !copy || g_file_test(copy, G_FILE_TEST_EXISTS); number++)
        copy = text_keep(g_strdup_printf("%s/%d-%s", folder, number, name));
    if (g_mkdir_with_parents(folder, 0777) != 0 || rename(path, copy) != 0)
        return error_from_errno(error, "cannot move %s to %s", path, copy);
    g_ptr_array_add(writer->notices,
                    g_strdup_printf("%s may have been edited, so it is kept as edited/%s. Scores "
                                    "typed there do not count: put them in overrides.csv.",
                                    name, strrchr(copy, '/') + 1));
    return true;
}

static bool write_file(Writer *writer, const char *name, const GString *text, GError **error)
{
    const char *hash = text_hash(text->str);
    json_set_string(writer->now, name, hash);
    return save_if_edited(writer, name, hash, error) &&
           file_update(file_join(writer->folder, name), text->str, text->len, error);
}

static bool write_one_task(Writer *writer, const Class *class, size_t task, GError **error)
{
    g_autofree ClassStudent *students =
        g_memdup2(class->students, class->student_count * sizeof *students);
    for (size_t i = 0; i < class->student_count; i++)
        students[i].grades += task;
    const Class one = {.tasks = &class->tasks[task],
                       .task_count = 1,
                       .students = students,
                       .student_count = class->student_count};
    g_autofree char *canvas = g_strdup_printf("gradebook-canvas-%s.csv", one.tasks->name);
    g_autofree char *moodle = g_strdup_printf("gradebook-moodle-%s.csv", one.tasks->name);
    g_autoptr(GString) canvas_text = gradebook_canvas(&one);
    g_autoptr(GString) moodle_text = gradebook_moodle(&one, NULL);
    return write_file(writer, canvas, canvas_text, error) &&
           write_file(writer, moodle, moodle_text, error);
}

/* An import file left over from an earlier run would upload old grades. */
static bool remove_stale(Writer *writer, GError **error)
{
    JSON_FOREACH (item, writer->before) {
        const char *name = item->string;
        if (!name || json_get(writer->now, name) || !gradebook_is_file_name(name) ||
            strchr(name, '/'))
            continue;
        if (!save_if_edited(writer, name, NULL, error))
            return false;
        unlink(file_join(writer->folder, name));
    }
    return true;
}

/* Writes those of the whole class, and each task's import files in place of any earlier ones. A
 * file that is not as clgrade left it is first moved into edited/. What the instructor must know is
 * added to the class's notices. */
static bool write_gradebooks(const Class *class, const HtmlDownload *whole, const char *folder,
                             GError **error)
{
    const char *record = file_join(folder, ".gradebooks.json");
    g_autoptr(cJSON) before = json_load(record, RECORD_MAX_BYTES, NULL);
    g_autoptr(cJSON) now = cJSON_CreateObject();
    Writer writer = {folder, before, now, class->notices};
    for (; whole->label; whole++)
        if (!write_file(&writer, whole->name, whole->text, error))
            return false;
    for (size_t i = 0; class->task_count > 1 && i < class->task_count; i++)
        if (!write_one_task(&writer, class, i, error))
            return false;
    const size_t incomplete = gradebook_count_incomplete(class);
    if (incomplete)
        g_ptr_array_add(class->notices,
                        g_strdup_printf("Students with only some of their scores: %zu. An empty "
                                        "cell would erase a grade in Canvas or Moodle, so they are "
                                        "only in the files for single tasks, such as "
                                        "gradebook-canvas-TASK.csv.",
                                        incomplete));
    return remove_stale(&writer, error) && json_save(now, record, error);
}

static bool write_files(Class *class, const char *folder, bool only_report, GError **error)
{
    g_autoptr(GString) spreadsheet = gradebook_spreadsheet(class);
    g_autoptr(GString) canvas = gradebook_canvas(class);
    g_autoptr(GString) moodle = gradebook_moodle(class, only_report ? NULL : class->notices);
    const HtmlDownload gradebooks[] = {{"Gradebook", "gradebook.csv", spreadsheet},
                                       {"Canvas", "gradebook-canvas.csv", canvas},
                                       {"Moodle", "gradebook-moodle.csv", moodle},
                                       {NULL, NULL, NULL}};
    if (!only_report && !write_gradebooks(class, gradebooks, folder, error))
        return false;
    g_autoptr(GString) page = html_report(class, gradebooks, error);
    return page && file_update(file_join(folder, "report/index.html"), page->str, page->len, error);
}

bool class_write_files(Class *class, const char *folder, GError **error)
{
    return write_files(class, folder, false, error);
}

bool class_write_report(Class *class, const char *folder, GError **error)
{
    return write_files(class, folder, true, error);
}
