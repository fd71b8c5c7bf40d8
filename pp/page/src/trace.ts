// A trace: its entries by process and thread, and the slices of a flame chart.
import { group, sort } from "d3-array";
import type { Trace } from "./format";
import type { Filter, Run, Sample } from "./run";

/** As enum db_trace_kind. */
export const KINDS = ["sample", "wait", "waking", "region", "process"] as const;

export interface Entry extends Sample {
	index: number;
	kind: (typeof KINDS)[number];
	/** Seconds since the start. A sample ends when it is taken. */
	start: number;
	end: number;
	/** A waking's waker, a region's depth, or a process's parent. */
	detail: number;
	isUnfinished: boolean;
}

export interface Thread {
	tid: string;
	/** Names it in links: its tid, and a number if earlier threads had that too. */
	track: string;
	name: string;
	entries: Entry[];
}

export interface Process {
	pid: string;
	command: string;
	start: number;
	end: number;
	/** How many of its ancestors are shown. */
	depth: number;
	threads: Thread[];
}

export function entriesOf(run: Run, trace: Trace, { values }: Filter, event: string): Entry[] {
	const { kind, context, frame, step, length, detail, unfinished } = trace.entries;
	let time = 0;
	const entries = kind.map((_, index): Entry => {
		time += step[index];
		const [from, to] =
			KINDS[kind[index]] === "sample" ? [time - length[index], time] : [time, time + length[index]];
		const place = { context: context[index], frame: frame[index], samples: 1, weight: 1 };
		return {
			index,
			kind: KINDS[kind[index]],
			start: from / 1e6,
			end: to / 1e6,
			detail: detail[index],
			isUnfinished: Boolean(unfinished[index]),
			...place,
		};
	});
	const ofRegions = values.filter(([key]) => trace.region_keys.includes(key));
	const passes = (entry: Entry) =>
		(entry.kind !== "sample" || run.value("event", entry, trace) === event) &&
		(entry.kind === "region" ? ofRegions : values).every(
			([key, value]) => run.value(key, entry, trace) === value,
		);
	const pidOf = (entry: Entry) => run.value("pid", entry, trace);
	const chosen = new Set(entries.filter(passes)),
		pids = new Set(Array.from(chosen, pidOf));
	// A process's life has no code, so it stays if anything of that process does.
	return entries.filter(
		(entry) => chosen.has(entry) || (entry.kind === "process" && pids.has(pidOf(entry))),
	);
}

function processOf(
	run: Run,
	trace: Trace,
	pid: string,
	entries: Entry[],
): Process & { parent: string } {
	const text = (key: string, entry: Entry) => run.text(trace.contexts[key][entry.context]);
	const life = entries.findLast(({ kind }) => kind === "process"),
		last = life ?? entries[entries.length - 1];
	const byThread = group(
		entries.filter(({ kind }) => kind !== "process"),
		(entry) => text("tid", entry),
	);
	return {
		pid,
		parent: String(life?.detail),
		command: text("command", last).startsWith("[") ? text("process", last) : text("command", last),
		start: (life ?? entries[0]).start,
		end: last.end,
		depth: 0,
		threads: Array.from(byThread, ([tid, own]) => ({
			tid,
			track: tid,
			name: text("thread", own[own.length - 1]),
			entries: own,
		})),
	};
}

/** Parts one pid's entries, in order of time, where a life begins after the last has ended. */
function splitLives(entries: Entry[]): Entry[][] {
	const lives: Entry[][] = [[]];
	let end: number | undefined;
	for (const entry of entries) {
		if (entry.kind === "process") {
			if (end !== undefined && entry.start > end) lives.push([]);
			end = Math.max(end ?? entry.end, entry.end);
		}
		lives[lives.length - 1].push(entry);
	}
	return lives;
}

function numberTracks(threads: Thread[]): void {
	for (const namesakes of group(threads, ({ tid }) => tid).values())
		for (const [i, thread] of namesakes.entries()) if (i) thread.track = `${thread.tid}.${i}`;
}

export function trackOf(threads: Thread[], entry: Entry): string | undefined {
	return threads.find(({ entries }) => entries.includes(entry))?.track;
}

interface Placed extends Process {
	family: Placed[];
}

/** Each follows its parent and its elder siblings' families. */
export function processesOf(run: Run, trace: Trace, entries: Entry[]): Process[] {
	const byPid = group(entries, (entry) => run.value("pid", entry, trace));
	const all = sort(
		[...byPid].flatMap(([pid, own]) =>
			splitLives(own).map((life) => processOf(run, trace, pid, life)),
		),
		({ start }) => start,
	);
	numberTracks(all.flatMap(({ threads }) => threads));
	const latest = new Map<string, Placed>();
	const roots: Placed[] = [];
	for (const process of all) {
		const parent = latest.get(process.parent);
		const placed = { ...process, depth: parent ? parent.depth + 1 : 0, family: [] };
		(parent?.family ?? roots).push(placed);
		latest.set(process.pid, placed);
	}
	const ordered: Process[] = [];
	const pending = [...roots].reverse();
	for (let next = pending.pop(); next; next = pending.pop()) {
		ordered.push(next);
		// A shell may have more children than a call can have arguments.
		for (const child of [...next.family].reverse()) pending.push(child);
	}
	return ordered;
}

export interface Slice {
	start: number;
	end: number;
	depth: number;
	/** Its function. */
	index: number;
	/** The longest of its samples and waits. */
	entry: Entry;
}

const lengthOf = ({ start, end }: Entry): number => end - start;

/** A function's slice goes on through samples and waits that are no further apart than `gap` seconds. */
export function slicesOf(run: Run, entries: Entry[], gap: number): Slice[] {
	const slices: Slice[] = [];
	let open: Slice[] = [];
	for (const entry of entries) {
		const stack = run.stack(entry.frame).reverse();
		const last = open.at(0)?.end ?? -Infinity;
		const start = Math.max(entry.start, last);
		const goesOn =
			start - last <= Math.max(gap, entry.kind === "sample" ? (entry.end - entry.start) / 2 : 0);
		const differs = stack.findIndex((index, depth) => !goesOn || open.at(depth)?.index !== index);
		open = open.slice(0, differs < 0 ? stack.length : differs);
		for (let depth = open.length; depth < stack.length; depth++) {
			open.push({ start, end: start, depth, index: stack[depth], entry });
			slices.push(open[depth]);
		}
		for (const slice of open) {
			slice.end = Math.max(start, entry.end);
			if (lengthOf(entry) > lengthOf(slice.entry)) slice.entry = entry;
		}
	}
	return slices;
}
