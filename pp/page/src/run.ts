// One profile: choosing its samples, and grouping them as `opreport --by` does.
import { max, min, sum } from "d3-array";
import type { EventFacts, Labelled, RunDocument, Samples } from "./format";

const CODE_KEYS = ["image", "symbol", "line"];
/** One of Run.keys. */
export type Key = string;
export const UNKNOWN = "[unknown]";
export const WAITS_EVENT = "off-cpu";

export interface Count {
	samples: number;
	weight: number;
}

export interface Sample extends Count {
	context: number;
	frame: number;
}

export interface Group extends Count {
	name: string;
	members: Sample[];
}

/** One measurement. */
export interface Repeat {
	number: number;
	/** Milliseconds since 1970. */
	start: number;
	seconds: number;
	/** Whether a time range takes only a part of it. */
	isCut: boolean;
}

export interface Filter {
	event: string;
	values: [Key, string][];
	/** Seconds since the start. It applies only to an event that has times, and leaves out its samples that have none. */
	range?: [number, number];
}

export const nothing = (): Count => ({ samples: 0, weight: 0 });

export function add(sum: Count, count: Count): void {
	sum.samples += count.samples;
	sum.weight += count.weight;
}

/** The count of `key`, which starts at nothing. */
export function countOf<Key>(counts: Map<Key, Count>, key: Key): Count {
	const count = counts.get(key) ?? nothing();
	counts.set(key, count);
	return count;
}

export function total(counts: Count[]): Count {
	const sum = nothing();
	for (const count of counts) add(sum, count);
	return sum;
}

export function unpack({ counts }: Samples): Sample[] {
	let frame = 0;
	return counts.context.map((context, i) => {
		frame += counts.step[i];
		return { context, frame, samples: counts.samples[i], weight: counts.weight[i] };
	});
}

export function groupBy(samples: Sample[], nameOf: (sample: Sample) => string): Group[] {
	const members = new Map<string, Sample[]>();
	for (const sample of samples) {
		const name = nameOf(sample);
		const list = members.get(name);
		if (list) list.push(sample);
		else members.set(name, [sample]);
	}
	return Array.from(members, ([name, list]) => ({ name, members: list, ...total(list) })).sort(
		(a, b) => b.weight - a.weight,
	);
}

/** All clocks count the same CPU time. */
export const isClock = ({ unit, waits }: EventFacts): boolean => unit === "nanoseconds" && !waits;
/** What the heap held at one moment. */
export const isLevel = ({ name }: EventFacts): boolean => ["heap-live", "heap-peak"].includes(name);

export class Run {
	readonly samples: Sample[];
	readonly events: EventFacts[];
	readonly hasTimes: boolean;
	readonly keys: Key[];
	/** The indexes of their paths. */
	readonly executables: Set<number>;

	constructor(
		readonly name: string,
		readonly document: RunDocument,
	) {
		this.keys = [...document.keys, ...CODE_KEYS];
		this.samples = unpack(document.samples);
		this.events = document.profile.events.filter((event) => event.samples);
		this.executables = new Set(document.samples.contexts.executable);
		this.hasTimes = document.samples.contexts.time.some((time) => time >= 0);
	}

	text(index: number): string {
		return this.document.texts[index] ?? UNKNOWN;
	}

	event(label: string | null): EventFacts {
		return this.events.find((event) => event.event === label) ?? this.events[0];
	}

	/** The events that count what `other` does, in whatever steps. */
	eventsLike(other: EventFacts): EventFacts[] {
		return this.events.filter(
			({ name, unit_mask: mask }) => name === other.name && mask === other.unit_mask,
		);
	}

	eventLike(other: EventFacts): EventFacts | undefined {
		const alike = this.eventsLike(other);
		if (!alike.length && isClock(other)) return this.events.find(isClock);
		return alike.find(({ event }) => event === other.event) ?? alike.at(0);
	}

	/** A slice counts if it starts within `range`. This is the time that those cover, if any do. */
	covered([from, to]: [number, number]): [number, number] | undefined {
		const { time, span } = this.document.samples.contexts;
		const chosen = [...time.keys()].filter((i) => time[i] / 1e6 >= from && time[i] / 1e6 < to);
		const start = min(chosen, (i) => time[i]) ?? 0,
			end = max(chosen, (i) => time[i] + span[i]) ?? 0;
		return chosen.length ? [start / 1e6, end / 1e6] : undefined;
	}

	/** The same, with the slices at either end in which the program only waited. */
	private spanned(range: [number, number]): [number, number] {
		const covered = this.covered(range);
		if (!covered) return range;
		const slice = max(this.document.samples.contexts.span) ?? 1;
		const slicesIn = (from: number, to: number): number => Math.round((to - from) * 1e6) / slice;
		return [
			covered[0] - (Math.floor(slicesIn(range[0], covered[0])) * slice) / 1e6,
			covered[1] + (Math.ceil(slicesIn(covered[1], range[1])) * slice) / 1e6,
		];
	}

