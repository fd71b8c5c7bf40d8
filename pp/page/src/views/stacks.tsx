// The three views of stacks: flame graph, call tree, and callers and callees.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type CallNode, CallTree, childrenOf, neighbours } from "../calls";
import { Branch, Branches } from "../parts/branch";
import { Flame } from "../parts/flame";
import { Choice, Inverted, Search } from "../parts/inputs";
import { NO_STACKS } from "../parts/notice";
import { Bar, countColumns, Table } from "../parts/table";
import type { Count } from "../run";
import { link } from "../state";
import { baseName, integer, samplesText, share, type ViewProps } from "../view";

/** Branches with this much of the whole are open at first. */
const OPEN_PERCENT = 20;
const OPEN_DEPTH = 40;
const CHOICES = 200;

function useCallTree({ run, samples, state }: ViewProps): CallNode {
	const isInverted = state.has("inverted");
	return useMemo(() => new CallTree(isInverted).add(run, samples).root, [run, samples, isInverted]);
}

export function FlameView(props: ViewProps): JSX.Element {
	return (
		<>
			{!props.run.document.has_stacks && NO_STACKS}
			<div class="tools">
				<Search state={props.state} />
				<Inverted state={props.state} />
				<span>
					<i class="key grew" /> user <i class="key shrank" /> kernel
				</span>
			</div>
			<Flame root={useCallTree(props)} event={props.event} state={props.state} />
		</>
	);
}

function Calls({
	node,
	whole,
	depth,
}: {
	node: CallNode;
	whole: Count;
	depth: number;
}): JSX.Element {
	return (
		<Branches of={childrenOf(node)}>
			{(child) => (
				<Branch
					key={child}
					isOpen={share(child, whole) >= OPEN_PERCENT && depth < OPEN_DEPTH}
					label={
						<>
							<Bar percent={share(child, whole)} />
							<a href={link({ view: "callers", fn: child.name, in: child.image, at: undefined })}>
								{child.name}
							</a>
							<small>
								{samplesText(child)}, {integer(child.self.samples)} end here;{" "}
								{baseName(child.image)}
							</small>
						</>
					}
				>
					{child.children.size
						? () => <Calls node={child} whole={whole} depth={depth + 1} />
						: undefined}
				</Branch>
			)}
		</Branches>
	);
}

export function CallTreeView(props: ViewProps): JSX.Element {
	return (
		<>
			{!props.run.document.has_stacks && NO_STACKS}
			<div class="tools">
				<Inverted state={props.state} />
			</div>
			<div class="tree">
				<Calls node={useCallTree(props)} whole={props.whole} depth={0} />
			</div>
		</>
	);
}

/** The function that the URL names, or else the hottest; and those to choose among. */
export function useChosenFunction({ run, samples, state }: ViewProps): [string, JSX.Element] {
	const names = useMemo(
		() =>
			run
				.group(samples, "symbol")
				.slice(0, CHOICES)
				.map(({ name }) => name),
		[run, samples],
	);
	const name = state.get("fn") ?? names[0];
	return [
		name,
		<Choice
			label="Function"
			name="fn"
			value={name}
			options={names}
			resets={{ in: undefined, at: undefined }}
		/>,
	];
}

type Named = Count & { name: string };

export function Callers(props: ViewProps): JSX.Element {
	const { run, samples, state, whole, filter } = props;
	const [name, choice] = useChosenFunction(props);
	const { arcs, has_stacks: hasStacks } = run.document;
	const found = useMemo(() => {
		const own = neighbours(run, samples, name);
		return arcs
			? { ...neighbours(run, run.select(filter, arcs), name), total: own.total, self: own.self }
			: own;
	}, [run, samples, name]);

	function list(label: string, counts: Map<string, Count>): JSX.Element {
		const rows = Array.from(counts, ([other, count]) => ({ name: other, ...count }));
		return (
			<section>
				<h2>{label}</h2>
				<Table<Named>
					label={label}
					state={state}
					rows={rows.sort((a, b) => b.weight - a.weight)}
					columns={[
						...countColumns<Named>(props).slice(0, arcs && 1),
						{
							title: "function",
							value: (row) => row.name,
							show: (row) => (
								<a href={link({ fn: row.name, in: undefined, at: undefined })}>{row.name}</a>
							),
						},
					]}
				/>
			</section>
		);
	}

	return (
		<>
			{!hasStacks && !arcs && NO_STACKS}
			<div class="tools">
				{choice}
				<span role="status">
					total {samplesText(found.total)} ({share(found.total, whole).toFixed(2)}%), self{" "}
					{integer(found.self.samples)} ({share(found.self, whole).toFixed(2)}%)
				</span>
				<a href={link({ view: "code" })}>Its code</a>
			</div>
			<div class="columns">
				{list("Callers", found.callers)}
				{list("Callees", found.callees)}
			</div>
		</>
	);
}
