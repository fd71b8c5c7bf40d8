// The tree event > session > image > dependent image > symbol > line.
import type { JSX } from "preact";
import { hottestFunction, lineLink } from "../functions";
import { useLoaded } from "../load";
import { Branch, Branches } from "../parts/branch";
import { FunctionName } from "../parts/function";
import { Loaded } from "../parts/notice";
import { Bar } from "../parts/table";
import { type Count, type Group, type Key, type Run, type Sample, total, UNKNOWN } from "../run";
import { keyOf } from "../state";
import { baseName, samplesText, share, type ViewProps } from "../view";

const LEVELS: Key[] = ["application", "image", "symbol", "line"];

function GroupName({ run, by, group }: { run: Run; by: Key; group: Group }): JSX.Element {
	if (by === "symbol")
		return <FunctionName run={run} index={hottestFunction(run, group.members)} />;
	if (by === "line" && group.name !== UNKNOWN)
		return <a href={lineLink(run, group.members)}>{baseName(group.name)}</a>;
	return <span title={group.name}>{baseName(group.name)}</span>;
}

interface LevelProps {
	run: Run;
	samples: Sample[];
	whole: Count;
	depth: number;
	id: string;
}

function Level(props: LevelProps): JSX.Element {
	const { run, samples, whole, depth } = props;
	const by = LEVELS[depth];
	return (
		<Branches of={run.group(samples, by)}>
			{(group, place) => {
				const id = keyOf(props.id + group.name);
				const isDependent =
					by === "image" && group.name !== run.value("application", group.members[0]);
				const label = (
					<>
						<Bar percent={share(group, whole)} />
						<GroupName run={run} by={by} group={group} />
						<small>
							{samplesText(group)}
							{isDependent && ", dependent image"}
						</small>
					</>
				);
				return (
					<Branch key={id} id={id} label={label} isOpen={!place}>
						{by === "line"
							? undefined
							: () => <Level {...props} samples={group.members} depth={depth + 1} id={id} />}
					</Branch>
				);
			}}
		</Branches>
	);
}

function Session({ pool, filter, name, event }: ViewProps & { name: string }): JSX.Element {
	return (
		<Loaded of={useLoaded(() => pool.run(name), [pool, name])}>
			{(run) => {
				const samples = run.select({ ...filter, event: run.eventLike(event)?.event ?? "" });
				return samples.length ? (
					<Level
						run={run}
						samples={samples}
						whole={total(samples)}
						depth={0}
						id={`${event.event} ${name}`}
					/>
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
				<Branch
					key={event}
					id={keyOf(`${event} of ${props.event.event}`)}
					label={<strong>{event}</strong>}
					isOpen={event === props.event.event}
				>
					{() =>
						props.pool.index.runs.map((name) => (
							<Branch
								key={name}
								id={keyOf(`${event} in ${name}`)}
								label={`session ${name}`}
								isOpen={name === props.run.name}
							>
								{() => <Session {...props} name={name} event={props.run.event(event)} />}
							</Branch>
						))
					}
				</Branch>
			))}
		</div>
	);
}
