// SPDX-License-Identifier: GPL-2.0
/* Writes the record that names a mapping, for the sessions that lack it. */
#include "mm/mapping.h"
#include "sources/mapping_name.h"

/* Too large for the stack of a probe. */
static struct hfk_record_mapping __percpu *scratch_records;

int hfk_mapping_prepare(void)
{
	scratch_records =
		__alloc_percpu(sizeof(struct hfk_record_mapping) + HFK_PATH_SIZE, HFK_RECORD_ALIGN);
	return scratch_records ? 0 : -ENOMEM;
}

void hfk_mapping_release(void)
{
	free_percpu(scratch_records);
}

u64 hfk_mapping_emit(unsigned int sessions, u64 id, struct vm_area_struct *vma, pid_t owner_tgid)
{
	struct hfk_record_mapping *record = this_cpu_ptr(scratch_records);

	hfk_mapping_describe(record, HFK_PATH_SIZE, vma, owner_tgid);
	record->id = id;
	hfk_emit_name(sessions, id, &record->header);
	return id;
}

u64 hfk_file_name(unsigned int sessions, struct file *file)
{
	struct hfk_record_mapping *record = this_cpu_ptr(scratch_records);
	u64 id = hfk_key_add_inode(hfk_key_add(0, (u64)current->tgid << 40), file_inode(file));

	sessions = hfk_lacking_name(sessions, id);
	if (sessions) {
		hfk_file_describe(record, HFK_PATH_SIZE, file);
		record->id = id;
		hfk_emit_name(sessions, id, &record->header);
	}
	return id;
}

u64 hfk_described_file_name(unsigned int sessions, struct hfk_record_mapping *record)
{
	u64 id = hfk_key_add(hfk_key_add(record->end, (u64)current->tgid << 40), record->inode);

	record->id = hfk_key_add(id, record->device);
	sessions = hfk_lacking_name(sessions, record->id);
	if (sessions)
		hfk_emit_name(sessions, record->id, &record->header);
	return record->id;
}
