#include "task/starter.h"

#include "base/list.h"
#include "submission/tokens.h"

static char *code_of(GBytes *bytes)
{
    return tokens_code(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), false);
}

static bool is_a_starter(const Task *task, const Unit *unit)
{
    g_autofree char *code = code_of(unit->file->bytes);
    if (!*code) {
        g_autofree char *with_includes = tokens_code(unit->text->str, unit->text->len, false);
        return !*with_includes;
    }
    g_autoptr(GPtrArray) starters = task_starters(task);
    FOR_EACH (GBytes, starter, starters) {
        g_autofree char *starter_code = code_of(starter);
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
