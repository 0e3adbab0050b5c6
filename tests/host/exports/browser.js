// SPDX-License-Identifier: GPL-2.0
// Usage: node browser.js PAGE FOLDER
// Uses the page of run's three hostile stalls by keyboard, in headless Chromium, over its
// debugging pipe. Leaves light.png and dark.png in FOLDER.
'use strict';

const assert = require('assert');
const fs = require('fs');
const {spawn} = require('child_process');
const {pathToFileURL} = require('url');

const [page, folder] = process.argv.slice(2);
const browser = spawn(process.env.CHROMIUM || 'chromium', [
	'--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--remote-debugging-pipe', '--window-size=1000,1200',
	`--user-data-dir=${folder}/profile`, ...process.getuid() === 0 ? ['--no-sandbox'] : [],
], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
const waiting = new Map(), events = [];
let unread = '', serial = 0, sessionId;

browser.stdio[4].setEncoding('utf8').on('data', text => {
	const messages = (unread + text).split('\0');

	unread = messages.pop();
	for (const message of messages.map(each => JSON.parse(each))) {
		events.push(message);
		(waiting.get(message.id || message.method) || (() => {}))(message.result);
	}
});

function send(method, params = {}) {
	browser.stdio[3].write(`${JSON.stringify({id: ++serial, sessionId, method, params})}\0`);
	return new Promise(resolve => waiting.set(serial, resolve));
}

async function value(expression) {
	return (await send('Runtime.evaluate', {expression, returnByValue: true})).result.value;
}

async function press(key, times = 1) {
	const details = key === 'Tab' ? {windowsVirtualKeyCode: 9} : {windowsVirtualKeyCode: 13, text: '\r'};

	while (times--)
		for (const type of ['keyDown', 'keyUp'])
			await send('Input.dispatchKeyEvent', {type, key, ...details});
}

function column(number) {
	return value(`[...document.querySelectorAll('tbody td:nth-child(${number})')].map(cell => cell.textContent)`);
}

async function shoot(scheme) {
	await send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value: scheme}]});
	fs.writeFileSync(`${folder}/${scheme}.png`, (await send('Page.captureScreenshot')).data, 'base64');
	return value('getComputedStyle(document.body).backgroundColor');
}

async function open() {
	const {targetId} = await send('Target.createTarget', {url: 'about:blank'});

	({sessionId} = await send('Target.attachToTarget', {targetId, flatten: true}));
	for (const domain of ['Page', 'Runtime', 'Network'])
		await send(`${domain}.enable`);
	await Promise.all([new Promise(resolve => waiting.set('Page.loadEventFired', resolve)),
		send('Page.navigate', {url: pathToFileURL(page).href})]);
}

async function check() {
	await open();
	assert.match(await value('document.body.innerText'), /^Host paging cost .* 90 ms of /);
	assert.strictEqual(await value('document.title + document.querySelectorAll("main :is(b, i, img)").length'),
		'hfk report0');
	assert.strictEqual((await column(3))[0], '</script><b> 41');
	assert.strictEqual((await column(9))[0], '</script><b>');
	assert.ok((await column(9)).includes('@a,"b\\xff\\x07'));
	assert.strictEqual(await value('capture.strip.reduce((sum, ns) => sum + ns)'), 90e6);

	// The fifth heading is Paging, and four more lie before the first row.
	await press('Tab', 5);
	await press('Enter');
	assert.deepStrictEqual(await column(5), ['40 ms', '30 ms', '20 ms']);
	await press('Enter');
	assert.deepStrictEqual(await column(5), ['20 ms', '30 ms', '40 ms']);
	await press('Tab', 5);
	await press('Enter');
	assert.match(await value('document.querySelector(".detail:not([hidden]) svg").textContent'),
		/=1\+1 42: 20 ms of swap-in, staging/);

	assert.notStrictEqual(await shoot('light'), await shoot('dark'));
	assert.deepStrictEqual(events.filter(event => event.method === 'Runtime.exceptionThrown'), []);
	assert.strictEqual(events.filter(event => event.method === 'Network.requestWillBeSent').length, 1);
}

process.on('exit', () => browser.kill());
setTimeout(() => assert.fail('the browser did not answer in time'), 180000).unref();
check().then(() => process.exit());
