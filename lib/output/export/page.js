// SPDX-License-Identifier: LGPL-2.1
// Names come from whoever ran on the machine, so everything goes into the page as text.
'use strict';

const report = JSON.parse(document.getElementById('report').textContent);
const capture = report.capture;
const SVG = 'http://www.w3.org/2000/svg';

// A control character would show as a box, or reverse the text around it.
function visible(child) {
	const escape = byte => `\\x${byte.toString(16).padStart(2, '0')}`;

	return typeof child !== 'string' ? child : child.replace(/(?!\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
		control => [...new TextEncoder().encode(control)].map(escape).join(''));
}

function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	node.append(...children.filter(child => child !== null).map(visible));
	return node;
}

function element(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
	return fill(document.createElementNS(SVG, tag), attributes, children);
}

function show(id) {
	const section = document.getElementById(id);

	section.hidden = false;
	return section;
}

function count(number, noun) {
	return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

function duration(ns) {
	const [factor, unit] = ns >= 1e10 ? [1e9, 's'] : ns >= 1e6 ? [1e6, 'ms'] : [1e3, '\u00b5s'];
	const digits = ns / factor < 10 ? 1 : 0;

	return !ns ? '0' : `${(ns / factor).toLocaleString('en', {maximumFractionDigits: digits})} ${unit}`;
}

function seconds(ns) {
	return `${(ns / 1e9).toFixed(2)} s`;
}

function percent(part, whole) {
	return `${100 * part / (whole || 1)}%`;
}

function picture(height, label, ...parts) {
	return shape('svg', {height, role: 'img', 'aria-label': label}, ...parts);
}

function bar(kind, place, title) {
	return shape('rect', {class: kind, ...place}, title ? shape('title', {}, title) : null);
}

// The two ends of an axis.
function ends(y, left, right) {
	return [shape('text', {x: 0, y}, left), shape('text', {x: '100%', y, 'text-anchor': 'end'}, right)];
}

function ringName(ring) {
	return `${ring.driver} ${ring.ring}${ring.device ? ` on ${ring.device}` : ''}`;
}

function threadName(thread) {
	return `${thread.thread} ${thread.tid}`;
}

function showVerdict() {
	const facts = [
		capture.command, capture.kernel && `Linux ${capture.kernel}`,
		`${duration(capture.span_ns)} recorded (${capture.source})`, `hfk ${capture.release}`,
	];

	document.getElementById('verdict').textContent = capture.verdict;
	document.getElementById('about').textContent = visible(facts.filter(Boolean).join(' \u00b7 '));
}

function showFix(summary, advice, remedies = []) {
	const others = remedies.slice(1).map(each => element('p', {class: 'quiet'}, `Or, for the ${each.who}: ${each.text}`));

	show('findings').append(element('div', {class: 'finding'},
		element('p', {}, summary), advice && element('p', {class: 'remedy'}, advice), ...others));
}

function showFindings() {
	const least = Math.max(capture.delay_max_ns / 20, 1e6);
	const large = capture.fixes.filter(fix => Math.max(fix.gain_ns, fix.ns) >= least);
	const left = large.reduce((rest, fix) => rest - fix.findings, capture.finding_count);

	for (const fix of large)
		showFix(`${duration(fix.gain_ns)}: ${fix.summary}`, fix.advice, fix.remedies);
	for (const fix of capture.possible.filter(each => each.gain_max_ns - each.gain_ns >= 2 * least))
		showFix(`Possibly ${duration(fix.gain_max_ns - fix.gain_ns)}: ${fix.summary} ${fix.doubt}`, fix.advice, fix.remedies);
	if (capture.unseen)
		showFix(capture.unseen, null);
	for (const note of [...report.pageable_copies, ...report.far_buffers])
		showFix(note.summary, note.advice);
	if (large.length && left)
		show('findings').append(element('p', {class: 'quiet'},
			`And ${count(left, 'smaller finding')}, which hfkread report --json lists.`));
}

function showGaps() {
	if (!report.gaps.length)
		return;
	const section = show('gaps');

	section.querySelector('p').textContent = capture.not_paging && visible(`Not paging: ${capture.not_paging}.`);
	section.querySelector('ul').append(...report.gaps.map(gap => element('li', {},
		`${threadName(gap)}, ${duration(gap.total_ns)} from ${seconds(gap.at_ns)}: ${gap.summary}.`)));
}

function showStrip() {
	const bins = capture.strip, highest = Math.max(...bins), height = 56;
	const bars = bins.map((ns, i) => {
		const tall = Math.max(3, height * ns / highest);

		return ns ? bar('paging', {
			x: percent(i, bins.length), width: percent(1.05, bins.length), y: height - tall, height: tall,
			'shape-rendering': 'crispEdges',
		}, `${duration(ns)} at ${seconds(capture.span_ns * i / bins.length)}`) : null;
	});

	if (highest)
		show('strip').append(picture(height + 18, `${count(capture.stall_count, 'stall')} over the capture`,
			bar('panel', {width: '100%', height}), ...bars,
			...ends(height + 14, '0 s', seconds(capture.span_ns))));
}

const UNITS = {
	bytes: [2 ** 20, ' MiB'], ns: [1e6, ' ms'], percent: [1, '%'], microwatts: [1e6, ' W'],
	microjoules: [1e6, ' J'], millicelsius: [1e3, ' \u00b0C'], hertz: [1e6, ' MHz'], count: [1, ''],
};

// Where there was no sample there is no panel either, so that a gap does not pass for zero.
function drawCounter(counter) {
	const [factor, unit] = UNITS[counter.unit], highest = Math.max(...counter.peaks), height = 24;
	const width = capture.counters.bin_ns;
	const label = `${counter.name}${counter.scope ? ` ${counter.scope}` : ''}: up to ` +
		(highest / factor).toLocaleString('en', {maximumSignificantDigits: 3}) +
		`${unit}${counter.kind === 'increase' ? ' a second' : ''}`;
	const column = (kind, bin, tall) => bar(kind, {
		x: percent(bin * width, capture.span_ns), width: percent(width, capture.span_ns),
		y: 18 + height - tall, height: tall, 'shape-rendering': 'crispEdges',
	});

	return picture(height + 22, label, shape('text', {x: 0, y: 13}, label),
		...counter.peaks.flatMap((peak, bin) => peak === null ? [] :
			[column('panel', bin, height), column('job', bin, height * peak / (highest || 1))]));
}

function showCounters() {
	const {strips, zeros, more, absent} = capture.counters;

	if (!strips.length && !zeros && !absent.length)
		return;
	const section = show('counters'), details = section.querySelector('details');

	details.firstChild.textContent = `${count(strips.length, 'counter')}; ${zeros} more stayed at zero` +
		(more ? `, and ${more} are left to the other exports` : '');
	details.append(...strips.map(drawCounter));
	section.append(...absent.map(({name, reason}) => element('p', {class: 'quiet'}, `Absent: ${name} (${reason})`)));
}

// One lane for each thread. Paging may be spread over its span, and its bar is as thick as the share that it fills.
function laneOf(causes) {
	const sum = some => some.reduce((ns, cause) => ns + cause.ns, 0);
	const begin = Math.min(...causes.map(cause => cause.begin_after_ns));
	const end = Math.max(...causes.map(cause => cause.end_after_ns));
	const parts = [...new Set(causes.map(cause => cause.cause))]
		.map(name => `${duration(sum(causes.filter(cause => cause.cause === name)))} of ${name}`);

	return [`${threadName(causes[0])}: ${parts.join(', ')}`, 'paging', begin, end,
		Math.min(1, sum(causes) / (end - begin || 1))];
}

function drawPath(stall) {
	const lanes = [...new Set(stall.causes.map(cause => cause.tid))]
		.map(tid => laneOf(stall.causes.filter(cause => cause.tid === tid))).sort((a, b) => a[2] - b[2]);
	const start = Math.max(stall.start_after_ns, stall.submit_after_ns), step = 34;

	if (start > stall.submit_after_ns)
		lanes.push([`waiting for its ring: ${duration(start - stall.submit_after_ns)}`,
			'waiting', stall.submit_after_ns, start]);
	lanes.push([`${stall.call || ringName(stall)}: ${duration(stall.total_ns - start)}`,
		'job', start, stall.total_ns]);
	return picture(lanes.length * step + 16, `The critical path: ${lanes.map(lane => lane[0]).join('; ')}`,
		...lanes.flatMap(([label, kind, begin, end, share = 1], i) => [
			shape('text', {x: 0, y: i * step + 12}, label),
			bar('axis', {y: i * step + 22, width: '100%', height: 1}),
			bar(kind, {
				x: percent(Math.min(begin, 0.997 * stall.total_ns), stall.total_ns),
				width: percent(Math.max(end - begin, 0.003 * stall.total_ns), stall.total_ns),
				y: i * step + 21.5 - 4.5 * share, height: 2 + 9 * share,
			}),
		]),
		...ends(lanes.length * step + 12, '0', duration(stall.total_ns)));
}

function frameText(frame) {
	const place = frame.file ? `${frame.file}:${frame.line}` : frame.object;

	return [frame.function || frame.problem || '?', place].filter(Boolean).join('  ');
}

// A run of frames without names, in one file, is one line.
function stackText(stack) {
	const isLike = (frame, other) => other && !frame.function && !other.function && frame.object === other.object;

	return stack.flatMap((frame, i) => {
		let run = 1;

		while (isLike(frame, stack[i + run]))
			run++;
		return isLike(frame, stack[i - 1]) ? [] : [frameText(frame) + (run > 1 ? ` (${run} frames)` : '')];
	}).join('\n');
}

function describeCause(cause) {
	const parts = [
		`${duration(cause.ns)} of ${cause.cause} via ${cause.via}`,
		cause.faults ? count(cause.faults, 'fault') : null,
		`in ${cause.mapping}${cause.address ? ` at ${cause.address}` : ''}`,
		cause.by && `by ${threadName(cause.by)}`, cause.reason,
	];

	return element('div', {}, element('p', {}, parts.filter(Boolean).join(', ')),
		cause.stack && element('pre', {}, stackText(cause.stack)));
}

function describeStall(stall) {
	const notes = [
		stall.more_causes ? `And ${count(stall.more_causes, 'smaller cause')}.` : null,
		stall.inexact ? 'Its times are inexact.' : null,
		stall.causes.some(cause => cause.stack) ? null : 'Record with --stacks for the code behind it.',
		`Step by step: hfkread explain ${stall.context}:${stall.seqno} FILE`,
	];

	return [drawPath(stall), ...stall.causes.map(describeCause),
		element('p', {class: 'quiet'}, notes.filter(Boolean).join(' '))];
}

// Each is a heading, what it sorts by, and for numbers how they are shown.
const COLUMNS = [
	[ 'Job', stall => `${stall.context}:${stall.seqno}` ],
	[ 'At', stall => stall.at_ns, seconds ],
	[ 'Process', stall => `${stall.comm} ${stall.pid}` ],
	[ 'Total', stall => stall.total_ns, duration ],
	[ 'Paging', stall => stall.paging_ns + stall.inherited_ns, duration ],
	[
		'Ring idle', stall => stall.starved_ns === null ? -1 : stall.starved_ns,
		ns => ns < 0 ? 'unknown' : duration(ns)
	],
	[ 'Cause', stall => `${stall.causes[0].cause}, ${stall.causes[0].link}` ],
	[ 'Buffer', stall => stall.causes[0].mapping ],
	...report.stalls.some(stall => stall.range !== null) ?
		[ [ 'Range', stall => stall.range || '' ] ] :
		[],
];

function makeRows(stall) {
	const opener = element('button', {'aria-expanded': false}, COLUMNS[0][1](stall));
	const cell = element('td', {colspan: COLUMNS.length});
	const detail = element('tr', {class: 'detail', hidden: ''}, cell);
	const cells = COLUMNS.slice(1).map(([, key, format]) => format ?
		element('td', {class: 'number'}, format(key(stall))) : element('td', {}, key(stall)));

	opener.addEventListener('click', () => {
		if (!cell.firstChild)
			cell.append(...describeStall(stall));
		detail.hidden = !detail.hidden;
		opener.setAttribute('aria-expanded', !detail.hidden);
	});
	return {stall, opener, rows: [element('tr', {}, element('td', {class: 'whole'}, opener), ...cells), detail]};
}

function makeHeading([title, key, format], entries, body) {
	const button = element('button', {}, title);
	const heading = element('th', {scope: 'col', class: format ? 'number' : ''}, button);
	const compare = format ? (a, b) => a - b : (a, b) => a.localeCompare(b, 'en', {numeric: true});

	button.addEventListener('click', () => {
		const before = heading.getAttribute('aria-sort');
		const descends = before ? before === 'ascending' : format === duration;

		for (const other of heading.parentNode.children)
			other.removeAttribute('aria-sort');
		heading.setAttribute('aria-sort', descends ? 'descending' : 'ascending');
		entries.sort((a, b) => (descends ? -1 : 1) * compare(key(a.stall), key(b.stall)));
		body.append(...entries.flatMap(entry => entry.rows));
	});
	return heading;
}

function showStalls() {
	if (!report.stalls.length)
		return;
	const section = show('stalls'), body = section.querySelector('tbody');
	const entries = report.stalls.map(makeRows);

	document.getElementById('stall-count').textContent =
		`${entries.length} of ${count(capture.stall_count, 'stall')}. Open one for its critical path.`;
	section.querySelector('thead tr').append(...COLUMNS.map(column => makeHeading(column, entries, body)));
	body.append(...entries.flatMap(entry => entry.rows));
	entries[0].opener.click();
}

// Heights are logarithmic, or one stall among a million jobs would not show.
function drawHistogram(ring) {
	const used = ring.job_bins.flatMap((jobs, bin) => jobs ? [bin] : []);
	const first = Math.max(0, used[0] - 2), bins = used[used.length - 1] + 3 - first, height = 64;
	const highest = Math.log2(1 + Math.max(...ring.job_bins));
	const column = (kind, bin, jobs, noun) => {
		const tall = height * Math.log2(1 + jobs) / highest;

		return bar(kind, {x: percent(bin - first, bins), width: percent(0.9, bins), y: height - tall, height: tall},
			`${count(jobs, noun)} from ${duration(2 ** bin)} to ${duration(2 ** (bin + 1))}`);
	};

	return picture(height + 18, `The times of the jobs on ${ringName(ring)}`,
		bar('axis', {y: height, width: '100%', height: 1}),
		...used.flatMap(bin => [column('job', bin, ring.job_bins[bin], 'job'),
			column('paging', bin, ring.stall_bins[bin], 'stall')]),
		...ends(height + 15, duration(2 ** first), duration(2 ** (first + bins))));
}

function showRings() {
	for (const ring of report.rings.filter(each => each.job_bins.some(Boolean))) {
		const times = ring.run_ns ? `, running for ${duration(ring.run_ns.p50)} at the median` : '';

		show('rings').querySelector('.grid').append(element('div', {}, element('h3', {}, ringName(ring)),
			element('p', {class: 'quiet'}, count(ring.jobs, 'job') + times), drawHistogram(ring)));
	}
}

function showRest() {
	const slow = report.slow.map(job => `${job.context}:${job.seqno}`).join(', ');
	const lines = [
		slow && `Slow, but not host paging: ${slow}.`,
		capture.startup_ns && `Start-up: ${duration(capture.startup_ns)} of paging, which is not counted.`,
		...report.uncharged.map(sum =>
			`Not charged: ${duration(sum.ns)} of ${sum.cause} by ${sum.comm} ${sum.pid} in ${sum.mapping}.`),
		`Lost: ${capture.lost.toLocaleString('en')} of ${count(capture.events + capture.lost, 'event')}.`,
		...capture.blind_spots,
	];

	show('rest').querySelector('ul').append(...lines.filter(Boolean).map(line => element('li', {}, line)));
}

showVerdict();
showFindings();
showGaps();
showStrip();
showCounters();
showStalls();
showRings();
showRest();
