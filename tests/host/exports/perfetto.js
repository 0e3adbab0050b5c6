// SPDX-License-Identifier: GPL-2.0
// Usage: node perfetto.js ENGINE_BUNDLE TRACE QUERY...
// Loads a trace into Perfetto's own importer, and prints the rows of each query as JSON.
'use strict';

const fs = require('fs');
const path = require('path');
const vm = require('vm');

const [bundle, trace, ...queries] = process.argv.slice(2);
const [APPEND, FINISH, QUERY] = [1, 2, 3];
const [NULL, NUMBER, STRING] = [1, 2, 4];

function varint(number) {
	return number < 128 ? [number] : [number % 128 | 128, ...varint(Math.floor(number / 128))];
}

function sized(field, bytes) {
	return Buffer.concat([Buffer.from([...varint(field << 3 | 2), ...varint(bytes.length)]), bytes]);
}

function takeVarint(cursor) {
	let number = 0, factor = 1, byte;

	do {
		byte = cursor.bytes[cursor.at++];
		number += (byte & 127) * factor;
		factor *= 128;
	} while (byte & 128);
	return number;
}

// The values of one field of a message that has only numbers and sized fields.
function fields(bytes, wanted) {
	const cursor = {bytes, at: 0}, values = [];

	while (cursor.at < bytes.length) {
		const tag = takeVarint(cursor), number = takeVarint(cursor);
		const value = (tag & 7) === 2 ? bytes.subarray(cursor.at, cursor.at += number) : number;

		if (tag >> 3 === wanted)
			values.push(value);
	}
	return values;
}

function cellsOf(batch) {
	const numbers = {bytes: Buffer.concat(fields(batch, 2)), at: 0};
	const strings = Buffer.concat(fields(batch, 5)).toString().split('\0');

	return [...Buffer.concat(fields(batch, 1))].map(type => {
		if (![NULL, NUMBER, STRING].includes(type))
			throw new Error(`a cell of type ${type}`);
		return type === NULL ? null : type === NUMBER ? takeVarint(numbers) : strings.shift();
	});
}

function rowsOf(replies) {
	const results = replies.flatMap(reply => fields(reply, 203));
	const names = fields(results[0], 1).map(String), error = fields(results[0], 2).join('');
	const cells = results.flatMap(result => fields(result, 3)).flatMap(cellsOf), rows = [];

	if (error)
		throw new Error(error);
	while (cells.length)
		rows.push(Object.fromEntries(names.map(name => [name, cells.shift()])));
	return rows;
}

// The engine takes itself for a web worker.
function startEngine(port) {
	class XMLHttpRequest {
		open(method, file) {
			this.response = fs.readFileSync(path.join(path.dirname(bundle), file));
		}

		send() {}
	}
	const worker = {
		XMLHttpRequest, Uint8Array, TextDecoder, performance, setTimeout,
		console: {log() {}, warn() {}, error: console.error},
		crypto: require('crypto').webcrypto, location: {href: ''}, importScripts() {},
	};

	worker.self = worker;
	vm.runInNewContext(fs.readFileSync(bundle, 'utf8'), worker);
	worker.onmessage({data: port});
}

let received = [], serial = 0;
const port = {postMessage: bytes => received.push(Buffer.from(bytes))};

function call(method, argument = Buffer.alloc(0)) {
	const head = Buffer.from([1 << 3, ...varint(serial++), 2 << 3, method]);

	received = [];
	port.onmessage({data: sized(1, Buffer.concat([head, argument]))});
	return fields(Buffer.concat(received), 1);
}

startEngine(port);
setTimeout(() => {
	const error = call(APPEND, sized(101, fs.readFileSync(trace)))
		.flatMap(reply => fields(reply, 201)).flatMap(result => fields(result, 2)).join('');

	if (error)
		throw new Error(error);
	call(FINISH);
	console.log(JSON.stringify(queries.map(query => rowsOf(call(QUERY, sized(103, sized(1, Buffer.from(query))))))));
});
