/* Which condition, if any, is to blame for an index that equals its array's size. */
#include <string.h>

#include "review/index_guard.h"
#include "tests/support/support.h"

/* The access to c is on the line after the last "\n", and a loose guard on the first line. */
static const struct {
    GuardKind kind;
    const char *body;
} cases[] = {
    {GUARD_LOOSE, "if (i <= n)\n c[i] = 0;"},
    {GUARD_LOOSE, "if (n >= i) { f();\n c[i] = 0; }"},
    {GUARD_LOOSE, "if (i < n + 1)\n c[i] = 0;"},
    {GUARD_LOOSE, "if (i > n) return;\n if (n > 4) { f(); }\n c[i] = 0;"},
    {GUARD_LOOSE, "if (n < i) { f(); return; }\n c[i] = 0;"},
    {GUARD_LOOSE, "if (i > n) { f(); } else\n c[i] = 0;"},
    {GUARD_LOOSE, "if (i <= n)\n for (int k = 0; k < 4; k++)\n c[i] += k;"},
    {GUARD_LOOSE, "for (uint k = 0; k <= n; ++k)\n c[k] = 0;"},
    {GUARD_LOOSE, "if (i > w || y >= h) return;\n uint at = y * w + i;\n c[at] = 0;"},
    {GUARD_LOOSE, "if (get_global_id(0) <= n)\n c[get_global_id(0)] = 0;"},
    {GUARD_LOOSE, "float x = (i <= n) ? c[i] : 0;"},
    {GUARD_LOOSE, "float x = i > n ? 0 : c[i];"},
    {GUARD_TIGHT, "if (i < n)\n c[i + 1] = 0;"},
    {GUARD_TIGHT, "if (i >= n) return;\n c[i + 1] = 0;"},
    {GUARD_TIGHT, "if (i <= n - 1)\n c[i + 1] = 0;"},
    {GUARD_TIGHT, "if (i <= n) { if (i < n)\n c[i + 1] = 0; }"},
    {GUARD_TIGHT, "if (i <= n && i == 0)\n c[i + n] = 0;"},
    {GUARD_TIGHT, "if (i >= h) return;\n for (int k = 0; k < h; k++)\n c[i * w + k] = 0;"},
    {GUARD_TIGHT, "uint at = y * w + i; if (at < n)\n c[at + 1] = 0;"},
    {GUARD_MISSING, "if (i < w)\n c[y * w + i] = 0;"},
    {GUARD_MISSING, "c[i] = 0;"},
    {GUARD_MISSING, "if (i <= n) f();\n c[i] = 0;"},
    {GUARD_MISSING, "if (i > n) f();\n c[i] = 0;"},
    {GUARD_MISSING, "if (n) { if (i > n) return; }\n c[i] = 0;"},
    {GUARD_MISSING, "if (y <= n && i >= 0 && n <= 999)\n c[i] = 0;"},
    {GUARD_MISSING, "if (i > n) return; } void g() { uint i = get_global_id(0);\n c[i] = 0;"},
    {GUARD_UNKNOWN, "if (i < n) f();\n if (i == n / 2)\n c[n] = 0;"},
    {GUARD_UNKNOWN, "if (i <= n)\n c[n] = 0;"},
    {GUARD_UNKNOWN, "if (i <= n)\n c[n - i] = 0;"},
    {GUARD_UNKNOWN, "if (i <= n)\n *c = 0;"},
};

static IndexGuard find(const char *body)
{
    g_autofree char *text = g_strdup_printf(
        "kernel void k() { uint i = get_global_id(0), y = get_global_id(1); %s }", body);
    int line = 1;
    for (const char *at = text; *at; at++)
        line += *at == '\n';
    return index_guard_find(text, strlen(text), line, "c");
}

TEST(test_guards)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const IndexGuard guard = find(cases[i].body);
        if (guard.kind != cases[i].kind || guard.line != (guard.kind == GUARD_LOOSE))
            fail_msg("%s: kind %d on line %d", cases[i].body, guard.kind, guard.line);
    }
}

TEST(test_any_tokens_give_a_line_only_for_a_loose_guard)
{
    static const char *const pieces[] = {"if", "for", "else", "return", "(",  ")", "{", "}", "[",
                                         "]",  ";",   "?",    ":",      "<=", ">", "=", "i", "c[i"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) body = g_string_new(NULL);
        for (int i = 0; i < 20; i++)
            g_string_append_printf(body, "%s ",
                                   pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        const IndexGuard guard = find(body->str);
        assert_int_equal(guard.line, guard.kind == GUARD_LOOSE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_guards),
        cmocka_unit_test(test_any_tokens_give_a_line_only_for_a_loose_guard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
