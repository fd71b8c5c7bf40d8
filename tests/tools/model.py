"""A plain model of a profile, for crossings.py: a list of samples, and sums over it."""
import collections
import dataclasses
import subprocess

START = 1_900_000_000  # seconds since 1970
SLICE_MS = 100
WAIT_KINDS = {"lock": 1, "disk": 2, "sleep": 4}
EVENTS = {"cpu-clock": "1000000|8", "page-faults": "1|0", "off-cpu": "1|72"}

Function = collections.namedtuple("Function", "image title frame")
CUT = Function("[unknown]", "[cut]", "cut")
SYSTEM_IMAGES = ("vmlinux", "/lib/libc.so.6")


@dataclasses.dataclass
class Sample:
    labels: dict
    stack: list  # of Function, outermost first
    samples: int
    weight: int
    waits: int = 0
    longest: int = 0
    waker: Function = None

    def value(self, key):
        if key in ("symbol", "image"):
            return getattr(self.stack[-1], "title" if key == "symbol" else "image")
        if key == "waiter":
            return self.waiter() if self.labels["event"] == "off-cpu" else "[running]"
        return self.labels[key]

    def waiter(self):
        own = [f for f in reversed(self.stack) if f != CUT and f.image not in SYSTEM_IMAGES]
        with_lines = [f for f in own if f.image == self.labels["executable"] and "+0x" in f.frame]
        return (with_lines + own + [CUT._replace(title="[unknown]")])[0].title


def named(image, *names):
    return [Function(image, name, f"{image}={name}") for name in names]


def build_namesakes(folder):
    """A real program with a static step() in each of two files. Returns it and its functions."""
    for name in "ab":
        (folder / f"{name}.c").write_text(
            f"static void step(void) {{}}\nvoid from_{name}(void) {{ step(); }}\n"
        )
    (folder / "main.c").write_text("int main(void) {}\n")
    program = str(folder / "app")
    subprocess.run(["gcc", "-g", "-fpie", "-pie", "a.c", "b.c", "main.c", "-o", program],
                   cwd=folder, check=True)
    files = iter(["a.c", "b.c"])
    functions = []
    for line in subprocess.check_output(["nm", "-n", program], text=True).splitlines():
        address, name = line[:16], line.split()[-1]
        if name in ("step", "from_a", "from_b", "main"):
            title = f"step ({next(files)})" if name == "step" else name
            functions.append(Function(program, title, f"{program}+{int(address, 16) + 2:#x}"))
    return program, functions


def generate(random, program, functions):
    pool = functions + named("/bin/other", "main", "parse") + named("/lib/libz.so", "inflate")
    leaves = named("/lib/libc.so.6", "memcpy", "read") + named("vmlinux", "schedule")
    threads = [
        {
            "rank": rank, "host": f"node{rank % 2}", "pid": 100 + 10 * rank,
            "tid": 100 + 10 * rank + number, "thread": f"worker{number}",
            "executable": "/bin/other" if rank == 2 else program,
            "process": "other" if rank == 2 else "app",
            "command": f"app --input=part{rank}.dat", "cgroup": f"/job/{rank % 2}",
        }
        for rank in range(3)
        for number in range(2)
    ]
    samples = []
    for _ in range(150):
        labels = dict(random.choice(threads), event=random.choice(list(EVENTS)))
        labels.update(time=random.randrange(6) * SLICE_MS / 1000, cpu=random.randrange(3),
                      region=random.choice(["[unknown]", "load", "solve"]), wait="running")
        stack = random.choices(pool, k=random.randint(1, 5))
        if random.random() < 0.4:
            stack.append(random.choice(leaves))
        if random.random() < 0.15:
            stack.insert(0, CUT)
        # Weights are large and various, so that no two sums tie.
        sample = Sample(labels, stack, random.randint(1, 40), random.randrange(10**6, 10**9))
        if labels["event"] == "off-cpu":
            labels["wait"] = random.choice(list(WAIT_KINDS))
            sample.waits = random.randint(1, sample.samples)
            sample.longest = random.randrange(sample.weight // sample.waits, sample.weight + 1)
            sample.waker = random.choice(functions) if labels["wait"] == "lock" else None
        samples.append(sample)
    return samples


def describe(sample):
    labels = sample.labels
    frames = "|".join(function.frame for function in sample.stack)
    yield f"event|{labels['event']}|{EVENTS[labels['event']]}"
    yield "thread|{pid}|{tid}|{thread}|{executable}|command|{command}|cgroup|{cgroup}".format(
        **labels
    )
    yield f"cpu|{labels['cpu']}"
    yield f"slice|{round(labels['time'] * 1000 / SLICE_MS)}"
    yield f"region|{labels['region'].replace('[unknown]', '')}"
    yield "plain"
    if sample.waits:
        yield f"wait|{WAIT_KINDS[labels['wait']]}"
        yield f"waits|{sample.waits}x{sample.longest}|{frames}"
    if sample.waker:
        yield f"woken|{sample.waits}x{sample.weight}|{sample.waker.frame}|{frames}"
    yield f"sample|{sample.samples}x{sample.weight}|{frames}"


def record(mksession, folder, samples):
    """Writes a part for each rank."""
    for rank in sorted({sample.labels["rank"] for sample in samples}):
        facts = {
            "stack.depth": 64, "host": f"node{rank % 2}", "job": "j", "rank": rank,
            "time.start": START * 10**9, "time.duration": 10**9, "time.slice-ms": SLICE_MS,
        }
        lines = [f"meta|{key}|{value}" for key, value in facts.items()]
        for sample in samples:
            if sample.labels["rank"] == rank:
                lines += describe(sample)
        subprocess.run([mksession, folder], input="\n".join(lines), text=True, check=True)


def sums(samples, keys_of):
    """From each key that keys_of() gives for a sample, to the samples that have it."""
    groups = collections.defaultdict(list)
    for sample in samples:
        for key in set(keys_of(sample)):
            groups[key].append(sample)
    return groups


def counts(samples, keys_of):
    return {
        key: (sum(s.samples for s in group), sum(s.weight for s in group))
        for key, group in sums(samples, keys_of).items()
    }
