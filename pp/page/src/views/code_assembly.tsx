// A function's instructions, with their jumps as arrows.
import { bisectRight, greatest } from "d3-array";
import type { JSX } from "preact";
import { addCost, compareCosts, type Cost, type Holder, noCost } from "../costs";
import type { Code } from "../format";
import { shortName } from "../functions";
import { HeatRow, Pane } from "../parts/heat";
import type { Run } from "../run";
import { link } from "../state";
import { baseName } from "../view";
import type { Place } from "./code_source";

/** As .row in style.css. */
const ROW_PX = 18;
const LANE_PX = 7,
	LANES = 8;

export interface Instruction extends Cost {
	address: string;
	text: string;
	site: number;
	target: number;
}

export function instructionsOf(run: Run, code: Code, holder?: Holder): Instruction[] {
	const start = BigInt(`0x${run.text(run.document.functions.address[code.function])}`);
	const { offset, text, site, target } = code.instructions;
	const list = offset.map((distance, i) => ({
		address: (start + BigInt(distance)).toString(16),
		text: run.text(text[i]),
		site: site[i],
		target: target[i],
		...noCost(),
	}));
	for (const [distance, cost] of holder?.offsets ?? [])
		addCost(list[Math.max(0, bisectRight(offset, distance) - 1)], cost);
	return list;
}

/** Leads to the instruction, and to its line. */
export function instructionLink(run: Run, { site, address }: Instruction): string {
	return link({
		at: run.document.sites.path[site] < 0 ? undefined : run.lineName(site),
		pc: address,
	});
}

function isChosen({ run, at, pc }: Place, { site, address }: Instruction): boolean {
	return address === pc || run.sites(site).some((outer) => run.lineName(outer) === at);
}

/** The one at the chosen address, or else the hottest of the chosen line, or of all. */
export function aimOf(place: Place, instructions: Instruction[]): Instruction | undefined {
	const chosen = instructions.filter((instruction) => isChosen(place, instruction));
	return (
		chosen.find(({ address }) => address === place.pc) ??
		greatest(chosen.length ? chosen : instructions, compareCosts)
	);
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
	instructions,
	...place
}: Place & { instructions: Instruction[] }): JSX.Element {
	const { run, index, whole } = place;
	const hottest = greatest(instructions, compareCosts),
		aim = aimOf(place, instructions);
	const isInlined = run.document.functions.inlined[index] > 0;
	return (
		<Pane label="Machine code" kind="assembly" aim={[aim]}>
			<Arrows instructions={instructions} />
			{instructions.map((instruction, i) => {
				const functions = run.sites(instruction.site).map((site) => run.functionAt(site));
				const inlined = functions.slice(0, -1).map((inner) => shortName(run.functionName(inner)));
				const hasNewLine =
					run.document.sites.path[instruction.site] >= 0 &&
					instruction.site !== instructions[i - 1]?.site;
				const marks = {
					chosen: isChosen(place, instruction),
					hottest: instruction === hottest,
					aim: instruction === aim,
					foreign: isInlined && !functions.includes(index),
				};
				return (
					<HeatRow cost={instruction} whole={whole} event={place.event} marks={marks}>
						<span class="address">{instruction.address}</span>
						<code>{instruction.text}</code>
						{hasNewLine && (
							<a
								tabIndex={instruction.total.samples ? 0 : -1}
								href={instructionLink(run, instruction)}
							>
								{baseName(run.lineName(instruction.site))}
								{inlined.length > 0 && ` inlined ${inlined.join(" < ")}`}
							</a>
						)}
					</HeatRow>
				);
			})}
		</Pane>
	);
}
