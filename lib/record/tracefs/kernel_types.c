// SPDX-License-Identifier: LGPL-2.1
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/tracefs/kernel_types.h"

static u64 key_of(unsigned int kind, const char *name)
{
	return hfk_hash_string(kind, name);
}

int hfk_kernel_types_load(struct hfk_kernel_types *types, const char *path)
{
	struct btf *btf = access(path, R_OK) ? NULL : btf__parse_raw(path);
	const struct btf_type *type;
	u32 id;

	if (!btf || libbpf_get_error(btf))
		return hfk_fail(
			"cannot read the kernel's types in %s; boot one with CONFIG_DEBUG_INFO_BTF, or use hfkmod",
			path);
	types->btf = btf;
	/* libbpf's own search goes through every type each time. */
	for (id = 1; (type = btf__type_by_id(btf, id)); id++) {
		u64 key;

		if (!btf_is_struct(type) && !btf_is_func(type))
			continue;
		key = key_of(btf_kind(type), btf__name_by_offset(btf, type->name_off));
		if (!hfk_map_get(&types->by_name, key) &&
		    hfk_map_put(&types->by_name, key, (void *)type))
			return -1;
	}
	return 0;
}

void hfk_kernel_types_release(struct hfk_kernel_types *types)
{
	hfk_map_clear(&types->by_name, NULL);
	btf__free(types->btf);
}

bool hfk_kernel_has_function(const struct hfk_kernel_types *types, const char *name)
{
	return hfk_map_get(&types->by_name, key_of(BTF_KIND_FUNC, name));
}

/* Returns the member's type, and adds its place to @bits. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the unnamed unions and structures nest */
static const struct btf_type *find_member(const struct btf *btf, const struct btf_type *parent,
					  const char *name, u32 *bits)
{
	int i;

	for (i = 0; btf_is_composite(parent) && i < btf_vlen(parent); i++) {
		const struct btf_member *member = btf_members(parent) + i;
		const char *own_name = btf__name_by_offset(btf, member->name_off);
		const struct btf_type *type =
			btf__type_by_id(btf, btf__resolve_type(btf, member->type));

		if (type && !*own_name)
			type = find_member(btf, type, name, bits);
		else if (strcmp(own_name, name) != 0)
			continue;
		if (type) {
			*bits += btf_member_bit_offset(parent, i);
			return type;
		}
	}
	return NULL;
}

static bool find_offset(const struct hfk_kernel_types *types, char *path, u32 *bytes)
{
	const struct btf_type *type =
		hfk_map_get(&types->by_name, key_of(BTF_KIND_STRUCT, strsep(&path, ".")));
	u32 bits = 0;

	while (type && path)
		type = find_member(types->btf, type, strsep(&path, "."), &bits);
	*bytes = bits / 8;
	return type;
}

bool hfk_fill_in_offsets(const struct hfk_kernel_types *types, const char *pattern, char *text,
			 size_t size)
{
	size_t used = 0;
	char path[96];
	u32 offset;

	while (used < size) {
		int length = (int)strcspn(pattern, "{");

		if (sscanf(pattern + length, "{%95[^}]", path) != 1)
			return used + snprintf(text + used, size - used, "%s", pattern) < size;
		used += snprintf(text + used, size - used, "%.*s", length, pattern);
		pattern += length + strlen("{}") + strlen(path);
		if (used >= size || !find_offset(types, path, &offset))
			return false;
		used += snprintf(text + used, size - used, "%u", offset);
	}
	return false;
}
