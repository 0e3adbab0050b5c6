// SPDX-License-Identifier: LGPL-2.1
/* The process runs on meanwhile, so the type of each object is checked before it is believed. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "record/python/frames.h"

#define MAX_FRAMES 64
#define MAX_THREADS 4096
#define MAX_LINE_TABLE 65536

/* A thread's id in Python is the address of glibc's structure for it, which has its tid here. */
#ifdef __aarch64__
#define TID_IN_THREAD 208
#else
#define TID_IN_THREAD 720
#endif

/* The state of a string. */
#define BYTES_A_CHARACTER(state) ((state) >> 2 & 7)
#define IS_COMPACT 0x20
#define IS_ASCII 0x40

struct reader {
	const struct hfk_python *python;
	int memory;
	const struct hfk_record_python_code *copy; /* if set, it stands in for the memory */
};

/* Returns what follows "python3.", or NULL. */
static const char *release_in(const char *path)
{
	const char *name = basename(path);

	name += strncmp(name, "lib", 3) ? 0 : 3;
	return strncmp(name, "python3.", 8) != 0 || name[8] < '0' || name[8] > '9' ? NULL :
										     name + 8;
}

bool hfk_is_python(const char *path)
{
	return release_in(path);
}

const struct hfk_python_layout *hfk_python_layout_of(const char *path)
{
	const struct hfk_python_layout *layout;
	char *build;

	if (!path || !release_in(path))
		return NULL;
	layout = hfk_python_layout(strtoul(release_in(path), &build, 10));
	/* A letter after the release is a debug or free-threaded build, which is laid out otherwise. */
	return *build >= 'a' && *build <= 'z' ? NULL : layout;
}

int hfk_note_unknown_python(struct hfk_capture *capture)
{
	return hfk_capture_note(
		capture, HFK_FACT_UNSEEN "python",
		"A Python's lines are not shown. hfk knows the ordinary builds of CPython 3.10 to 3.14.");
}

