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
struct PullOwners {
    const GPtrArray *roster;
    Students *students;
    GHashTable *signers;  /* A pull request's number -> its Signers. */
    GHashTable *listed;   /* Address -> Person, or NULL when several rows have it. */
    GHashTable *names;    /* Address -> the name that commits give with it; NULL for several. */
    GHashTable *teachers; /* The addresses in the course's own commits. */
};

static void set_unless_disputed(GHashTable *table, const char *key, const void *value)
{
    void *earlier;
    const bool is_disputed =
        g_hash_table_lookup_extended(table, key, NULL, &earlier) && earlier != value;
    g_hash_table_insert(table, (char *)key, is_disputed ? NULL : (void *)value);
}

static void list_addresses(PullOwners *owners, const Person *person)
{
    g_autofree char *all = g_strjoin(" ", person->email ?: "", person->commit_emails ?: "", NULL);
    g_autofree char *lower = g_ascii_strdown(all, -1);
    g_auto(GStrv) addresses = g_strsplit_set(lower, " ,;<>\t\r\n", -1);
    for (char **address = addresses; *address; address++)
        if (strchr(*address, '@'))
            set_unless_disputed(owners->listed, text_intern(*address), person);
}

PullOwners *pull_owners_new(const Pulls *pulls, const GPtrArray *roster)
{
    PullOwners *owners = g_new(PullOwners, 1);
    *owners = (PullOwners){
        .roster = roster,
        .students = students_new(roster),
        .signers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .listed = g_hash_table_new(NULL, NULL),
        .names = g_hash_table_new(NULL, NULL),
        .teachers = g_hash_table_new(NULL, NULL),
    };
    FOR_EACH (const Person, person, roster)
        list_addresses(owners, person);
    g_autoptr(GPtrArray) course = pulls_signers(pulls, NULL);
    FOR_EACH (const Signer, signer, course)
        if (!text_has_match(signer->address, default_address))
            g_hash_table_add(owners->teachers, (char *)signer->address);
    FOR_VALUES (const Pull, pull, pulls->list) {
        GPtrArray *signers = pulls_signers(pulls, pull);
        g_hash_table_insert(owners->signers, GINT_TO_POINTER(pull->number), signers);
        FOR_EACH (const Signer, signer, signers) {
            g_autofree char *name = text_fold(signer->name);
            set_unless_disputed(owners->names, signer->address, text_intern(name));
        }
    }
    return owners;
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

static const Person *person_of(const PullOwners *owners, const Signer *signer)
{
    const char *address = signer->address;
    g_auto(GStrv) parts = text_match(address, PRIVATE_ADDRESS);
    const Person *person = g_hash_table_lookup(owners->listed, address);
    const Student *named = students_find(owners->students, signer->name, NULL);
    if (parts) {
        person = owner_of_account(owners->roster, parts[1], parts[2]) ?: person;
    } else if (text_has_match(address, default_address) ||
               /* An address that comes with several names may be a shared computer's. */
               (!g_hash_table_lookup(owners->names, address) && !named)) {
        return NULL;
    }
    return person && named && named->person.id != person->id ? NULL : person;
}

const Person *pull_owners_find(const PullOwners *owners, const Pull *pull, const char **obstacle)
{
    const GPtrArray *signers = g_hash_table_lookup(owners->signers, GINT_TO_POINTER(pull->number));
    const Person *owner = NULL;
    *obstacle = "no commit of its own";
    FOR_EACH (const Signer, signer, signers) {
        if (g_str_equal(signer->address, GITHUB_ITSELF))
            continue;
        const Person *person = person_of(owners, signer);
        if (!person && !signer->is_of_head &&
            g_hash_table_contains(owners->teachers, signer->address))
            continue;
        if (!person || (owner && person != owner)) {
            const char *other =
                person ? person->id : text_intern_printf("%s <%s>", signer->name, signer->address);
            *obstacle = owner ? text_intern_printf("both %s and %s", owner->id, other) : other;
            return NULL;
        }
        owner = person;
    }
    return owner;
}

void pull_owners_free(PullOwners *owners)
{
    students_free(owners->students);
    g_hash_table_unref(owners->signers);
    g_hash_table_unref(owners->listed);
    g_hash_table_unref(owners->names);
    g_hash_table_unref(owners->teachers);
    g_free(owners);
}
