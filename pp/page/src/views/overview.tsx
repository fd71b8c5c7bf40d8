// The first view: when the samples came, their stacks, the hot spots and the advice.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { EventFacts, Finding } from "../format";
import { type Finder, finderOf } from "../mentions";
import { Flame } from "../parts/flame";
import { Folded } from "../parts/folded";
import { FunctionName } from "../parts/function";
import { Prose, Unfiltered, Warnings } from "../parts/notice";
import { Strip } from "../parts/strip";
import { countColumns, Table } from "../parts/table";
import { type Group, type Run, total } from "../run";
import { amount, baseName, integer, seconds, type ViewProps } from "../view";
import { useCallTree } from "./stacks";

const HOT_SPOTS = 12,
	LANES = 3;

function lossText(losses: Record<string, number>): string {
	const causes = Object.entries(losses).map(
		([cause, count]) => `${integer(count)} ${cause.replaceAll("_", " ")}`,
	);
	return causes.join(", ") || "none";
}

function FindingItem({
	run,
	event,
	find,
	finding,
}: {
	run: Run;
	event: EventFacts;
	find: Finder;
	finding: Finding;
}): JSX.Element {
	const at = finding.file && `${finding.file}:${finding.line}`;
	const found = finding.symbol
		? find({ name: finding.symbol, image: finding.image, at }, event.event)
		: undefined;
	return (
		<li>
			<strong>{finding.title}</strong>
			{finding.percent > 0 && ` (${finding.percent.toFixed(1)}%)`}{" "}
			{found && <FunctionName run={run} {...found} at={at} />}
			{at && <small>{baseName(at)}</small>}
			<br />
			<Prose text={finding.evidence} />
			<br />
			<em>
				<Prose text={finding.remedy} />
			</em>
		</li>
	);
}

function Advice({ run, event, filter }: ViewProps): JSX.Element {
	const { findings = [] } = run.document;
	const find = useMemo(() => finderOf(run), [run]);
	const faults = findings.filter(({ flaw }) => !flaw),
		flaws = findings.filter(({ flaw }) => flaw);
	const list = (items: Finding[]) => (
		<ol class="advice">
			{items.map((finding) => (
				<FindingItem run={run} event={event} find={find} finding={finding} />
			))}
		</ol>
	);
	return (
		<>
			<h2>
				Advice <Unfiltered filter={filter} />
			</h2>
			{faults.length ? list(faults) : <p>No rule of opadvise found anything.</p>}
			{flaws.length > 0 && (
				<>
					<h3>Flaws of the profile</h3>
					{list(flaws)}
				</>
			)}
		</>
	);
}

function HotSpots(props: ViewProps): JSX.Element {
	const { run, samples, state } = props;
	return (
		<>
			<h2>Hot spots</h2>
			<Table<Group>
				label="Hot spots"
				state={state}
				rows={useMemo(() => run.groupByFunction(samples).slice(0, HOT_SPOTS), [run, samples])}
				columns={[
					...countColumns<Group>(props),
					{
						title: "symbol",
						value: (row) => run.functionName(Number(row.name)),
						show: (row) => <FunctionName run={run} index={Number(row.name)} />,
					},
					{ title: "image", value: (row) => baseName(run.imageName(Number(row.name))) },
				]}
			/>
		</>
	);
}

function Recording({ run, filter, state }: ViewProps): JSX.Element {
	const { profile } = run.document;
	const facts = {
		Command: profile.command,
		Machine: [profile.host, profile.arch, profile.kernel].filter(Boolean).join(", "),
		CPU: profile.cpu,
		Recorded: profile.start_ms && new Date(profile.start_ms).toLocaleString(),
		Length: profile.duration_ms && seconds(profile.duration_ms / 1000),
		Source: profile.source,
		"Other losses": lossText(profile.losses),
	};
	const events = profile.events.map((event) => ({
		...event,
		...total(run.select({ ...filter, event: event.event })),
	}));
	return (
		<>
			<h2>Recording</h2>
			<dl>
				{Object.entries(facts).map(
					([name, text]) =>
						!!text && (
							<>
								<dt>{name}</dt>
								<dd>{text}</dd>
							</>
						),
				)}
			</dl>
			<Table<EventFacts>
				label="Events"
				state={state}
				rows={events}
				columns={[
					{ title: "event", value: (event) => event.event },
					{ title: "samples", value: (event) => event.samples },
					{
						title: "total",
						value: (event) => event.weight,
						show: (event) => amount(event.weight, event),
					},
					{ title: "losses", unit: "of the whole run", value: (event) => lossText(event.losses) },
				]}
			/>
		</>
	);
}

function Stacks(props: ViewProps): JSX.Element {
	return <Flame root={useCallTree(props)} event={props.event} state={props.state} />;
}

export function Overview(props: ViewProps): JSX.Element {
	const { run, filter, state } = props;
	const { warnings, profile, has_stacks: hasStacks } = run.document;
	const notes = profile.notes.filter((note) => !warnings.includes(note));
	return (
		<>
			<Strip run={run} filter={filter} state={state} by="process" most={LANES} />
			{hasStacks && <Stacks {...props} />}
			<Folded run={run} />
			<div class="columns">
				<section>
					<HotSpots {...props} />
				</section>
				<section>
					<Advice {...props} />
					<Warnings of={props.run.document.warnings} />
					<Recording {...props} />
					{notes.length > 0 && (
						<details>
							<summary>Notes on files ({notes.length})</summary>
							<Warnings of={notes} />
						</details>
					)}
				</section>
			</div>
		</>
	);
}