static void find_symbols(struct hfk_python *python, Elf *elf, u64 start)
{
	const struct {
		const char *name;
		u64 *address;
	} wanted[] = { { "_PyRuntime", &python->runtime },
		       { "PyCode_Type", &python->code_type },
		       { "PyUnicode_Type", &python->string_type },
		       { "PyBytes_Type", &python->bytes_type } };
	GElf_Shdr section;
	Elf_Data *symbols = elf_getdata(hfk_elf_section(elf, SHT_DYNSYM, &section), NULL);
	GElf_Ehdr header;
	GElf_Sym symbol;
	size_t each;
	int i;

	if (!gelf_getehdr(elf, &header))
		return;
	for (i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		for (each = 0; each < ARRAY_SIZE(wanted) && symbol.st_shndx != SHN_UNDEF; each++)
			if (!strcmp(elf_strptr(elf, section.sh_link, symbol.st_name) ?: "",
				    wanted[each].name))
				*wanted[each].address =
					symbol.st_value + (header.e_type == ET_DYN ? start : 0);
}

bool hfk_python_open(struct hfk_python *python, u32 pid, const struct hfk_mapping *mapping)
{
	struct hfk_python found = { .layout = hfk_python_layout_of(mapping->name) };
	char path[PATH_MAX];
	struct hfk_file file;
	Elf *elf;

	snprintf(path, sizeof(path), "/proc/%u/root%s", pid, mapping->name);
	if (!found.layout || !hfk_file_open(&file, path))
		return false;
	elf = hfk_elf_begin(file.fd, ELF_C_READ);
	if (elf)
		find_symbols(&found, elf, mapping->start);
	elf_end(elf);
	close(file.fd);
	if (!found.runtime || !found.code_type || !found.string_type || !found.bytes_type)
		return false;
	*python = found;
	return true;
}

/* Returns the bytes that lie at @offset, up to @size. */
static size_t take(void *to, size_t size, const u8 *from, size_t from_size, u64 offset)
{
	size = min_u64(size, sub_sat(from_size, offset));
	if (size)
		memcpy(to, from + offset, size);
	return size;
}

/* A string's copy may run on into the next object, so each part is found by its own address. */
static size_t read_copy(const struct reader *reader, u64 object, u64 offset, void *to, size_t size)
{
	const struct hfk_python_layout *layout = reader->python->layout;
	const u32 fields[HFK_PYTHON_PARTS] = { layout->name, layout->file, layout->line_table };
	const struct hfk_record_python_code *copy = reader->copy;
	const u8 *data = copy->data;
	size_t part;

	if (object == copy->address)
		return take(to, size, copy->code, sizeof(copy->code), offset);
	for (part = 0; part < HFK_PYTHON_PARTS; data += copy->sizes[part++])
		if (!memcmp(copy->code + fields[part], &object, sizeof(object)))
			return take(to, size, data, copy->sizes[part], offset);
	return 0;
}

/* Returns how much of it could be read. */
static size_t read_in(const struct reader *reader, u64 object, u64 offset, void *to, size_t size)
{
	ssize_t length;

	if (reader->copy)
		return read_copy(reader, object, offset, to, size);
	length = pread(reader->memory, to, size, (off_t)(object + offset));
	return length < 0 ? 0 : length;
}

/* 0 if @object is, or cannot be read. */
static u64 field(const struct reader *reader, u64 object, u64 offset, size_t size)
{
	u64 value = 0;

	return object && read_in(reader, object, offset, &value, size) == size ? value : 0;
}

static u64 word(const struct reader *reader, u64 object, u64 offset)
{
	return field(reader, object, offset, sizeof(u64));
}

/* hfkmod has checked the type of what it copied, whose thread stood still. */
static bool has_type(const struct reader *reader, u64 object, u64 type)
{
	return reader->copy || word(reader, object, HFK_PYTHON_TYPE) == type;
}

static char *put_utf8(char *to, u32 character)
{
	static const u8 leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*to++ = (char)(leads[more] | character >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return to;
}

static bool read_string(const struct reader *reader, u64 string, char text[HFK_PATH_SIZE])
{
	const struct hfk_python_layout *layout = reader->python->layout;
	u64 state = field(reader, string, HFK_PYTHON_STRING_STATE, 1),
	    width = BYTES_A_CHARACTER(state);
	u64 length = min_u64(word(reader, string, HFK_PYTHON_LENGTH), HFK_PATH_SIZE - 1), i;
	u8 characters[HFK_PATH_SIZE * sizeof(u32)];
	char *to = text;

	if (!has_type(reader, string, reader->python->string_type) || !(state & IS_COMPACT) ||
	    !length || !width || width > sizeof(u32) ||
	    read_in(reader, string, state & IS_ASCII ? layout->ascii_text : layout->other_text,
		    characters, length * width) < length * width)
		return false;
	for (i = 0; i < length && to < text + HFK_PATH_SIZE - 5; i++) {
		u32 character = 0;

		memcpy(&character, characters + i * width, width);
		to = put_utf8(to, character & 0x1fffff);
	}
	*to = '\0';
	return true;
}

/* An entry of a table that is cut may itself be cut, and is left out. */
static u32 line_of(const struct reader *reader, u64 code, u64 instruction)
{
	const struct hfk_python_layout *layout = reader->python->layout;
	u64 table = word(reader, code, layout->line_table),
	    whole = word(reader, table, HFK_PYTHON_LENGTH), size = min_u64(whole, MAX_LINE_TABLE);
	u64 offset = layout->bytecode ? instruction - code - layout->bytecode :
					2 * (u64)(u32)instruction;
	u8 *bytes = malloc(size + 1);
	u32 line = 0;

	if (bytes && has_type(reader, table, reader->python->bytes_type)) {
		size = read_in(reader, table, HFK_PYTHON_BYTES, bytes, size);
		while (size && size < whole && layout->bytecode && !(bytes[--size] & 0x80))
			continue;
		line = hfk_python_line(layout, bytes, size,
				       field(reader, code, layout->first_line, sizeof(int)),
				       offset);
	}
	free(bytes);
	return line;
}

static bool add_code(const struct reader *reader, u64 code, u64 instruction,
		     struct hfk_stack_text *text)
{
	const struct hfk_python_layout *layout = reader->python->layout;
	char name[HFK_PATH_SIZE], file[HFK_PATH_SIZE];

	if (!has_type(reader, code, reader->python->code_type) ||
	    !read_string(reader, word(reader, code, layout->name), name) ||
	    !read_string(reader, word(reader, code, layout->file), file))
		return false;
	hfk_stack_add_python(text, name, file, line_of(reader, code, instruction));
	return true;
}

static bool add_frame(const struct reader *reader, u64 frame, struct hfk_stack_text *text)
{
	const struct hfk_python_layout *layout = reader->python->layout;

	if (layout->owner && field(reader, frame, layout->owner, 1) >= HFK_PYTHON_OWNED_BY_C)
		return true;
	/* The lowest bit may be a tag. */
	return add_code(reader, word(reader, frame, layout->code) & ~UINT64_C(1),
			word(reader, frame, layout->instruction), text);
}

bool hfk_python_add_copied(const struct hfk_python_layout *layout,
			   const struct hfk_record_python_code *copy, u64 instruction,
			   struct hfk_stack_text *text)
{
	const struct hfk_python python = { .layout = layout };

	return add_code(&(struct reader){ &python, .copy = copy }, copy->address, instruction,
			text);
}

struct hfk_note *hfk_python_join(const char *native, const char *python, bool keeps_first)
{
	const char *cursor = native, *end = native;
	char joined[2 * HFK_MAX_NOTE];
	struct hfk_stack_line line;
	size_t length;

	while (hfk_stack_next_line(&cursor, &line)) {
		bool is_interpreter = line.kind != HFK_LINE_KERNEL && hfk_is_python(line.name);

		/* The Python frames matter more than the outer native ones. */
		if ((is_interpreter && !keeps_first) ||
		    cursor - native + strlen(python) >= HFK_MAX_NOTE)
			break;
		end = cursor;
		if (is_interpreter)
			break;
	}
	length = snprintf(joined, sizeof(joined), "%.*s%s", (int)(end - native), native, python);
	return hfk_note_new(joined, length);
}

static u64 innermost_frame(const struct reader *reader, u32 tid)
{
	const struct hfk_python_layout *layout = reader->python->layout;
	u64 interpreter = word(reader, reader->python->runtime, layout->first_interpreter), thread,
	    frame;
	unsigned int left = MAX_THREADS;

	for (; interpreter && left;
	     interpreter = word(reader, interpreter, layout->next_interpreter)) {
		thread = word(reader, interpreter, layout->first_thread);
		for (left--; thread && left;
		     left--, thread = word(reader, thread, HFK_PYTHON_NEXT_THREAD)) {
			if (field(reader, word(reader, thread, layout->thread_id), TID_IN_THREAD,
				  sizeof(tid)) != tid)
				continue;
			frame = word(reader, thread, layout->frame);
			return layout->frame_in_cframe < 0 ?
				       frame :
				       word(reader, frame, layout->frame_in_cframe);
		}
	}
	return 0;
}

void hfk_python_add_frames(const struct hfk_python *python, u32 pid, u32 tid,
			   struct hfk_stack_text *text)
{
	struct reader reader = { .python = python };
	unsigned int left = MAX_FRAMES;
	char path[32];
	u64 frame;

	snprintf(path, sizeof(path), "/proc/%u/mem", pid);
	reader.memory = python->layout ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (reader.memory < 0)
		return;
	frame = innermost_frame(&reader, tid);
	for (; frame && left && add_frame(&reader, frame, text); left--)
		frame = word(&reader, frame, python->layout->previous);
	if (frame && text->length)
		hfk_stack_add_gap(text, HFK_GAP_CUT);
	close(reader.memory);
}
