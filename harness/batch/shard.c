#include "batch/shard.h"

#include <stdlib.h>

#include "base/cache.h"
#include "base/error.h"
#include "base/language.h"
#include "batch/index.h"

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

Shard shard_of_index(const cJSON *index)
{
    Shard shard = {0};
    shard_parse(json_string(index, "shard", ""), &shard, NULL);
    return shard;
}

bool shard_check_folder(const Ledger *ledger, Shard shard, GError **error)
{
    const Shard held = shard_of_index(ledger_index(ledger));
    if (!ledger_index(ledger) || (held.number == shard.number && held.count == shard.count))
        return true;
    if (!held.count)
        return error_set(error, ERROR_USAGE,
                         "%s holds a whole class: give each shard an --out folder of its own",
                         ledger_folder(ledger));
    return error_set(error, ERROR_USAGE, "%s holds shard %d/%d: choose another --out folder",
                     ledger_folder(ledger), held.number, held.count);
}

bool shard_takes(Shard shard, const Handin *handin)
{
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, handin->submission->id, -1);
    hash[8] = '\0';
    return !shard.count || (int)(strtoul(hash, NULL, 16) % shard.count) + 1 == shard.number;
}

static void hash_json(GChecksum *key, const cJSON *json)
{
    g_autofree char *text = json ? json_print(json, false) : NULL;
    cache_key_add_text(key, text ? text : "");
}

char *shard_rules(const Course *course, const CourseTask *task, const BatchOptions *options)
{
    g_autoptr(GChecksum) key = cache_key_new();
    hash_json(key, course->json);
    hash_json(key, task->task->json);
    cache_key_add_text(key, language_current());
    cache_key_add(key, &options->judge.size, sizeof options->judge.size);
    return g_strdup(g_checksum_get_string(key));
}

/* A student who has only just turned up has none of these, so does not set shards at odds. */
static void hash_student_terms(GChecksum *key, const cJSON *student, const char *task)
{
    const cJSON *grade = student_grade(student, task);
    const cJSON *terms[] = {json_get(student, "group"), json_get(grade, "extension"),
                            json_get(grade, "override"), json_get(grade, "handed_in")};
    if (!terms[0] && !terms[1] && !terms[2] && !terms[3])
        return;
    hash_json(key, json_get(student, "id"));
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        hash_json(key, terms[i]);
}

static void narrow_task(cJSON *entry, const cJSON *students, const char *rules, GHashTable *all_ids,
                        GHashTable *own_ids)
{
    const char *task = json_string(entry, "name", "");
    g_autoptr(GChecksum) terms = cache_key_new();
    cache_key_add_text(terms, rules);
    cJSON *everyone = json_set(entry, "everyone", cJSON_CreateArray());
    JSON_FOREACH (student, students) {
        hash_student_terms(terms, student, task);
        cJSON *attempts = student_attempts(student, task);
        for (cJSON *id = attempts ? attempts->child : NULL, *next; id; id = next) {
            next = id->next;
            if (g_hash_table_contains(all_ids, id->valuestring))
                cJSON_AddItemToArray(everyone, cJSON_Duplicate(id, false));
            if (!g_hash_table_contains(own_ids, id->valuestring))
                cJSON_Delete(cJSON_DetachItemViaPointer(attempts, id));
        }
    }
    json_set_string(entry, "terms", g_checksum_get_string(terms));
}

static GHashTable *ids_for(const GPtrArray *handins, const CourseTask *task)
{
    GHashTable *ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < handins->len; i++) {
        const Handin *handin = handins->pdata[i];
        if (handin->task == task)
            g_hash_table_add(ids, handin->submission->id);
    }
    return ids;
}

void shard_narrow_index(cJSON *index, Shard shard, const Course *course, const Intake *intake,
                        const GPtrArray *handins)
{
    json_set_printf(index, "shard", "%d/%d", shard.number, shard.count);
    json_set(index, "pulls_read",
             intake->pulls_read->len ? cJSON_CreateIntArray((const int *)intake->pulls_read->data,
                                                            intake->pulls_read->len)
                                     : NULL);
    for (guint i = 0; i < intake->tasks->len; i++) {
        const CourseTask *task = intake->tasks->pdata[i];
        g_autoptr(GHashTable) all_ids = ids_for(intake->handins, task);
        g_autoptr(GHashTable) own_ids = ids_for(handins, task);
        g_autofree char *rules = shard_rules(course, task, intake->options);
        narrow_task(index_task(index, task->task->name), json_get(index, "students"), rules,
                    all_ids, own_ids);
    }
}
