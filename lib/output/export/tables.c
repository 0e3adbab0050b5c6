// SPDX-License-Identifier: LGPL-2.1
#include "output/export/tables.h"

#ifdef HFK_HAVE_SQLITE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/scratch.h"
#include "base/text.h"
#include "output/json/json.h"
#include "output/print.h"

#define MAX_COLUMNS 48
#define MAX_KEY 32

struct table {
	sqlite3_stmt *insert;
	char keys[MAX_COLUMNS][MAX_KEY];
	int key_count;
};

struct hfk_tables {
	sqlite3 *database;
	int fd;
	size_t count;
	struct table items[];
};

static int fail_in_sqlite(const struct hfk_tables *tables)
{
	return hfk_fail("cannot build the database in %s: %s; set TMPDIR to a folder with room",
			hfk_printable(hfk_scratch_folder()).s, sqlite3_errmsg(tables->database));
}

static int execute(const struct hfk_tables *tables, const char *sql)
{
	return sqlite3_exec(tables->database, sql, NULL, NULL, NULL) ? fail_in_sqlite(tables) : 0;
}

static int create(const struct hfk_tables *tables, struct table *table,
		  const struct hfk_table *wanted)
{
	struct hfk_long_text creation = { "" }, insertion = { "" };
	const char *column = wanted->columns;
	char *dot;

	hfk_append(&creation, "CREATE TABLE %s (%s)", wanted->name, wanted->columns);
	while ((dot = strchr(creation.s, '.')))
		*dot = '_';
	hfk_append(&insertion, "INSERT INTO %s VALUES (", wanted->name);
	while (*column && table->key_count < MAX_COLUMNS) {
		hfk_append(&insertion, table->key_count ? ", ?" : "?");
		snprintf(table->keys[table->key_count++], MAX_KEY, "%.*s",
			 (int)strcspn(column, " "), column);
		column = strchrnul(column, ',');
		column += strspn(column, ", ");
	}
	hfk_append(&insertion, ")");
	if (execute(tables, creation.s))
		return -1;
	return sqlite3_prepare_v2(tables->database, insertion.s, -1, &table->insert, NULL) ?
		       fail_in_sqlite(tables) :
		       0;
}

/* SQLite wants a file name, but with no journal it needs the name only to open the file. */
static int open_database(struct hfk_tables *tables)
{
	char path[PATH_MAX];
	int result;

	tables->fd = hfk_scratch_open(path, sizeof(path));
	if (tables->fd < 0)
		return hfk_fail(
			"cannot build the database in %s: %s; set TMPDIR to a folder with room",
			hfk_printable(hfk_scratch_folder()).s, strerror(errno));
	if (sqlite3_open_v2(path, &tables->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			    "unix-none"))
		result = fail_in_sqlite(tables);
	else
		result = execute(
			tables,
			"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN IMMEDIATE");
	unlink(path);
	return result;
}

struct hfk_tables *hfk_tables_new(const struct hfk_table wanted[], size_t count)
{
	struct hfk_tables *tables = hfk_zalloc(sizeof(*tables) + count * sizeof(tables->items[0]));
	int result = tables ? open_database(tables) : -1;

	for (; !result && tables->count < count; tables->count++)
		result = create(tables, &tables->items[tables->count], &wanted[tables->count]);
	if (!result)
		return tables;
	hfk_tables_free(tables);
	return NULL;
}

static void bind_value(sqlite3_stmt *insert, int place, json_object *value)
{
	if (!value)
		sqlite3_bind_null(insert, place);
	else if (json_object_is_type(value, json_type_string))
		sqlite3_bind_text(insert, place, json_object_get_string(value), -1, SQLITE_STATIC);
	else
		sqlite3_bind_int64(insert, place, (s64)json_object_get_uint64(value));
}

int hfk_tables_add(struct hfk_tables *tables, size_t index, json_object *row)
{
	const struct table *table = &tables->items[index];
	int i, result;

	for (i = 0; i < table->key_count; i++)
		bind_value(table->insert, i + 1, hfk_json_member(row, table->keys[i]));
	result = sqlite3_step(table->insert) == SQLITE_DONE ? 0 : fail_in_sqlite(tables);
	sqlite3_reset(table->insert);
	return result;
}

int hfk_tables_write(struct hfk_tables *tables, const char *last_words, FILE *out)
{
	char block[1 << 16];
	ssize_t length;

	if (execute(tables, last_words) || execute(tables, "COMMIT"))
		return -1;
	while ((length = read(tables->fd, block, sizeof(block))) > 0 &&
	       fwrite(block, length, 1, out))
		;
	if (length < 0)
		return hfk_fail("cannot read the database back: %s; set TMPDIR to another folder",
				strerror(errno));
	return hfk_check_output(out, false);
}

void hfk_tables_free(struct hfk_tables *tables)
{
	if (!tables)
		return;
	while (tables->count)
		sqlite3_finalize(tables->items[--tables->count].insert);
	sqlite3_close(tables->database);
	if (tables->fd >= 0)
		close(tables->fd);
	free(tables);
}

#endif
