/* What needs an NVIDIA device, tested on text in the form that its driver gives. */
#include "device/listing.h"
#include "report/terminal.h"
#include "review/listing_diff.h"
#include "review/warp_comments.h"
#include "review/warp_counts.h"
#include "tests/support/support.h"
#include "worker/ptx.h"

static char *ptx_listing(const char *comment, const char *helper, const char *tile, int stride)
{
    g_autofree char *ptx = g_strdup_printf(
        "//\n// %1$s\n//\n\n.version 9.0\n"
        ".func  (.param .b32 func_retval0) %2$s(\n\t.param .b32 %2$s_param_0\n)\n{\n"
        "\tld.param.f32 \t%%f1, [%2$s_param_0];\n\tadd.f32 \t%%f2, %%f1, %%f1;\n\tret;\n}\n"
        "\t// .globl\tk\n.entry k(\n\t.param .u64 k_param_0\n)\n{\n"
        "\t.shared .align 4 .b8 k_$_%3$s[512];\n\tmov.u64 \t%%rd1, k_$_%3$s;\n"
        "\tmul.lo.s64 \t%%rd2, %%rd1, %4$d;\n\tcall.uni (retval0), \n\t%2$s, \n\t(param0);\n}\n",
        comment, helper, tile, stride);
    return listing_from_ptx(ptx);
}

TEST(test_ptx_ignores_names_even_one_that_is_an_opcode)
{
    g_autofree char *first = ptx_listing("One", "add", "tile", 128);
    g_autofree char *renamed = ptx_listing("Two\n// more", "plus", "block", 128);
    g_autofree char *changed = ptx_listing("One", "add", "tile", 132);
    assert_string_equal(first, renamed);
    g_autofree char *difference = listing_diff(first, changed);
    assert_contains(difference, "\n- mul.lo.s64 %rd2, %rd1, 128;\n+ mul.lo.s64 %rd2, %rd1, 132;\n");
}

TEST(test_registers_and_spills)
{
    static const char text[] =
        "{\"kernels\": [{\"name\": \"big\"}, {\"name\": \"bi\"}], \"builds\": [{\"device_log\": \""
        "ptxas info    : Function properties for big\\n"
        "ptxas         .     5008 bytes stack frame, 4680 bytes spill stores, 8 bytes spill "
        "loads\\n"
        "ptxas info    : Used 32 registers, used 0 barriers\\n"
        "ptxas info    : Function properties for bi\\n"
        "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\\n"
        "ptxas info    : Used 8 registers\\n\"}]}";
    static const char source[] = "kernel void bi() {}\nkernel void big() {}\n";
    g_autoptr(cJSON) json = json_parse(text, strlen(text), NULL);
    g_autoptr(Evidence) evidence = codec_read_new(&evidence_codec, json);
    g_autoptr(GBytes) bytes = g_bytes_new_static(source, strlen(source));
    g_autoptr(Submission) submission = submission_from_bytes("a", "k.cl", bytes);
    g_autoptr(cJSON) comments = cJSON_CreateArray();
    Review review = {
        .task = &(Task){0}, .submission = submission, .evidence = evidence, .comments = comments};

    g_autoptr(cJSON) kernels = warp_counts_describe(&review);
    assert_int_equal(json_number(kernels->child->next, "registers", 0), 8);
    g_autoptr(cJSON) result = cJSON_CreateObject();
    json_set(result, "performance", cJSON_CreateObject());
    json_set_copy(result, "kernels", kernels);
    g_autofree char *report = terminal_report(result, false);
    assert_contains(report, "big: 32, bi: 8");
    assert_false(warp_comments_add(&review));
    assert_int_equal(cJSON_GetArraySize(comments), 1);
    assert_int_equal(json_number(comments->child, "line", 0), 2);
    assert_contains(json_string(comments->child, "message", ""), "spills 4680 bytes");
}

TEST(test_only_kernels_without_parameters_lose_their_description)
{
#define NAMES ".metadata 0 {\n\t\"cl_kernel_arg_name\",\n\t\"p\"\n}\n"
#define INFO(kernel, count)                                                                        \
    ".metadata 12 {\n\t\"cl_kernel_arg_info\",\n\t\"" kernel "\",\n\t.b32 " count                  \
    ",\n\t.metadata_index 0\n}\n"
    assert_null(ptx_mend(NAMES INFO("some", "10")));
    g_autofree char *mended = ptx_mend(
        ".metadata 9 {\n\t\"cl_kernel_arg_name\"\n}\n" INFO("none", "0") NAMES INFO("some", "1"));
    assert_string_equal(mended, "\n\n" NAMES INFO("some", "1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ptx_ignores_names_even_one_that_is_an_opcode),
        cmocka_unit_test(test_registers_and_spills),
        cmocka_unit_test(test_only_kernels_without_parameters_lose_their_description),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
