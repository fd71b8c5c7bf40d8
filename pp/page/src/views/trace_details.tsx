// One entry of a trace: when it was, its stack, and who ended it.
import type { JSX } from "preact";
import type { Trace } from "../format";
import { shortName } from "../functions";
import { FunctionName } from "../parts/function";
import type { Run } from "../run";
import { type Changes, link } from "../state";
import { type Entry, type Thread, trackOf } from "../trace";
import { withPrefix } from "../view";

/** Entries' times are in whole microseconds. */
const ROUNDING = 2e-6;

export const lengthText = (seconds: number): string => withPrefix(seconds, "s");

export function zoomTo(from: number, to: number): Changes {
	return { t0: Math.max(0, from).toFixed(6), t1: Math.max(to, from + ROUNDING).toFixed(6) };
}

export function entryTitle(run: Run, trace: Trace, entry: Entry): string {
	if (entry.kind === "region")
		return run.value("region", entry, trace) + (entry.isUnfinished ? " (unfinished)" : "");
	if (entry.kind === "sample") return shortName(run.value("symbol", entry, trace));
	const object = run.value("object", entry, trace);
	return `wait: ${run.value("wait", entry, trace)}${object.startsWith("[") ? "" : ` ${object}`}`;
}

function Stack({ run, frame }: { run: Run; frame: number }): JSX.Element {
	const functions = run.stack(frame).filter((index) => !run.document.functions.kernel[index]);
	return (
		<p class="stack">
			{(functions.length ? functions : run.stack(frame)).map((index, depth) => (
				<>
					{depth > 0 && " < "}
					<FunctionName run={run} index={index} />
				</>
			))}
		</p>
	);
}

interface DetailsProps {
	run: Run;
	trace: Trace;
	entries: Entry[];
	threads: Thread[];
	entry: Entry;
}

function Waker({ run, trace, entries, threads, entry }: DetailsProps): JSX.Element {
	const tid = (other: Entry) => run.value("tid", other, trace);
	const waking = entries.find(
		(other) =>
			other.kind === "waking" &&
			Math.abs(other.start - entry.end) <= ROUNDING &&
			tid(other) === tid(entry),
	);
	if (!waking) return <></>;
	const last = entries.findLast(
		(other) =>
			tid(other) === String(waking.detail) &&
			other.start <= waking.start &&
			other.kind !== "process",
	);
	const margin = (entry.end - entry.start) / 2;
	return (
		<>
			Woken by{" "}
			<a
				href={link({
					track: last ? trackOf(threads, last) : waking.detail,
					pick: last?.index,
					...zoomTo(entry.start - margin, entry.end + margin),
				})}
			>
				thread {last ? run.value("thread", last, trace) : waking.detail}
			</a>
			{run.value("wait", entry, trace) === "lock" && <Stack run={run} frame={waking.frame} />}
		</>
	);
}

export function Details(props: DetailsProps): JSX.Element {
	const { run, trace, threads, entry } = props;
	const margin = (entry.end - entry.start) / 10;
	return (
		<section class="notice" aria-label="Details">
			<strong>{entryTitle(run, trace, entry)}</strong>, {lengthText(entry.end - entry.start)} in
			thread {run.value("thread", entry, trace)}:{" "}
			<code>
				--since=+{Math.max(0, entry.start).toFixed(6)}s --until=+
				{(entry.end + ROUNDING / 2).toFixed(6)}s
			</code>{" "}
			<a
				href={link({
					track: trackOf(threads, entry),
					...zoomTo(entry.start - margin, entry.end + margin),
				})}
			>
				Zoom to it
			</a>
			{entry.kind !== "region" && <Stack run={run} frame={entry.frame} />}
			{entry.kind === "wait" && <Waker {...props} />}
		</section>
	);
}
