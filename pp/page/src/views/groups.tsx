// Samples by any key. A row leads to the next key within it.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Choice, matcher, Search } from "../parts/inputs";
import { countColumns, Table } from "../parts/table";
import { type Group, type Key, UNKNOWN } from "../run";
import { link } from "../state";
import { codeLink, type ViewProps } from "../view";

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
	const target = (row: Group) =>
		by === "line"
			? codeLink(run, row.members[0].frame, row.name !== UNKNOWN)
			: link({ view: "table", [`only.${by}`]: row.name, by: NEXT[by] ?? "symbol", q: undefined });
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
					show: (row) => <a href={target(row)}>{row.name}</a>,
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
				<Search key={by} state={props.state} />
			</div>
			<GroupTable {...props} by={by} />
		</>
	);
}
