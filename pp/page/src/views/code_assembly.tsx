// A function's instructions, with their jumps as arrows.
import { greatest } from "d3-array";
import type { JSX } from "preact";
import { add } from "../calls";
import type { Code } from "../format";
import { HeatRow } from "../parts/heat";
import { type Count, type Run, type Sample, total } from "../run";
import { link } from "../state";
import { baseName } from "../view";

/** As .row in style.css. */
const ROW_PX = 18;
const LANE_PX = 7,
	LANES = 8;

export interface Instruction extends Count {
	address: string;
	text: string;
	site: number;
	target: number;
}

export function instructionsOf(run: Run, code: Code, samples: Sample[]): Instruction[] {
	const { frames, locations, functions } = run.document;
	const start = BigInt(`0x${run.text(functions.address[code.function])}`);
	const { offset, text, site, target } = code.instructions;
	const list = offset.map((distance, i) => ({
		address: (start + BigInt(distance)).toString(16),
		text: run.text(text[i]),
		site: site[i],
		target: target[i],
		samples: 0,
		weight: 0,
	}));
	const byOffset = new Map(offset.map((distance, i) => [distance, list[i]]));
	for (const sample of samples) {
		const instruction = byOffset.get(locations.offset[frames.location[sample.frame]]);
		if (instruction) add(instruction, sample);
	}
	return list;
}

/** Shorter jumps get the inner lanes; those past the last share it. */
function Arrows({ instructions }: { instructions: Instruction[] }): JSX.Element {
	const jumps = instructions
		.flatMap(({ target: to }, from) => (to < 0 ? [] : [{ from, to }]))
		.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));
	const taken = new Uint8Array(instructions.length);
	const right = (LANES + 1) * LANE_PX;
	return (
		<svg class="arrows" width={right + 2} height={instructions.length * ROW_PX} aria-hidden="true">
			{jumps.map(({ from, to }) => {
				const span = taken.subarray(Math.min(from, to), Math.max(from, to) + 1);
				const lane = Math.min(LANES, span.reduce((a, b) => Math.max(a, b)) + 1);
				span.fill(lane);
				return (
					<path
						class={to <= from ? "back" : ""}
						d={
							`M${right} ${(from + 0.6) * ROW_PX}` +
							`h${-lane * LANE_PX - 3}V${(to + 0.4) * ROW_PX}H${right}m-4 -3l4 3l-4 3`
						}
					/>
				);
			})}
		</svg>
	);
}

export function Assembly({
	run,
	instructions,
	at,
}: {
	run: Run;
	instructions: Instruction[];
	at: string | null;
}): JSX.Element {
	const whole = total(instructions),
		hottest = greatest(instructions, ({ weight }) => weight);
	const { sites } = run.document;
	return (
		<div class="pane assembly" role="region" aria-label="Machine code" tabIndex={0}>
			<Arrows instructions={instructions} />
			{instructions.map((instruction, i) => {
				const chain = run.sites(instruction.site),
					line = run.lineName(instruction.site);
				const inlined = chain.slice(0, -1).map((site) => run.functionName(sites.function[site]));
				return (
					<HeatRow
						count={instruction}
						whole={whole}
						isHottest={instruction === hottest}
						isChosen={chain.some((site) => run.lineName(site) === at)}
					>
						<span class="address">{instruction.address}</span>
						<code>{instruction.text}</code>
						{sites.path[instruction.site] >= 0 &&
							instruction.site !== instructions[i - 1]?.site && (
								<a tabIndex={instruction.samples ? 0 : -1} href={link({ at: line })}>
									{baseName(line)}
									{inlined.length > 0 && ` inlined ${inlined.join(" < ")}`}
								</a>
							)}
					</HeatRow>
				);
			})}
		</div>
	);
}
