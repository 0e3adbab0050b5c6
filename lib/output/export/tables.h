/* SPDX-License-Identifier: LGPL-2.1 */
/* An SQLite database whose rows are JSON objects. It is built apart, and then written out whole. */
#ifndef HFK_OUTPUT_EXPORT_TABLES_H
#define HFK_OUTPUT_EXPORT_TABLES_H

#include <json-c/json.h>
#include <stdio.h>

#include "base/base.h"

struct hfk_tables;

struct hfk_table {
	const char *name;
	/*
	 * As in "pid INTEGER, by.pid INTEGER". That second one is a member's key, and is named
	 * by_pid.
	 */
	const char *columns;
};

/* The array of tables must outlive the database. */
struct hfk_tables *hfk_tables_new(const struct hfk_table tables[], size_t count);
int hfk_tables_add(struct hfk_tables *tables, size_t table, json_object *row);
/* Runs @last_words, as for indexes, and writes the database. */
int hfk_tables_write(struct hfk_tables *tables, const char *last_words, FILE *out);
void hfk_tables_free(struct hfk_tables *tables);

#endif
