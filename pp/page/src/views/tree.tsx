// The tree event > session > image > dependent image > symbol > line.
import type { JSX } from "preact";
import { useLoaded } from "../load";
import { Branch, Branches } from "../parts/branch";
import { Loaded } from "../parts/notice";
import { Bar } from "../parts/table";
import { type Count, type Key, type Run, type Sample, total, UNKNOWN } from "../run";
import { baseName, codeLink, samplesText, share, type ViewProps } from "../view";

const LEVELS: Key[] = ["application", "image", "symbol", "line"];

function Level({
	run,
	samples,
	whole,
	depth,
}: {
	run: Run;
	samples: Sample[];
	whole: Count;
	depth: number;
}): JSX.Element {
	const key = LEVELS[depth];
	return (
		<Branches of={run.group(samples, key)}>
			{(group, place) => {
				const name = key === "symbol" ? group.name : baseName(group.name);
				const isDependent =
					key === "image" && group.name !== run.value("application", group.members[0]);
				const label = (
					<>
						<Bar percent={share(group, whole)} />
						{key === "line" && name !== UNKNOWN ? (
							<a href={codeLink(run, group.members[0].frame, true)}>{name}</a>
						) : (
							<span title={group.name}>{name}</span>
						)}
						<small>
							{samplesText(group)}
							{isDependent && ", dependent image"}
						</small>
					</>
				);
				return (
					<Branch key={group.name} label={label} isOpen={!place}>
						{key === "line"
							? undefined
							: () => <Level run={run} samples={group.members} whole={whole} depth={depth + 1} />}
					</Branch>
				);
			}}
		</Branches>
	);
}

function Session({
	pool,
	filter,
	name,
	label,
}: ViewProps & { name: string; label: string }): JSX.Element {
	return (
		<Loaded of={useLoaded(() => pool.run(name), [pool, name])}>
			{(run) => {
				const samples = run.select({ ...filter, event: label });
				return samples.length ? (
					<Level run={run} samples={samples} whole={total(samples)} depth={0} />
				) : (
					<p class="leaf">No samples of this event.</p>
				);
			}}
		</Loaded>
	);
}

export function Tree(props: ViewProps): JSX.Element {
	return (
		<div class="tree">
			{props.run.events.map(({ event }) => (
				<Branch key={event} label={<strong>{event}</strong>} isOpen={event === props.event.event}>
					{() =>
						props.pool.index.runs.map((name) => (
							<Branch key={name} label={`session ${name}`} isOpen={name === props.run.name}>
								{() => <Session {...props} name={name} label={event} />}
							</Branch>
						))
					}
				</Branch>
			))}
		</div>
	);
}
