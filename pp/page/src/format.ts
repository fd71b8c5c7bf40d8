// The documents that pp/opview/ writes. A table has an array for each column; -1 stands for none.
// Texts are indexes into RunDocument.texts.

export type Columns<Name extends string> = Record<Name, number[]>;

export interface Problem {
	text: string;
	remedy: string;
}

export interface Labelled {
	/** Event, time, span and each of RunDocument.keys. Times are microseconds since the start. */
	contexts: Columns<string>;
}

export interface Samples extends Labelled {
	/** A row's frame is the sum of the steps up to it. */
	counts: Columns<"context" | "step" | "samples" | "weight">;
}

export interface Trace extends Labelled {
	/** A row's time is the sum of the steps up to it. Times are microseconds. */
	entries: Columns<"kind" | "context" | "frame" | "step" | "length" | "detail" | "unfinished">;
	/** The keys that choose regions. Any other narrows only what is within them. */
	region_keys: string[];
	/** It goes on beyond these. */
	is_cut: boolean;
	/** The second before which the recorder dropped entries; or 0. */
	whole_from: number;
}

export interface Code {
	function: number;
	problem?: Problem;
	instructions: Columns<"offset" | "text" | "site" | "target">;
	/** Depth is that of its loops, or -1 for padding. */
	blocks: Columns<"first" | "size" | "depth">;
	edges: Columns<"from" | "to" | "taken">;
}

export type Cell = string | number | null;

/** The first rows of one of opreport's JSON tables, which has `size` in all. */
export interface Report {
	keys: string[];
	rows: Record<string, Cell>[];
	size: number;
	notes: string[];
}

export interface Finding {
	rule: string;
	title: string;
	flaw: boolean;
	percent: number;
	symbol?: string;
	image?: string;
	file?: string;
	line?: number;
	evidence: string;
	remedy: string;
}

export interface EventFacts {
	/** Its name, with as much more as tells it from the run's other events. */
	event: string;
	name: string;
	/** Unless it has a frequency. */
	period?: number;
	unit_mask: number;
	/** Where it was counted. Both are false if that is not known. */
	kernel: boolean;
	user: boolean;
	waits: boolean;
	description: string;
	unit: string;
	samples: number;
	weight: number;
	scale: number;
	losses: Record<string, number>;
}

/** As docs/json.md describes "profile". */
export interface Facts {
	command: string;
	host: string;
	arch: string;
	kernel: string;
	cpu: string;
	source: string;
	start_ms: number;
	duration_ms: number;
	events: EventFacts[];
	losses: Record<string, number>;
	notes: string[];
}

/** What the whole stacks of one event give, as `opreport --total` and `--callgraph` do. */
export interface WholeSums {
	totals: Columns<"function" | "samples" | "weight">;
	/** The heaviest. */
	calls: Columns<"caller" | "callee" | "samples" | "weight">;
	has_all_calls: boolean;
}

/** As enum pp_startup. */
export const STARTUP_SYSTEM = 1,
	STARTUP_MAIN = 2;

export interface RunDocument {
	/** If this is there, nothing else is. */
	problem?: Problem;
	profile: Facts;
	texts: string[];
	/** Those of `opreport --by` that do not depend on the code. */
	keys: string[];
	/** Noise alone marks a change in at most one comparison of this many. */
	false_alarm_odds: number;
	/** If one run is so many times as long as another, their totals may say only that. */
	unlike_lengths: number;
	/** The separate measurements that it sums, which the key "run" numbers. */
	repeats: {
		number: number;
		start_ms: number;
		duration_us: number;
		/** Whether the time range that the page was written with takes only a part of it. */
		is_cut: boolean;
		/** Of its command. */
		status: number;
		/** Those that it recorded. */
		events: string[];
		/** The first and last moment of each stretch without a pause. */
		sampled_us: [number, number][];
	}[];
	/** By event: how many appended recordings a repeat sums, and whether their length is its own. */
	recordings: Record<string, { per_repeat: number; has_rate: boolean }>;
	/** Two series of repeats may drift apart by so many standard deviations of their totals. */
	drift_deviations: number;
	/** The mean of a repeat: on a CPU, and of that in the kernel if it was not sampled. 0 if unknown. */
	cpu_seconds: { whole: number; kernel: number };
	/** The arguments of a command that was profiled to its own end. */
	job?: string;
	/** The notes that opreport prints with any table. */
	warnings: string[];
	/** One of them says that a file is damaged, doubled or missing. */
	are_counts_spoiled: boolean;
	samples: Samples;
	/** Where the samples have no times: each thread's counts over time, with no code. */
	ticks?: Samples;
	/** From OProfile: a frame's caller called it that often. */
	arcs?: Samples;
	trace?: Trace;
	/** It holds ocount's totals, and no samples. */
	is_counted: boolean;
	has_stacks: boolean;
	/** The caller is `up` rows above; 0 in an outermost frame, and -1 where the stack was cut. */
	frames: Columns<"location" | "up">;
	/** If this is there, one frame stands for a stack's callers that have under `percent`. */
	folded?: { percent: number; events: Record<string, WholeSums | undefined> };
	/** The offset is from the start of the function, and lies within the instruction. */
	locations: Columns<"site" | "offset">;
	/** A line of a function, which was inlined at the site `caller`. */
	sites: Columns<"function" | "source" | "path" | "line" | "caller">;
	/** The site that stands above a cut stack. */
	cut: number;
	/** `first` is the row that stands for all those of one function, and `match` names it across
	 * builds, as `stem` does its image. The name tells namesakes apart, and the bare name does not.
	 * One of Python or Java has only lines, and no machine code. `build` is its image's ID, and `lost`
	 * says that the binary is missing or has changed.
	 */
	functions: Columns<
		| "name"
		| "bare_name"
		| "image"
		| "first"
		| "address"
		| "match"
		| "inlined"
		| "kernel"
		| "only_lines"
		| "startup"
		| "stem"
		| "build"
		| "lost"
	>;
	sources: { path: string; found?: string; warning?: string; lines?: Record<string, string> }[];
	no_source: boolean;
	/** A brief document lacks these. */
	code?: Code[];
	findings?: Finding[];
	reports?: Record<string, Report | undefined>;
}

/** One line of `ocount --format=json`. */
export interface Interval {
	time: number;
	duration_ns: number;
	rows: {
		kind?: string;
		name: string;
		value: number | null;
		unit?: string;
		cpu?: number;
		tid?: number;
	}[];
}

export interface IndexDocument {
	runs: string[];
	counters: Interval[];
	is_live: boolean;
	is_difference: boolean;
	remote: string;
}
