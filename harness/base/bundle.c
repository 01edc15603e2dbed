#include "base/bundle.h"

#define BUNDLE_TYPE G_VARIANT_TYPE("a(ayuay)")

GVariantBuilder *bundle_new(void)
{
    return g_variant_builder_new(BUNDLE_TYPE);
}

void bundle_add(GVariantBuilder *bundle, const char *path, guint32 mode, GBytes *bytes)
{
    g_variant_builder_add(bundle, "(^ayu@ay)", path, mode,
                          g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

GBytes *bundle_end(GVariantBuilder *bundle)
{
    g_autoptr(GVariant) list = g_variant_ref_sink(g_variant_builder_end(bundle));
    return g_variant_get_data_as_bytes(list);
}

bool bundle_visit(GBytes *bundle, BundleVisitor visit, void *context)
{
    g_autoptr(GVariant) list =
        g_variant_ref_sink(g_variant_new_from_bytes(BUNDLE_TYPE, bundle, FALSE));
    for (size_t i = 0; i < g_variant_n_children(list); i++) {
        g_autofree char *path = NULL;
        g_autoptr(GVariant) contents = NULL;
        guint32 mode;
        g_variant_get_child(list, i, "(^ayu@ay)", &path, &mode, &contents);
        g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(contents);
        if (!visit(path, mode, bytes, context))
            return false;
    }
    return true;
}
