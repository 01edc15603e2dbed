#include "batch/index.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

static const Codec index_codec =
    CODEC(Index, FIELD(Index, title), FIELD(Index, folder), FIELD(Index, course),
          FIELD(Index, roster), FIELD(Index, roster_was_source), FIELD(Index, asked_github),
          FIELD(Index, unplaced), FIELD(Index, notices), FIELD(Index, overrides));
static const Codec task_codec =
    CODEC(FolderTask, FIELD(FolderTask, name), FIELD(FolderTask, title),
          FIELD_EVEN_IF_ZERO(FolderTask, points), FIELD(FolderTask, hides_teammates),
          FIELD(FolderTask, is_partial), FIELD(FolderTask, source), FIELD(FolderTask, starters),
          FIELD(FolderTask, may_have_answered));
static const Codec shard_task_codec =
    CODEC(FolderTask, FIELD(FolderTask, everyone), FIELD(FolderTask, pulls_read),
          {"terms", offsetof(FolderTask, settings_hash), sizeof(char *), FIELD_TEXT, NULL, 0});
static const char *const COURSE_NAMES[] = {"none", "this", "other"};

bool shard_parse(const char *text, Shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 number = 0, count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, SHARD_MAX_COUNT, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, count, &number, NULL))
        return error_set(error, ERROR_USAGE,
                         "--shard takes I/N, with I from 1 to N and N at most %d, not \"%s\"",
                         SHARD_MAX_COUNT, text);
    *shard = (Shard){number, count};
    return true;
}

static void handin_free(void *data)
{
    Handin *handin = data;
    g_clear_pointer(&handin->submission, submission_free);
    g_free(handin);
}

static void folder_task_free(void *data)
{
    FolderTask *task = data;
    g_ptr_array_unref(task->starters);
    g_ptr_array_unref(task->may_have_answered);
    g_clear_pointer(&task->students, g_ptr_array_unref);
    g_ptr_array_unref(task->everyone);
    g_ptr_array_unref(task->pulls_read);
    g_ptr_array_unref(task->handins);
    g_clear_pointer(&task->starter, submission_free);
    g_free(task);
}

Index *index_new(void)
{
    Index *index = g_new0(Index, 1);
    index->tasks = g_ptr_array_new_with_free_func(folder_task_free);
    index->notices = g_ptr_array_new();
    index->overrides = g_ptr_array_new();
    index->unapplied_overrides = cJSON_CreateArray();
    return index;
}

void index_free(Index *index)
{
    g_ptr_array_unref(index->tasks);
    g_clear_pointer(&index->students, g_ptr_array_unref);
    g_ptr_array_unref(index->notices);
    g_ptr_array_unref(index->overrides);
    cJSON_Delete(index->unapplied_overrides);
    g_free(index);
}

FolderTask *index_task(const Index *index, const char *name)
{
    FOR_EACH (FolderTask, task, index ? index->tasks : NULL)
        if (g_str_equal(task->name, name))
            return task;
    return NULL;
}

FolderTask *index_add_task(Index *index, const char *name)
{
    FolderTask *task = g_new(FolderTask, 1);
    *task = (FolderTask){.name = text_intern(name),
                         .starters = g_ptr_array_new(),
                         .may_have_answered = g_ptr_array_new(),
                         .everyone = g_ptr_array_new(),
                         .pulls_read = g_ptr_array_new(),
                         .handins = g_ptr_array_new_with_free_func(handin_free)};
    g_ptr_array_add(index->tasks, task);
    return task;
}

void folder_task_copy(FolderTask *task, const FolderTask *from)
{
    task->title = from->title;
    task->course = from->course;
    task->points = from->points;
    task->counts_latest = from->counts_latest;
    task->fit = from->fit;
    task->hides_teammates = from->hides_teammates;
    task->is_partial = from->is_partial;
    task->source = from->source;
    task->settings_hash = from->settings_hash;
    g_ptr_array_extend(task->everyone, from->everyone, NULL, NULL);
    g_ptr_array_set_size(task->starters, 0);
    g_ptr_array_extend(task->starters, from->starters, NULL, NULL);
    g_ptr_array_set_size(task->may_have_answered, 0);
    g_ptr_array_extend(task->may_have_answered, from->may_have_answered, NULL, NULL);
}

