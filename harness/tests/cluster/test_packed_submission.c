#include "tests/support/support.h"

#include <string.h>

#include "cluster/packed_submission.h"
#include "submission/project.h"

/* The first has an inferred launch, the second is a whole program and the third is missing. */
static Submission *sample(int i)
{
    g_autoptr(Folder) folder = folder_new();
    folder_put(folder, "cl/k.cl", "#include \"../\xe0%41.h\"\r\n#include \"absent.h\"\nkernel");
    folder_put(folder, "\xe0%41.h", "// \xff\n");
    folder_put(folder, "cl/launch.c", "#include \"k.cl\"\n");
    folder_put(folder, "main.c", "");
    g_autoptr(Tree) tree = tree_open_folder(folder, NULL);
    const char *paths[] = {i < 2 ? "cl/k.cl" : "missing.cl", NULL};
    Submission *submission = submission_from_tree("id", tree, paths);
    if (i == 1)
        submission_add_project(submission, tree);
    return submission;
}

static Submission *unpack(const char *text, const char *folder)
{
    g_auto(FileStore) store = file_store_new(folder);
    g_autoptr(cJSON) json = json_parse(text, strlen(text), NULL);
    return submission_unpack(json, &store);
}

static void assert_same_files(const GPtrArray *left, const GPtrArray *right)
{
    assert_int_equal(left ? (int)left->len : -1, right ? (int)right->len : -1);
    for (guint i = 0; left && right && i < left->len; i++) {
        const SourceFile *a = left->pdata[i], *b = right->pdata[i];
        assert_string_equal(a->path, b->path);
        assert_true(g_bytes_equal(a->bytes, b->bytes));
    }
}

TEST(submissions_come_back_as_they_were)
{
    g_autoptr(Folder) folder = folder_new();
    g_auto(FileStore) store = file_store_new(folder);
    for (int i = 0; i < 3; i++) {
        g_autoptr(Submission) a = sample(i);
        g_autoptr(cJSON) packed = submission_pack(a, &store, NULL);
        g_autofree char *text = json_print(packed, false);
        g_autoptr(Submission) b = unpack(text, folder);
        assert_int_equal(g_hash_table_size(store.files), i ? 4 : 3);
        assert_int_equal(b->state, i < 2 ? SUBMISSION_READY : SUBMISSION_MISSING);
        assert_int_equal(g_strcmp0(a->problem, b->problem), 0);
        assert_int_equal(g_strcmp0(a->sha256, b->sha256), 0);
        assert_int_equal(b->project != NULL, i == 1);
        assert_same_files(a->files, b->files);
        assert_same_files(a->project, b->project);
        assert_int_equal(b->units->len, i < 2);
        if (i == 2)
            continue;
        assert_string_equal(((Unit *)a->units->pdata[0])->text->str,
                            ((Unit *)b->units->pdata[0])->text->str);
        assert_string_equal(a->launch->text->str, b->launch->text->str);
    }
}

TEST(damage_is_refused)
{
    static const char *const damage[][2] = {
        {"k.cl\":\"", "k.cl\":\"0"},
        {"\"units\":[0]", "\"units\":[7]"},
        {"\"units\":[0]", "\"units\":[-1]"},
        {"\"launch\":2", "\"launch\":\"x\""},
        {"%E0", "%ZZ"},
    };
    g_autoptr(Folder) folder = folder_new();
    g_auto(FileStore) store = file_store_new(folder);
    g_autoptr(Submission) submission = sample(0);
    g_autoptr(cJSON) packed = submission_pack(submission, &store, NULL);
    g_autofree char *whole = json_print(packed, false);
    for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
        g_autoptr(GString) text = g_string_new(whole);
        assert_int_equal(g_string_replace(text, damage[i][0], damage[i][1], 1), 1);
        assert_null(unpack(text->str, folder));
    }
    folder_put(folder, json_first(json_get(packed, "files"))->valuestring, "cut sh");
    assert_null(unpack(whole, folder));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(submissions_come_back_as_they_were),
        cmocka_unit_test(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
