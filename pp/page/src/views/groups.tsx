// Samples by any key. A row leads to the next key within it.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { hottestFunction, lineLink } from "../functions";
import { FunctionName } from "../parts/function";
import { Choice, matcher, Search } from "../parts/inputs";
import { countColumns, Name, Table } from "../parts/table";
import type { Group, Key } from "../run";
import { link } from "../state";
import type { ViewProps } from "../view";

const NEXT: Partial<Record<Key, Key>> = {
	host: "process",
	rank: "thread",
	process: "thread",
	pid: "thread",
	thread: "image",
	tid: "image",
	application: "image",
	parent: "command",
	container: "process",
	cgroup: "process",
	symbol: "line",
};

export function GroupTable(props: ViewProps & { by: Key }): JSX.Element {
	const { run, samples, state, by } = props;
	const groups = useMemo(() => run.group(samples, by), [run, samples, by]);
	const matches = matcher(state);

	function show(row: Group): JSX.Element {
		if (by === "line") return <Name text={row.name} href={lineLink(run, row.members)} />;
		const href = link({
			view: "table",
			[`only.${by}`]: row.name,
			by: NEXT[by] ?? "symbol",
			q: undefined,
		});
		if (by === "symbol")
			return <FunctionName run={run} index={hottestFunction(run, row.members)} href={href} />;
		return <Name text={row.name} href={href} />;
	}

	return (
		<Table<Group>
			label="Samples"
			state={state}
			isShort={state.get("view") === "data"}
			rows={groups.filter((group) => matches(group.name))}
			columns={[
				...countColumns<Group>(props),
				{
					title: by,
					value: (row) => row.name,
					show,
				},
			]}
		/>
	);
}

export function Groups(props: ViewProps): JSX.Element {
	const by = props.run.keys.find((key) => key === props.state.get("by")) ?? "process";
	return (
		<>
			<div class="tools">
				<Choice label="Group by" name="by" value={by} options={props.run.keys} />
				<Search state={props.state} />
			</div>
			<GroupTable {...props} by={by} />
		</>
	);
}
