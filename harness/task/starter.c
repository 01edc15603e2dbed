#include "task/starter.h"

#include "base/list.h"
#include "submission/tokens.h"

static char *code_of(const char *text, size_t size)
{
    return tokens_code(text, size, false);
}

static bool is_a_starter(const Task *task, const Unit *unit)
{
    GBytes *bytes = unit->file->bytes;
    g_autofree char *code = code_of(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (!*code) {
        g_autofree char *with_includes = code_of(unit->text->str, unit->text->len);
        return !*with_includes;
    }
    g_autoptr(GPtrArray) starters = task_starters(task);
    FOR_EACH (GBytes, starter, starters) {
        g_autofree char *starter_code =
            code_of(g_bytes_get_data(starter, NULL), g_bytes_get_size(starter));
        if (g_strcmp0(code, starter_code) == 0)
            return true;
    }
    return false;
}

bool starter_is_untouched(const Task *task, const Submission *submission)
{
    for (guint i = 0; i < submission->units->len; i++)
        if (!is_a_starter(task, submission->units->pdata[i]))
            return false;
    return true;
}
