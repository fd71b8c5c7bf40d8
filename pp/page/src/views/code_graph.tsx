// A function's basic blocks and the jumps among them.
import { graphlib, layout } from "@dagrejs/dagre";
import { greatest } from "d3-array";
import { curveBasis, line } from "d3-shape";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { compareCosts } from "../costs";
import type { Code } from "../format";
import { tint, useAim } from "../parts/heat";
import { Notice } from "../parts/notice";
import { total } from "../run";
import { share } from "../view";
import { aimOf, type Instruction, instructionLink } from "./code_assembly";
import type { Place } from "./code_source";

/** Laying out more takes seconds, and nobody could read it. */
const MOST_BLOCKS = 250;
const WIDTH = 190,
	HEIGHT = 38;

function arrange({ blocks, edges }: Code): graphlib.Graph {
	const graph = new graphlib.Graph().setGraph({ marginx: 8, marginy: 8, ranksep: 30, nodesep: 24 });
	for (const [i, depth] of blocks.depth.entries())
		if (depth >= 0) graph.setNode(String(i), { width: WIDTH, height: HEIGHT });
	edges.from.forEach((from, i) =>
		graph.setEdge(String(from), String(edges.to[i]), { taken: edges.taken[i] }),
	);
	layout(graph);
	return graph;
}

export function FlowGraph({
	code,
	instructions,
	...place
}: Place & {
	code: Code;
	instructions: Instruction[];
}): JSX.Element {
	const { blocks } = code;
	const graph = useMemo(
		() => (blocks.first.length > MOST_BLOCKS ? undefined : arrange(code)),
		[code],
	);
	const path = line<{ x: number; y: number }>(
		({ x }) => x,
		({ y }) => y,
	).curve(curveBasis);
	const aim = aimOf(place, instructions);
	const box = useAim([aim]);

	function block(index: number, x: number, y: number): JSX.Element {
		const own = instructions.slice(blocks.first[index], blocks.first[index] + blocks.size[index]);
		const percent = share(total(own.map((instruction) => instruction.total)), place.whole);
		return (
			<a
				class={aim && own.includes(aim) ? "aim" : undefined}
				href={instructionLink(place.run, greatest(own, compareCosts) ?? own[0])}
			>
				<g transform={`translate(${x},${y})`}>
					<title>{own.map(({ text }) => text).join("\n")}</title>
					<rect
						x={-WIDTH / 2}
						y={-HEIGHT / 2}
						width={WIDTH}
						height={HEIGHT}
						rx={4}
						style={{ fill: tint(percent) }}
					/>
					<text y={-3}>
						{own[0].address}: {percent.toFixed(1)}%
					</text>
					<text y={12}>
						{own.length} instr.{blocks.depth[index] > 0 && `, loop depth ${blocks.depth[index]}`}
					</text>
				</g>
			</a>
		);
	}

	return (
		<section>
			<h2>
				Control flow <small>A solid edge is a jump, and a dashed one falls through.</small>
			</h2>
			{!graph ? (
				<Notice
					text={`its ${blocks.first.length} blocks are too many to draw`}
					remedy="`opannotate -a --flow` lists its blocks and loops."
				/>
			) : (
				<div class="scroll" ref={box}>
					<svg
						class="flow"
						aria-label="Control flow"
						width={graph.graph().width}
						height={graph.graph().height}
					>
						<marker id="head" markerWidth={7} markerHeight={6} refX={7} refY={3} orient="auto">
							<path d="M0 0L7 3L0 6z" />
						</marker>
						{graph.edges().map((edge) => (
							<path
								d={path(graph.edge(edge).points) ?? ""}
								marker-end="url(#head)"
								class={graph.edge(edge).taken ? "edge" : "edge next"}
							/>
						))}
						{graph
							.nodes()
							.map((name) => block(Number(name), graph.node(name).x, graph.node(name).y))}
					</svg>
				</div>
			)}
		</section>
	);
}
