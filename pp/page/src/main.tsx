// The frame around the views: the run, the tabs and the theme.
import { group } from "d3-array";
import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { asProblem, type Loading, Pool, useLoaded } from "./load";
import { Banner } from "./parts/banner";
import { Filtered } from "./parts/filters";
import { Choice } from "./parts/inputs";
import { Loaded, Notice } from "./parts/notice";
import { useProfiler } from "./profiler";
import type { Run } from "./run";
import { link, useUrlState } from "./state";
import { type Tab, TABS } from "./tabs";
import type { PoolProps } from "./view";

const CURRENT = "current";

const tabLink = (tab: Tab) =>
	link({ view: tab.name, q: undefined, zoom: undefined, open: undefined });

function chosenTab({ pool, state }: PoolProps): Tab {
	const wanted = state.get("view") ?? (pool.index.is_difference ? "compare" : "overview");
	const isAllowed = wanted !== "control" || pool.index.is_live;
	return TABS.find(({ name }) => name === wanted && isAllowed) ?? TABS[0];
}

/** Saving moves the current session's samples, so the one that was saved last stands in for it. */
function loadRun(pool: Pool, name: string): Promise<Run> {
	return pool.firstReadable(name === CURRENT ? [name, ...pool.index.runs] : [name]);
}

function Frame(props: PoolProps): JSX.Element {
	const { pool, state } = props;
	const chosen = chosenTab(props),
		{ OfRun, OfPool } = chosen;
	const wanted = state.get("run") ?? pool.index.runs[0],
		theme = state.get("theme") ?? "auto";
	const loading = useLoaded(() => loadRun(pool, wanted), [pool, wanted]);
	const name = loading.value?.name ?? wanted;
	const offered = TABS.filter((tab) => tab === chosen || !tab.has || tab.has(pool, loading.value));
	const groups = group(offered, (tab) => tab.group);
	const siblings = groups.get(chosen.group) ?? [];
	document.documentElement.dataset.theme = theme;
	return (
		<>
			<header>
				<h1>opview</h1>
				<nav aria-label="Questions">
					{Array.from(groups, ([title, [first]]) => (
						<a href={tabLink(first)} aria-current={title === chosen.group}>
							{title}
						</a>
					))}
				</nav>
				{pool.index.runs.length > 1 && (
					<Choice label="Run" name="run" value={name} options={pool.index.runs} />
				)}
				<Choice label="Theme" name="theme" value={theme} options={["auto", "light", "dark"]} />
			</header>
			{chosen.group !== chosen.title && (
				<nav aria-label="Views" class="views">
					{siblings.map((tab) => (
						<a href={tabLink(tab)} aria-current={tab === chosen && "page"}>
							{tab.title}
						</a>
					))}
				</nav>
			)}
			<main data-view={chosen.name}>
				<Banner {...props} />
				{OfPool && <OfPool {...props} />}
				{OfRun && name !== wanted && (
					<Notice
						text={`this is the saved session ${name}`}
						remedy="The current one has no samples."
					/>
				)}
				{OfRun && (
					<Loaded of={loading}>
						{(run) => (
							<Filtered
								key={name}
								{...props}
								run={run}
								View={OfRun}
								showsMeans={chosen.showsMeans}
							/>
						)}
					</Loaded>
				)}
			</main>
		</>
	);
}

function App(): JSX.Element {
	const [opened, setOpened] = useState<Loading<Pool>>({});
	const state = useUrlState();
	// What is already shown outlasts a lost link.
	const reload = () =>
		void Pool.open().then(
			(value) => setOpened({ value }),
			(error: unknown) =>
				setOpened((known) => (known.value ? known : { problem: asProblem(error) })),
		);
	const profiler = useProfiler(
		!!opened.value?.index.is_live,
		state.get("view") === "control",
		reload,
	);
	useEffect(reload, []);
	if (opened.problem && profiler.outage) return <Banner profiler={profiler} />;
	return (
		<Loaded of={opened}>{(pool) => <Frame pool={pool} state={state} profiler={profiler} />}</Loaded>
	);
}

render(<App />, document.getElementById("app") ?? document.body);
