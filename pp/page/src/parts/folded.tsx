// Says that a run's thin frames were folded, and what that does to a view.
import { format } from "d3-format";
import type { JSX } from "preact";
import type { Run } from "../run";
import { Notice } from "./notice";

const IN_TREES =
	"Sampled functions are kept, and the Callers view has the whole run's exact totals.";

export function Folded({ run, effect = IN_TREES }: { run: Run; effect?: string }): JSX.Element {
	const { folded } = run.document;
	if (!folded) return <></>;
	const share = format(".1~r")(folded.percent);
	return (
		<Notice
			text={`calls with under ${share}% of the samples are drawn as [folded]`}
			remedy={`${effect} For more detail, narrow \`opview\` with \`--focus\` or \`--where\`.`}
		/>
	);
}
