// One function: its source beside its machine code, and its control-flow graph.
import { sort } from "d3-array";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { costsOf } from "../costs";
import { wholeSums, wholeTotals } from "../folded";
import { functionLink, shortName } from "../functions";
import { Folded } from "../parts/folded";
import { useChosenFunction } from "../parts/function";
import { Notice } from "../parts/notice";
import type { Count, Run } from "../run";
import { go } from "../state";
import { figure, share, type ViewProps } from "../view";
import { Assembly, instructionsOf } from "./code_assembly";
import { FlowGraph } from "./code_graph";
import { Source } from "./code_source";

const NO_CODE = {
	text: "its machine code is not in this page",
	remedy: "Raise opview's `--functions`.",
};

function Holders({
	run,
	holders,
	chosen,
}: {
	run: Run;
	holders: number[];
	chosen: number;
}): JSX.Element {
	return (
		<label>
			{" "}
			of{" "}
			<select
				aria-label="Inlined into"
				value={run.functionName(chosen)}
				onChange={(event) => go({ within: event.currentTarget.value, pc: undefined })}
			>
				{holders.map((holder) => (
					<option value={run.functionName(holder)}>{shortName(run.functionName(holder))}</option>
				))}
			</select>
		</label>
	);
}

export function CodeView(props: ViewProps): JSX.Element {
	const { run, samples, state, whole, event } = props;
	const { functions } = run.document;
	const { index, choice, remarks } = useChosenFunction(props);
	const costs = useMemo(() => costsOf(run, samples, index), [run, samples, index]);
	const holders = sort(costs.holders, ([, cost]) => -cost.total.weight).map(([holder]) => holder);
	const holder =
		holders.find((other) => run.functionName(other) === state.get("within")) ??
		holders.at(0) ??
		index;
	const code = run.document.code?.find((entry) => entry.function === holder);
	const problem = code ? code.problem : NO_CODE;
	const instructions = useMemo(
		() => (code && !problem ? instructionsOf(run, code, costs.holders.get(holder)) : []),
		[code, costs],
	);
	const place = { run, index, event, whole: costs.total, at: state.get("at"), pc: state.get("pc") };
	const hasOnlyLines = functions.only_lines[index] > 0;
	const sums = wholeSums(run, props.filter);
	const total = (sums && wholeTotals(run, sums).get(index)) ?? costs.total;
	const part = (count: Count) => `${figure(count, event)} (${share(count, whole).toFixed(2)}%)`;
	return (
		<>
			<div class="tools">
				{choice}
				<span role="status">
					own {part(costs.own)}
					{!run.document.arcs && `, total ${part(total)}`}
				</span>
				<a href={functionLink(run, index, "callers")}>Its callers and callees</a>
			</div>
			{remarks}
			<Folded
				run={run}
				effect={`The totals of ${sums ? "its lines" : "the function and its lines"} leave those calls out.`}
			/>
			<div class={hasOnlyLines ? undefined : "columns"}>
				<section>
					<Source {...place} files={costs.files} />
				</section>
				{!hasOnlyLines && (
					<section>
						<h2>
							Machine code
							{functions.inlined[index] > 0 && (
								<Holders run={run} holders={holders} chosen={holder} />
							)}
						</h2>
						{!functions.inlined[index] && holders.length > 1 && (
							<p class="hint">
								This is the hottest of {holders.length} builds or pieces. <code>opannotate -a</code>{" "}
								lists them all.
							</p>
						)}
						{problem ? (
							<Notice {...problem} />
						) : (
							<Assembly {...place} instructions={instructions} />
						)}
					</section>
				)}
			</div>
			<p class="hint">
				Own samples were taken on that very line or instruction. Its total adds what it calls or has
				inlined, so totals overlap. The share is of this function's total.
			</p>
			{code && !problem && <FlowGraph {...place} code={code} instructions={instructions} />}
		</>
	);
}
