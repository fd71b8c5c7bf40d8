// The three views of stacks: flame graph, call tree, and callers and callees.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type CallNode, CallTree, childrenOf, neighbours } from "../calls";
import { wholeNeighbours, wholeSums } from "../folded";
import { functionLink } from "../functions";
import { Branch, Branches } from "../parts/branch";
import { Flame } from "../parts/flame";
import { Folded } from "../parts/folded";
import { FunctionName, useChosenFunction } from "../parts/function";
import { Search, shapeOf, ShapeSwitches } from "../parts/inputs";
import { NO_STACKS, Notice } from "../parts/notice";
import { Bar, countColumns, Table } from "../parts/table";
import type { Count } from "../run";
import { keyOf } from "../state";
import { baseName, integer, samplesText, share, type ViewProps } from "../view";

/** Branches with this much of the whole are open at first. */
const OPEN_PERCENT = 20;
const OPEN_DEPTH = 40;

export function useCallTree({ run, samples, state }: ViewProps): CallNode {
	const shape = shapeOf(state);
	return useMemo(
		() => new CallTree(shape).add(run, samples).finish(),
		[run, samples, shape.isInverted, shape.isFolded],
	);
}

export function FlameView(props: ViewProps): JSX.Element {
	return (
		<>
			{!props.run.document.has_stacks && NO_STACKS}
			<Folded run={props.run} />
			<div class="tools">
				<Search state={props.state} />
				<ShapeSwitches state={props.state} />
			</div>
			<Flame root={useCallTree(props)} event={props.event} state={props.state} />
		</>
	);
}

interface CallsProps {
	node: CallNode;
	id: string;
	whole: Count;
	depth: number;
	isInverted: boolean;
}

function CallLabel({ node, whole, depth, isInverted }: CallsProps): JSX.Element {
	const { of } = node;
	// Inverted, a branch begins with the function that was sampled, and goes on to its callers.
	const own = isInverted ? node : node.self;
	const showsOwn = !isInverted || depth === 0;
	return (
		<>
			<Bar percent={share(node, whole)} />
			{of ? <FunctionName {...of} href={functionLink(of.run, of.index, "callers")} /> : node.name}
			<small>
				{samplesText(node)}
				{showsOwn && `, ${integer(own.samples)} end here`}
				{of && `; ${baseName(of.run.imageName(of.index))}`}
			</small>
		</>
	);
}

function Calls(props: CallsProps): JSX.Element {
	const { whole, depth } = props;
	return (
		<Branches of={childrenOf(props.node)}>
			{(node) => {
				const id = keyOf(props.id + node.identity);
				return (
					<Branch
						key={node}
						id={id}
						isOpen={share(node, whole) >= OPEN_PERCENT && depth < OPEN_DEPTH}
						label={<CallLabel {...props} node={node} />}
					>
						{node.children.size
							? () => <Calls {...props} node={node} id={id} depth={depth + 1} />
							: undefined}
					</Branch>
				);
			}}
		</Branches>
	);
}

export function CallTreeView(props: ViewProps): JSX.Element {
	const isInverted = props.state.has("inverted");
	return (
		<>
			{!props.run.document.has_stacks && NO_STACKS}
			<Folded run={props.run} />
			<div class="tools">
				<ShapeSwitches state={props.state} />
			</div>
			<div class="tree">
				<Calls
					node={useCallTree(props)}
					id={String(isInverted)}
					whole={props.whole}
					depth={0}
					isInverted={isInverted}
				/>
			</div>
		</>
	);
}

type Neighbour = Count & { index: number };

export function Callers(props: ViewProps): JSX.Element {
	const { run, samples, state, whole, filter } = props;
	const { index, choice, remarks } = useChosenFunction(props);
	const { arcs, has_stacks: hasStacks } = run.document;
	const sums = wholeSums(run, filter);
	const found = useMemo(() => {
		const own = neighbours(run, samples, index);
		if (sums) return { ...own, ...wholeNeighbours(run, sums, index) };
		return arcs
			? { ...neighbours(run, run.select(filter, arcs), index), total: own.total, self: own.self }
			: own;
	}, [run, samples, index]);

	function list(label: string, counts: Map<number, Count>): JSX.Element {
		const rows = Array.from(counts, ([other, count]) => ({ index: other, ...count }));
		// OProfile's arcs count calls, which are no share of the samples.
		const [samplesColumn, ...weightColumns] = countColumns<Neighbour>(props);
		return (
			<section>
				<h2>{label}</h2>
				<Table<Neighbour>
					label={label}
					state={state}
					rows={rows.sort((a, b) => b.weight - a.weight)}
					columns={[
						...(arcs ? [samplesColumn] : [samplesColumn, ...weightColumns]),
						{
							title: "function",
							value: (row) => run.functionName(row.index),
							show: (row) => (
								<FunctionName
									run={run}
									index={row.index}
									href={functionLink(run, row.index, "callers")}
								/>
							),
						},
						{ title: "image", value: (row) => baseName(run.imageName(row.index)) },
					]}
				/>
			</section>
		);
	}

	return (
		<>
			{!hasStacks && !arcs && NO_STACKS}
			{!sums && <Folded run={run} effect="With a filter, these totals leave those calls out." />}
			{sums && !sums.has_all_calls && (
				<Notice text="the lightest calls are not listed" remedy="`opreport -c` has them all." />
			)}
			<div class="tools">
				{choice}
				<span role="status">
					{!arcs &&
						`total ${samplesText(found.total)} (${share(found.total, whole).toFixed(2)}%), `}
					self {integer(found.self.samples)} ({share(found.self, whole).toFixed(2)}%)
				</span>
				<a href={functionLink(run, index, "code")}>Its code</a>
			</div>
			{remarks}
			<div class="columns">
				{list("Callers", found.callers)}
				{list("Callees", found.callees)}
			</div>
		</>
	);
}
