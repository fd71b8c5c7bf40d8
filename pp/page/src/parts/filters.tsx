// The event, the filters and the time range, which stand above every view of a run.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { shortName } from "../functions";
import { type Filter, isLevel, type Key, type Run, total } from "../run";
import { type Changes, link } from "../state";
import { type PoolProps, seconds, type ViewProps } from "../view";
import { Choice } from "./inputs";
import { Notice, Warnings } from "./notice";
import { Strip } from "./strip";

function filterOf(state: URLSearchParams, run: Run): Filter {
	const values = run.keys.flatMap((key) =>
		state.getAll(`only.${key}`).map((value): [Key, string] => [key, value]),
	);
	const hasRange = run.hasTimes && (state.has("from") || state.has("to"));
	return {
		event: run.event(state.get("event")).event,
		values,
		range: hasRange ? [Number(state.get("from")), Number(state.get("to") ?? Infinity)] : undefined,
	};
}

function Chip({ text, removal }: { text: string; removal: Changes }): JSX.Element {
	return (
		<a class="chip" title={`Remove the filter ${text}`} href={link(removal)}>
			<span class="name">{shortName(text)}</span> ×
		</a>
	);
}

/** Whole slices count, so this is not always what was asked for. */
function rangeText(run: Run, range: [number, number]): string {
	const [from, to] = run.covered(range) ?? range;
	return `${seconds(from)} to ${isFinite(to) ? seconds(to) : "the end"}`;
}

function warningsOf(run: Run, filter: Filter, asked: string | null, showsMeans: boolean): string[] {
	const event = run.event(filter.event);
	const { length } = run.repeats(filter);
	const warnings = [];
	if (asked && asked !== filter.event)
		warnings.push(`${run.name} has no samples of ${asked}, so ${filter.event} is shown.`);
	if (filter.range && run.hasSomeTimes(filter.event))
		warnings.push("Some of the recordings have no time slices, so every range leaves them out.");
	if (length > 1 && isLevel(event) && !showsMeans)
		warnings.push(
			`${event.name} is the sum over ${length} runs, and not what one run held; choose a run among the filters.`,
		);
	return warnings;
}

interface FilteredProps extends PoolProps {
	run: Run;
	View: (props: ViewProps) => JSX.Element;
	showsMeans?: boolean;
}

export function Filtered({ View, showsMeans = false, ...props }: FilteredProps): JSX.Element {
	const { run, state } = props;
	const filter = filterOf(state, run);
	const samples = useMemo(() => run.select(filter), [run, JSON.stringify(filter)]);
	return (
		<>
			<div class="tools filter">
				<Choice
					label="Event"
					name="event"
					value={filter.event}
					options={run.events.map(({ event }) => event)}
				/>
				{filter.values.map(([key, value]) => (
					<Chip text={`${key}: ${value}`} removal={{ [`only.${key}`]: undefined, by: key }} />
				))}
				{filter.range && (
					<Chip text={rangeText(run, filter.range)} removal={{ from: undefined, to: undefined }} />
				)}
			</div>
			<Warnings of={warningsOf(run, filter, state.get("event"), showsMeans)} />
			{samples.length ? (
				<View
					{...props}
					event={run.event(filter.event)}
					filter={filter}
					samples={samples}
					whole={total(samples)}
				/>
			) : (
				<>
					<Notice
						text="no samples pass the filters"
						remedy="Remove one above, or choose another event or range."
					/>
					{filter.range && <Strip run={run} filter={filter} state={state} />}
				</>
			)}
		</>
	);
}
