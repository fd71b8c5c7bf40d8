// One function: its source beside its machine code, and its control-flow graph.
import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { Notice } from "../parts/notice";
import { total } from "../run";
import { link } from "../state";
import { baseName, samplesText, share, type ViewProps } from "../view";
import { Assembly, instructionsOf } from "./code_assembly";
import { FlowGraph } from "./code_graph";
import { Source } from "./code_source";
import { useChosenFunction } from "./stacks";

export function CodeView(props: ViewProps): JSX.Element {
	const { run, samples, state, whole } = props;
	const [name, choice] = useChosenFunction(props);
	const image = state.get("in"),
		at = state.get("at");
	const [symbol, own] = useMemo(() => {
		const isChosen = (index: number) =>
			run.functionName(index) === name && (!image || run.imageName(index) === image);
		const named = samples.filter((sample) => isChosen(run.symbol(sample.frame)));
		const first = named.length ? run.symbol(named[0].frame) : -1;
		return [first, named.filter((sample) => run.symbol(sample.frame) === first)];
	}, [run, samples, name, image]);
	const code = run.document.code?.find((entry) => entry.function === symbol);
	const hasOnlyLines = symbol >= 0 && run.document.functions.only_lines[symbol] > 0;
	const problem =
		code?.problem ??
		(code
			? undefined
			: {
					text: own.length
						? "its machine code is not in this page"
						: "no chosen sample is in this function itself",
					remedy: own.length
						? "Raise opview's `--functions`."
						: "See its callees, or choose another.",
				});
	const instructions = useMemo(
		() => (code && !problem ? instructionsOf(run, code, own) : []),
		[code, own],
	);

	useEffect(() => {
		for (const pane of document.querySelectorAll<HTMLElement>(".pane")) {
			const row =
				pane.querySelector<HTMLElement>(".chosen") ?? pane.querySelector<HTMLElement>(".hottest");
			if (
				row &&
				(row.offsetTop < pane.scrollTop || row.offsetTop > pane.scrollTop + pane.clientHeight - 40)
			) {
				pane.scrollTop = row.offsetTop - pane.clientHeight / 3;
			}
		}
	}, [symbol, at]);

	return (
		<>
			<div class="tools">
				{choice}
				<span role="status">
					{samplesText(total(own))} ({share(total(own), whole).toFixed(2)}%)
					{symbol >= 0 && ` in ${baseName(run.imageName(symbol))}`}
				</span>
				<a href={link({ view: "callers", fn: name })}>Its callers and callees</a>
			</div>
			<div class={hasOnlyLines ? undefined : "columns"}>
				<section>
					<Source run={run} samples={own} at={at} />
				</section>
				{!hasOnlyLines && (
					<section>
						<h2>Machine code</h2>
						{problem ? (
							<Notice {...problem} />
						) : (
							<Assembly run={run} instructions={instructions} at={at} />
						)}
					</section>
				)}
			</div>
			{code && !problem && <FlowGraph run={run} code={code} instructions={instructions} />}
		</>
	);
}
