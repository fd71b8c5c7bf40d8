// A function's name, wherever it stands: it leads to the code, and the mark after it to the callers.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { wholeSums, wholeTotals } from "../folded";
import { choosing, findFunction, functionLink, shortName, totalsOf } from "../functions";
import type { Run } from "../run";
import { go } from "../state";
import { baseName, type ViewProps } from "../view";
import { Notice } from "./notice";

const CHOICES = 200;

interface FunctionProps {
	run: Run;
	index: number;
	/** In place of its name. */
	title?: string;
	/** A line of it. */
	at?: string;
	/** Where the name leads in place of the code; the mark then leads there. */
	href?: string;
	/** The event under which its code and callers open, in place of the chosen one. */
	event?: string;
}

export function FunctionName({ run, index, title, at, href, event }: FunctionProps): JSX.Element {
	const name = title ?? run.functionName(index),
		choice = event ? { event } : {},
		code = functionLink(run, index, "code", { ...choice, at }),
		callers = functionLink(run, index, "callers", choice);
	const hasCallers = run.document.has_stacks || !!run.document.arcs;
	return (
		<span class="function">
			<a class="name" title={`${name} in ${run.imageName(index)}`} href={href ?? code}>
				{shortName(name)}
			</a>
			{!!run.document.functions.inlined[index] && <i class="mark" data-text="inlined" />}
			{href && <a class="mark" data-text="code" aria-label={`Code of ${name}`} href={code} />}
			{hasCallers && href !== callers && (
				<a class="mark" data-text="callers" aria-label={`Callers of ${name}`} href={callers} />
			)}
		</span>
	);
}

export interface ChosenFunction {
	index: number;
	/** The menu of the others. */
	choice: JSX.Element;
	/** Its whole name, if that is long; and why it is not the one that was asked for. */
	remarks: JSX.Element;
}

/** The function that the URL names if it passes the filters, or else the hottest. */
export function useChosenFunction({ run, samples, state, filter }: ViewProps): ChosenFunction {
	const hottest = useMemo(
		() =>
			run
				.groupByFunction(samples)
				.slice(0, CHOICES)
				.map(({ name }) => Number(name)),
		[run, samples],
	);
	const totals = useMemo(() => {
		const sums = wholeSums(run, filter);
		if (sums) return wholeTotals(run, sums);
		const { arcs } = run.document;
		const calls = arcs
			? run.select({ event: run.event(state.get("event")).event, values: [] }, arcs)
			: [];
		return totalsOf(run, [...samples, ...calls]);
	}, [run, samples]);
	const name = state.get("fn");
	const mention = { image: state.get("in"), isInlined: state.has("inlined"), at: state.get("at") };
	const found = name === null ? hottest[0] : findFunction(run, totals, { name, ...mention });
	const index = found ?? hottest[0],
		shown = run.functionName(index);
	const choice = (
		<label>
			Function{" "}
			<select
				aria-label="Function"
				value={index}
				onChange={(event) => go(choosing(run, Number(event.currentTarget.value)))}
			>
				{(hottest.includes(index) ? hottest : [index, ...hottest]).map((other) => (
					<option value={other}>
						{shortName(run.functionName(other))} in {baseName(run.imageName(other))}
					</option>
				))}
			</select>
		</label>
	);
	const remarks = (
		<>
			{found === undefined && (
				<Notice
					text={`no chosen sample is in ${shortName(name ?? "")}`}
					remedy="This is the hottest function that passes the filters."
				/>
			)}
			{shortName(shown) !== shown && (
				<details>
					<summary>Its whole name</summary>
					<pre>{shown}</pre>
				</details>
			)}
		</>
	);
	return { index, choice, remarks };
}