	/** The measurements that `filter` allows, and for how long each recorded what passes it. */
	repeats({ event, values, range }: Filter): Repeat[] {
		const covered = this.hasTimes && range ? this.spanned(range) : undefined;
		const { repeats } = this.document;
		return repeats
			.filter(({ events }) => events.includes(event))
			.filter(({ number }) => values.every(([key, value]) => key !== "run" || +value === number))
			.flatMap((repeat) => {
				const { number, start_ms: start, is_cut: isCut, sampled_us: sampled } = repeat;
				if (!covered) return [{ number, start, seconds: repeat.duration_us / 1e6, isCut }];
				const [from, to] = covered;
				const overlaps = sampled
					.map(([first, last]) => Math.min(to, last / 1e6) - Math.max(from, first / 1e6))
					.filter((length) => length >= 0);
				if (!overlaps.length && repeats.length > 1) return [];
				const reachesOut = sampled.some(([first, last]) => first / 1e6 < from || last / 1e6 > to);
				return [{ number, start, seconds: sum(overlaps), isCut: isCut || reachesOut }];
			});
	}

	functionName(index: number): string {
		return this.text(this.document.functions.name[index]);
	}

	imageName(index: number): string {
		return this.text(this.document.functions.image[index]);
	}

	/** The innermost site of a frame. */
	site(frame: number): number {
		return this.document.locations.site[this.document.frames.location[frame]];
	}

	/** `site` and the sites that it was inlined at, innermost first. */
	sites(site: number): number[] {
		const chain = [];
		for (; site >= 0; site = this.document.sites.caller[site]) chain.push(site);
		return chain;
	}

	/** The function of a site. */
	functionAt(site: number): number {
		return this.document.functions.first[this.document.sites.function[site]];
	}

	/** The function whose machine code holds the frame. */
	symbol(frame: number): number {
		return this.document.functions.first[this.holder(frame)];
	}

	/** The same, but apart for each build of it. */
	holder(frame: number): number {
		const { caller, function: functions } = this.document.sites;
		let site = this.site(frame);
		while (caller[site] >= 0) site = caller[site];
		return functions[site];
	}

	/** The functions on a stack, inlined ones too, innermost first. */
	stack(frame: number): number[] {
		const { frames, sites, cut } = this.document;
		const stack = [];
		for (; ; frame -= frames.up[frame]) {
			for (let site = this.site(frame); site >= 0; site = sites.caller[site]) {
				stack.push(this.functionAt(site));
			}
			if (frames.up[frame] < 0) stack.push(this.functionAt(cut));
			if (frames.up[frame] <= 0) return stack;
		}
	}

	lineName(site: number): string {
		const { path, line } = this.document.sites;
		return path[site] < 0 ? UNKNOWN : `${this.text(path[site])}:${line[site]}`;
	}

	value(key: Key, sample: Sample, list: Labelled = this.document.samples): string {
		if (key === "symbol") return this.functionName(this.symbol(sample.frame));
		if (key === "image") return this.imageName(this.symbol(sample.frame));
		if (key === "line") return this.lineName(this.site(sample.frame));
		const text = this.text(list.contexts[key][sample.context]);
		return key === "thread" ? `${text} ${this.value("tid", sample, list)}` : text;
	}

	select({ event, values, range }: Filter, list = this.document.samples): Sample[] {
		const { contexts } = list;
		const isOfEvent = contexts.event.map((name) => this.text(name) === event);
		const hasTimes = contexts.time.some((time, i) => time >= 0 && isOfEvent[i]);
		const isChosen = contexts.time.map((time, i) => {
			const seconds = time / 1e6;
			const isInRange = !range || !hasTimes || (seconds >= range[0] && seconds < range[1]);
			return isInRange && isOfEvent[i];
		});
		return (list === this.document.samples ? this.samples : unpack(list)).filter(
			(sample) =>
				isChosen[sample.context] &&
				values.every(([key, value]) => this.value(key, sample, list) === value),
		);
	}

	/** Whether only some of the recordings of `event` have time slices. */
	hasSomeTimes(event: string): boolean {
		const { event: events, time } = this.document.samples.contexts;
		const times = time.filter((_, i) => this.text(events[i]) === event);
		return times.some((own) => own < 0) && times.some((own) => own >= 0);
	}

	/** As `opreport --by=image,symbol`. A group's name is its function's index. */
	groupByFunction(samples: Sample[]): Group[] {
		return groupBy(samples, ({ frame }) => String(this.symbol(frame)));
	}

	group(samples: Sample[], key: Key): Group[] {
		return groupBy(samples, (sample) => this.value(key, sample));
	}
}
