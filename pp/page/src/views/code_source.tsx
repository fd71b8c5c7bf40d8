// The source of one function, and of what was inlined into it.
import { extent, greatest, range } from "d3-array";
import type { JSX } from "preact";
import { compareCosts, noCost, type SourceFile } from "../costs";
import type { EventFacts } from "../format";
import { HeatRow, Pane } from "../parts/heat";
import { Notice, Warnings } from "../parts/notice";
import type { Count, Run } from "../run";
import { link } from "../state";
import { baseName } from "../view";

const MARGIN = 12;

/** The function that is shown, and the line or address in it that was chosen. */
export interface Place {
	run: Run;
	index: number;
	whole: Count;
	event: EventFacts;
	at: string | null;
	pc: string | null;
}

const hottestLine = ({ lines }: SourceFile) =>
	greatest(lines, (a, b) => compareCosts(a[1], b[1]))?.[0];
const lineLink = (path: string, line?: number) => link({ at: `${path}:${line}`, pc: undefined });

function Missing({ run, source }: { run: Run; source: number }): JSX.Element {
	const { path, found } = run.document.sources[source];
	if (run.document.no_source)
		return (
			<Notice
				text="the source was left out of this page"
				remedy="Run opview without `--no-source`."
			/>
		);
	if (found)
		return <Notice text={`cannot read ${found}`} remedy="Check its permissions and size." />;
	return (
		<Notice
			text={`cannot find ${path}`}
			remedy="Say where it is with opview's `--search-dirs` and `--base-dirs`."
		/>
	);
}

function NoLines({ run, index }: Place): JSX.Element {
	const image = run.imageName(index);
	let remedy = `Build ${baseName(image)} with \`-g\`, or install its debug package.`;
	if (run.document.functions.kernel[index])
		remedy = "Install the kernel's debug package, or record with `--vmlinux`.";
	else if (run.document.functions.lost[index])
		remedy =
			"The binary that was profiled is missing or has changed. Name its folder with `--image-path`.";
	else if (!image.startsWith("/"))
		remedy = "No file holds this code, and its runtime gave no lines for it.";
	return <Notice text="this function has no source lines" remedy={remedy} />;
}

export function Source(props: Place & { files: Map<string, SourceFile> }): JSX.Element {
	const { run, index, files, whole, at } = props;
	const [, wanted = "", wantedLine = ""] = /^(.*):(\d+)$/s.exec(at ?? "") ?? [];
	const path = files.has(wanted) ? wanted : [...files.keys()][0];
	const file = files.get(path);
	if (!file) {
		return (
			<>
				<h2>Source</h2>
				<NoLines {...props} />
			</>
		);
	}
	const { lines: texts, warning } = run.document.sources[file.source];
	const chosen = path === wanted ? Number(wantedLine) : undefined,
		hottest = hottestLine(file);
	const [first = 1, last = 1] = extent([...file.lines.keys(), chosen], (line) => line);
	const numbers = range(Math.max(1, first - MARGIN), last + MARGIN + 1).filter(
		(number) => file.lines.has(number) || texts?.[number] !== undefined,
	);
	return (
		<>
			<h2>
				Source{" "}
				{Array.from(files, ([other, lines]) => (
					<a
						class="file"
						title={other}
						aria-current={other === path}
						href={lineLink(other, hottestLine(lines))}
					>
						{baseName(other)}
					</a>
				))}
			</h2>
			{!texts && <Missing run={run} source={file.source} />}
			<Warnings of={warning ? [warning] : []} />
			<Pane label="Source" kind="source" aim={[index, path, chosen]}>
				{numbers.map((number) => (
					<HeatRow
						cost={file.lines.get(number) ?? noCost()}
						whole={whole}
						event={props.event}
						marks={{
							chosen: number === chosen,
							hottest: number === hottest,
							aim: number === (chosen ?? hottest),
						}}
					>
						<a
							class="count line"
							tabIndex={file.lines.has(number) ? 0 : -1}
							href={lineLink(path, number)}
						>
							{number}
						</a>
						<code>{texts?.[number]}</code>
					</HeatRow>
				))}
			</Pane>
		</>
	);
}
