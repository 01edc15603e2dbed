#include "batch/teams.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "batch/students.h"

typedef struct {
    Students *students;
    GHashTable *members;   /* A group's letters, all that Canvas keeps -> its roster rows. */
    GHashTable *by_lms_id; /* The roster's rows. */
} Teams;

static void add_member(Teams *teams, const Person *row)
{
    /* Moodle lists all of a student's groups in one cell. */
    g_auto(GStrv) groups = g_strsplit(row->group ?: "", ",", -1);
    for (char **group = groups; *group; group++) {
        const char *letters = text_letters(*group);
        if (*letters && !g_hash_table_contains(teams->members, letters))
            g_hash_table_insert(teams->members, g_strdup(letters), g_ptr_array_new());
        if (*letters)
            g_ptr_array_add(g_hash_table_lookup(teams->members, letters), (void *)row);
    }
    if (row->lms_id)
        g_hash_table_insert(teams->by_lms_id, (char *)row->lms_id, (void *)row);
}

static bool is_from_moodle(const Upload *upload)
{
    return upload->name && !upload->lms_id;
}

/* "Mary-Ann Lee" is not Ann Lee of the group Mary, unless every name has such a prefix. */
static void remove_group_prefix(const Teams *teams, Upload *upload, bool all_have_one)
{
    if (students_find(teams->students, upload->name, NULL))
        return;
    for (const char *dash = upload->name; (dash = strchr(dash, '-')); dash++) {
        g_autofree char *prefix = g_strndup(upload->name, dash - upload->name);
        if ((all_have_one || g_hash_table_contains(teams->members, text_letters(prefix))) &&
            students_find(teams->students, dash + 1, NULL) && strchr(dash + 1, ' ')) {
            upload->name = text_intern(dash + 1);
            return;
        }
    }
}

static GPtrArray *members_of(const Teams *teams, const Upload *upload)
{
    GPtrArray *members = g_hash_table_lookup(teams->members, text_letters(upload->name ?: ""));
    if (!members)
        return NULL;
    if (!upload->lms_id)
        return students_find(teams->students, upload->name, NULL) ? NULL : members;
    /* Canvas gives the id of one member. */
    const Person *sender = g_hash_table_lookup(teams->by_lms_id, upload->lms_id);
    return !sender || g_ptr_array_find(members, sender, NULL) ? members : NULL;
}

static int longest_first(const void *left, const void *right)
{
    return (int)strlen(*(char *const *)right) - (int)strlen(*(char *const *)left);
}

/* Whether the letters are words of the name, in any order. */
static bool is_spelt_from(const char *letters, const char *name)
{
    g_autoptr(GString) rest = g_string_new(letters);
    g_auto(GStrv) words = g_strsplit_set(name, " ,", -1);
    qsort(words, g_strv_length(words), sizeof *words, longest_first);
    for (char **word = words; *word; word++) {
        const char *own = text_letters(*word);
        if (*own)
            g_string_replace(rest, own, "", 1);
    }
    return rest->len == 0;
}

static bool hide_members(const Teams *teams, const GPtrArray *uploads)
{
    /* One name may be spelt otherwise in the roster, but not half of them. */
    guint personal = 0, other = 0;
    FOR_EACH (const Upload, upload, uploads) {
        if (!upload->lms_id || !upload->name || members_of(teams, upload))
            continue;
        const char *letters = text_letters(upload->name);
        const Person *sender = g_hash_table_lookup(teams->by_lms_id, upload->lms_id);
        const char *name = sender ? sender->name : NULL;
        if (name && is_spelt_from(letters, name))
            personal++;
        else if (g_regex_match_simple("group|team|группа|команда", letters, 0, 0))
            return true;
        else
            other += name != NULL;
    }
    return other > 0 && other >= personal;
}

GHashTable *teams_find(const GPtrArray *roster, GPtrArray *uploads, bool *hides_members)
{
    g_autoptr(Students) students = students_new(roster);
    g_autoptr(GHashTable) members = text_table_new((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_lms_id = g_hash_table_new(g_str_hash, g_str_equal);
    Teams teams = {students, members, by_lms_id};
    FOR_EACH (const Person, row, roster)
        add_member(&teams, row);
    bool all_have_one = true;
    FOR_EACH (const Upload, upload, uploads)
        all_have_one &= !is_from_moodle(upload) || strchr(upload->name, '-');
    GHashTable *found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Upload, upload, uploads) {
        if (is_from_moodle(upload))
            remove_group_prefix(&teams, upload, all_have_one);
        GPtrArray *group = members_of(&teams, upload);
        if (group)
            g_hash_table_insert(found, upload, g_ptr_array_ref(group));
    }
    *hides_members = hide_members(&teams, uploads);
    return found;
}
