#include "batch/shard.h"

#include <stdlib.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/language.h"
#include "base/text.h"

bool shard_check_folder(const Batch *batch, GError **error)
{
    const Shard wanted = batch->options->shard,
                held = batch->earlier ? batch->earlier->shard : wanted;
    if (held.number == wanted.number && held.count == wanted.count)
        return true;
    if (!held.count)
        return error_set(error, ERROR_USAGE,
                         "%s holds a whole class: give each shard an --out folder of its own",
                         batch->options->out);
    return error_set(error, ERROR_USAGE, "%s holds shard %d/%d: choose another --out folder",
                     batch->options->out, held.number, held.count);
}

static void hash_json(GChecksum *key, const cJSON *json)
{
    g_autofree char *text = json ? json_print(json, false) : NULL;
    cache_key_add_text(key, text ?: "");
}

const char *shard_settings_hash(const Batch *batch, const FolderTask *task)
{
    g_autoptr(GChecksum) key = cache_key_new();
    hash_json(key, batch->course->json);
    hash_json(key, task->course_task->task ? task->course_task->task->json : NULL);
    cache_key_add_text(key, language_current());
    cache_key_add(key, &batch->options->grading.size, sizeof batch->options->grading.size);
    FOR_EACH (const Student, student, batch->index->students) {
        const Grade *grade = student_grade(student, task->name);
        /* A student who has only just turned up has none of these, so the shards still agree. */
        if (!student->person.group && !grade->extension && !grade_has_overrides(grade))
            continue;
        g_autofree char *text = g_strdup_printf(
            "%s\n%s\n%d %g %s\n%s", student->person.id, student->person.group ?: "",
            grade->is_overridden, grade->score, grade->handed_in ?: "", grade->reason ?: "");
        cache_key_add_text(key, text);
        hash_json(key, grade->extension);
    }
    return text_intern(g_checksum_get_string(key));
}

void shard_describe_class(Batch *batch)
{
    students_sort(batch->students);
    FOR_EACH (FolderTask, task, batch->graded) {
        task->settings_hash = shard_settings_hash(batch, task);
        g_ptr_array_set_size(task->everyone, 0);
        FOR_EACH (const Handin, handin, task->handins)
            text_list_add(task->everyone, handin->origin.id);
    }
}

int shard_of(const Handin *handin, int count)
{
    g_autofree char *digits = g_strndup(text_hash(handin->origin.id), 8);
    return (int)(strtoul(digits, NULL, 16) % count) + 1;
}

void shard_take_own(Batch *batch)
{
    const Shard shard = batch->options->shard;
    shard_describe_class(batch);
    FOR_EACH (FolderTask, task, batch->graded)
        for (guint i = task->handins->len; i-- > 0;)
            if (shard_of(task->handins->pdata[i], shard.count) != shard.number)
                g_ptr_array_remove_index(task->handins, i);
}

void shard_drop_others(Batch *batch)
{
    FOR_EACH (const FolderTask, task, batch->graded) {
        FOR_EACH (const Student, student, batch->index->students)
            if (student_grade(student, task->name)->attempts->len)
                g_ptr_array_set_size(student_grade(student, task->name)->attempts, 0);
        FOR_EACH (const Handin, handin, task->handins)
            text_list_add(student_open_grade(handin->student, task->name)->attempts,
                          handin->origin.id);
    }
}
