// The machine, the events, the hot spots and the advice.
import type { JSX } from "preact";
import type { Finding } from "../format";
import { Prose } from "../parts/notice";
import { countColumns, Table } from "../parts/table";
import type { Group } from "../run";
import { link } from "../state";
import { amount, baseName, codeLink, integer, type ViewProps } from "../view";

const HOT_SPOTS = 10;

function lossText(losses: Record<string, number>): string {
	return (
		Object.entries(losses)
			.map(([cause, count]) => `${integer(count)} ${cause.replaceAll("_", " ")}`)
			.join(", ") || "none"
	);
}

function Advice({ finding }: { finding: Finding }): JSX.Element {
	const at = finding.file && `${finding.file}:${finding.line}`;
	return (
		<li>
			<strong>{finding.title}</strong>
			{finding.percent > 0 && ` (${finding.percent.toFixed(1)}%)`}{" "}
			{finding.symbol && (
				<a href={link({ view: "code", fn: finding.symbol, in: finding.image, at })}>
					{finding.symbol}
					{at && ` at ${baseName(at)}`}
				</a>
			)}
			<br />
			<Prose text={finding.evidence} />
			<br />
			<em>
				<Prose text={finding.remedy} />
			</em>
		</li>
	);
}

export function Overview(props: ViewProps): JSX.Element {
	const { run, samples, state } = props;
	const { profile, findings = [] } = run.document;
	const facts = {
		Command: profile.command,
		Machine: [profile.host, profile.arch, profile.kernel].filter(Boolean).join(", "),
		CPU: profile.cpu,
		Recorded: profile.start_ms && new Date(profile.start_ms).toLocaleString(),
		Source: profile.source,
		"Other losses": lossText(profile.losses),
	};
	return (
		<div class="columns">
			<section>
				<h2>Recording</h2>
				<dl>
					{Object.entries(facts).map(
						([name, text]) =>
							!!text && (
								<>
									<dt>{name}</dt>
									<dd>{text}</dd>
								</>
							),
					)}
				</dl>
				<Table
					label="Events"
					state={state}
					rows={profile.events}
					columns={[
						{ title: "event", value: (event) => event.event },
						{ title: "samples", value: (event) => event.samples },
						{
							title: "total",
							value: (event) => event.weight,
							show: (event) => amount(event.weight, event),
						},
						{ title: "losses", value: (event) => lossText(event.losses) },
					]}
				/>
				<h2>Hot spots</h2>
				<Table<Group>
					label="Hot spots"
					state={state}
					rows={run.group(samples, "symbol").slice(0, HOT_SPOTS)}
					columns={[
						...countColumns<Group>(props),
						{
							title: "symbol",
							value: (row) => row.name,
							show: (row) => <a href={codeLink(run, row.members[0].frame, false)}>{row.name}</a>,
						},
						{ title: "image", value: (row) => baseName(run.value("image", row.members[0])) },
					]}
				/>
			</section>
			<section>
				<h2>Advice</h2>
				{findings.length ? (
					<ol class="advice">
						{findings.map((finding) => (
							<Advice finding={finding} />
						))}
					</ol>
				) : (
					<p>No rule of opadvise found anything.</p>
				)}
				{profile.notes.length > 0 && (
					<>
						<h2>Notes</h2>
						<ul>
							{profile.notes.map((note) => (
								<li>{note}</li>
							))}
						</ul>
					</>
				)}
			</section>
		</div>
	);
}
