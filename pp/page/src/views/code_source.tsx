// The source of one function. A call that was inlined has the samples of its body.
import { extent, greatest, range } from "d3-array";
import type { JSX } from "preact";
import { add } from "../calls";
import { HeatRow } from "../parts/heat";
import { Notice } from "../parts/notice";
import { type Count, type Run, type Sample, total } from "../run";
import { link } from "../state";
import { baseName } from "../view";

const MARGIN = 12;
const NOTHING = { samples: 0, weight: 0 };

interface SourceFile {
	source: number;
	lines: Map<number, Count>;
}

/** By path, with the function's own file first. */
function filesOf(run: Run, samples: Sample[]): Map<string, SourceFile> {
	const { sites } = run.document;
	const files = new Map<string, SourceFile>();
	for (const sample of samples) {
		const seen = new Set<string>();
		for (const site of run.sites(run.site(sample.frame)).reverse()) {
			if (sites.path[site] < 0 || seen.has(run.lineName(site))) continue;
			seen.add(run.lineName(site));
			const path = run.text(sites.path[site]);
			const file = files.get(path) ?? {
				source: sites.source[site],
				lines: new Map<number, Count>(),
			};
			const count = file.lines.get(sites.line[site]) ?? { ...NOTHING };
			add(count, sample);
			files.set(path, file);
			file.lines.set(sites.line[site], count);
		}
	}
	return files;
}

export function Source({
	run,
	samples,
	at,
}: {
	run: Run;
	samples: Sample[];
	at: string | null;
}): JSX.Element {
	const files = filesOf(run, samples);
	const wanted = at?.slice(0, at.lastIndexOf(":")) ?? "";
	const path = files.has(wanted) ? wanted : [...files.keys()][0];
	const file = files.get(path);
	if (!file) {
		return (
			<>
				<h2>Source</h2>
				<Notice
					text="these samples have no source lines"
					remedy="Build the program with `-g`, or install its debug package."
				/>
			</>
		);
	}
	const texts = run.document.sources[file.source].lines;
	const [first = 1, last = 1] = extent(file.lines.keys());
	const numbers = range(Math.max(1, first - MARGIN), last + MARGIN + 1).filter(
		(number) => file.lines.has(number) || texts?.[number] !== undefined,
	);
	const hottest = greatest(file.lines, ([, count]) => count.weight)?.[0];
	const whole = total(samples);
	return (
		<>
			<h2>
				Source{" "}
				{Array.from(files, ([other, { lines }]) => (
					<a
						class="file"
						title={other}
						aria-current={other === path}
						href={link({ at: `${other}:${[...lines.keys()][0]}` })}
					>
						{baseName(other)}
					</a>
				))}
			</h2>
			{!texts &&
				(run.document.no_source ? (
					<Notice
						text="the source was left out of this page"
						remedy="Run opview without `--no-source`."
					/>
				) : (
					<Notice
						text={`cannot find ${path}`}
						remedy="Say where it is with opview's `--search-dirs` and `--base-dirs`."
					/>
				))}
			<div class="pane" role="region" aria-label="Source" tabIndex={0}>
				{numbers.map((number) => (
					<HeatRow
						count={file.lines.get(number) ?? NOTHING}
						whole={whole}
						isChosen={at === `${path}:${number}`}
						isHottest={number === hottest}
					>
						<a
							class="count"
							tabIndex={file.lines.has(number) ? 0 : -1}
							href={link({ at: `${path}:${number}` })}
						>
							{number}
						</a>
						<code>{texts?.[number]}</code>
					</HeatRow>
				))}
			</div>
		</>
	);
}
