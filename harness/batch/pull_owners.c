#include "batch/pull_owners.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "batch/students.h"

/* The committer of whatever is done on GitHub's pages. */
#define GITHUB_ITSELF "noreply@github.com"

#define PRIVATE_ADDRESS "^(?:(\\d+)\\+)?([^@+]+)@users\\.noreply\\.github\\.com$"

/* What a machine makes up, or a manual prints. */
static const char default_address[] =
    "^(root|user|admin|ubuntu|student|test|you|your[._-]?(e-?mail|name)|e-?mail|example|"
    "no-?reply)@|@(localhost|.*\\.\\(none\\))|^[^@]*$";

/* The tables' keys are interned, and addresses are in lower case. */
typedef struct {
    const GPtrArray *roster;
    Students *students;
    GHashTable *listed;   /* Address -> Person, or NULL when several rows have it. */
    GHashTable *names;    /* Address -> the name that commits give with it; NULL for several. */
    GHashTable *teachers; /* The addresses in the course's own commits. */
} Addresses;

static void set_unless_disputed(GHashTable *table, const char *key, const void *value)
{
    void *earlier;
    const bool is_disputed =
        g_hash_table_lookup_extended(table, key, NULL, &earlier) && earlier != value;
    g_hash_table_insert(table, (char *)key, is_disputed ? NULL : (void *)value);
}

static void list_addresses(Addresses *known, const Person *person)
{
    g_autofree char *all = g_strjoin(" ", person->email ?: "", person->commit_emails ?: "", NULL);
    g_autofree char *lower = g_ascii_strdown(all, -1);
    g_auto(GStrv) addresses = g_strsplit_set(lower, " ,;<>\t\r\n", -1);
    for (char **address = addresses; *address; address++)
        if (strchr(*address, '@'))
            set_unless_disputed(known->listed, text_intern(*address), person);
}

static const Person *owner_of_account(const GPtrArray *roster, const char *id, const char *login)
{
    const Person *by_login = NULL;
    FOR_EACH (const Person, person, roster) {
        if (*id && g_strcmp0(person->github_id, id) == 0)
            return person;
        /* A login that was given up can be taken by somebody else. */
        if (person->login && !(*id && person->github_id) &&
            g_ascii_strcasecmp(person->login, login) == 0)
            by_login = person;
    }
    return by_login;
}

static const Person *person_of(const Addresses *known, const Signer *signer)
{
    const char *address = signer->address;
    g_auto(GStrv) parts = text_match(address, PRIVATE_ADDRESS);
    const Person *person = g_hash_table_lookup(known->listed, address);
    const Student *named = students_find(known->students, signer->name, NULL);
    if (parts) {
        person = owner_of_account(known->roster, parts[1], parts[2]) ?: person;
    } else if (text_has_match(address, default_address) ||
               /* An address that comes with several names may be a shared computer's. */
               (!g_hash_table_lookup(known->names, address) && !named)) {
        return NULL;
    }
    return person && named && named->person.id != person->id ? NULL : person;
}

static PullOwner owner_among(const Addresses *known, const GPtrArray *signers)
{
    const Person *owner = NULL;
    FOR_EACH (const Signer, signer, signers) {
        if (g_str_equal(signer->address, GITHUB_ITSELF))
            continue;
        const Person *person = person_of(known, signer);
        if (!person && !signer->is_of_head &&
            g_hash_table_contains(known->teachers, signer->address))
            continue;
        if (!person || (owner && person != owner)) {
            const char *other =
                person ? person->id : text_intern_printf("%s <%s>", signer->name, signer->address);
            return (PullOwner){NULL, owner ? text_intern_printf("both %s and %s", owner->id, other)
                                           : other};
        }
        owner = person;
    }
    return (PullOwner){owner, owner ? NULL : "no commit of its own"};
}

GHashTable *pull_owners_find(const Pulls *pulls, const GPtrArray *roster)
{
    g_autoptr(Students) students = students_new(roster);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) teachers = g_hash_table_new(NULL, NULL);
    Addresses known = {roster, students, listed, names, teachers};
    FOR_EACH (const Person, person, roster)
        list_addresses(&known, person);
    g_autoptr(GPtrArray) course = pulls_signers(pulls, NULL);
    FOR_EACH (const Signer, signer, course)
        if (!text_has_match(signer->address, default_address))
            g_hash_table_add(teachers, (char *)signer->address);
    g_autoptr(GPtrArray) signers =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FOR_VALUES (const Pull, pull, pulls->list) {
        GPtrArray *own = pulls_signers(pulls, pull);
        g_ptr_array_add(signers, own);
        FOR_EACH (const Signer, signer, own)
            set_unless_disputed(names, signer->address, text_fold(signer->name));
    }
    GHashTable *owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < signers->len; i++) {
        const PullOwner owner = owner_among(&known, signers->pdata[i]);
        g_hash_table_insert(owners, &g_array_index(pulls->list, Pull, i),
                            g_memdup2(&owner, sizeof owner));
    }
    return owners;
}