bool folder_task_lacks_course(const FolderTask *task)
{
    return !task->course_task && task->course != FROM_NO_COURSE;
}

Handin *folder_task_add_handin(FolderTask *task, Submission *submission)
{
    Handin *handin = g_new0(Handin, 1);
    handin->submission = submission;
    if (submission && task->doubt)
        submission_doubt(submission, "%s", task->doubt);
    g_ptr_array_add(task->handins, handin);
    return handin;
}

static GPtrArray *read_students(const cJSON *owner)
{
    GPtrArray *students = g_ptr_array_new_with_free_func(student_free);
    JSON_FOREACH (item, json_get(owner, "students"))
        g_ptr_array_add(students, student_from_json(item));
    return students;
}

static void read_task(Index *index, const cJSON *json, bool is_dropped)
{
    FolderTask *task = index_add_task(index, "");
    codec_read(&task_codec, json, task);
    codec_read(&shard_task_codec, json, task);
    task->state = is_dropped                       ? TASK_DROPPED
                  : json_flag(json, "is_ungraded") ? TASK_UNGRADED
                                                   : TASK_CARRIED;
    task->students = is_dropped ? read_students(json) : g_ptr_array_ref(index->students);
    task->counts_latest = json_string_is(json, "attempt", "latest");
    if (json_get(json, "has_answers"))
        task->fit = json_flag(json, "has_answers") ? CLASS_FITS : CLASS_DOES_NOT_FIT;
    task->course = index->course ? FROM_OTHER_COURSE : FROM_NO_COURSE;
    for (size_t i = 0; i < G_N_ELEMENTS(COURSE_NAMES); i++)
        if (json_string_is(json, "course", COURSE_NAMES[i]))
            task->course = (TaskCourse)i;
}

Index *index_from_json(const cJSON *json)
{
    Index *index = index_new();
    codec_read(&index_codec, json, index);
    shard_parse(json_string(json, "shard", ""), &index->shard, NULL);
    index->students = read_students(json);
    JSON_FOREACH (task, json_get(json, "tasks"))
        read_task(index, task, false);
    JSON_FOREACH (task, json_get(json, "dropped"))
        read_task(index, task, true);
    JSON_FOREACH (row, json_get(json, "unapplied_overrides"))
        cJSON_AddItemToArray(index->unapplied_overrides, cJSON_Duplicate(row, true));
    return index;
}

/* With a task, only those who have a grade in it. */
static void write_students(cJSON *owner, const GPtrArray *students, const char *task)
{
    cJSON *list = json_set(owner, "students", cJSON_CreateArray());
    FOR_EACH (const Student, student, students)
        if (!task || student_grade(student, task)->task)
            cJSON_AddItemToArray(list, student_to_json(student));
}

static void write_task(cJSON *json, const FolderTask *task, bool is_shard)
{
    codec_write_into(&task_codec, task, json);
    json_set_flag(json, "is_ungraded", task->state == TASK_UNGRADED);
    json_set_string(json, "attempt", task->counts_latest ? "latest" : "best");
    json_set_string(json, "course", COURSE_NAMES[task->course]);
    if (task->fit != CLASS_FIT_UNKNOWN)
        json_set_flag(json, "has_answers", task->fit == CLASS_FITS);
    if (is_shard)
        codec_write_into(&shard_task_codec, task, json);
    if (task->state == TASK_DROPPED)
        write_students(json, task->earlier->students, task->name);
}

cJSON *index_to_json(const Index *index)
{
    cJSON *json = cJSON_CreateObject();
    json_set_number(json, "schema", 1);
    codec_write_into(&index_codec, index, json);
    if (index->shard.count)
        json_set_printf(json, "shard", "%d/%d", index->shard.number, index->shard.count);
    cJSON *tasks = json_set(json, "tasks", cJSON_CreateArray());
    cJSON *dropped = json_set(json, "dropped", cJSON_CreateArray());
    FOR_EACH (const FolderTask, task, index->tasks)
        write_task(json_append_object(task->state == TASK_DROPPED ? dropped : tasks), task,
                   index->shard.count);
    write_students(json, index->students, NULL);
    json_set_copy(json, "unapplied_overrides", index->unapplied_overrides);
    return json;
}
