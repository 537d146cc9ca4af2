"""Made-up run folders, written straight from the records. No figure in them is a result."""

import random
from datetime import UTC, datetime

from bench.core.agent import AgentInfo
from bench.core.answer import Answer
from bench.core.arm import ArmInfo, ToolSpec, Variant
from bench.core.cost import Price, Usage
from bench.core.protocol import Limits
from bench.core.transcript import Reply, ToolResult, Transcript, Turn
from bench.runs.folder import CHARGES, EPISODES, MANIFEST, TASKS, RunFolder
from bench.runs.records import Charge, Episode, Manifest, Measures, StartedArm
from bench.scoring.task import Task
from bench.scoring.typed import TypedCheck
from bench.suites.spec import SuiteSpec

GRID = {
    "files": ("files", "generic"),
    "duckdb": ("duckdb", "generic"),
    "timescaledb": ("timescaledb", "generic"),
    "timelake-sql": ("timelake", "generic"),
    "timelake-mcp": ("timelake", "timeseries"),
    "duckdb-mcp": ("duckdb", "timeseries"),
    "timescaledb-mcp": ("timescaledb", "timeseries"),
}
FAMILIES = ("lookup", "window", "compare", "anomaly", "root-cause", "gaps", "as-of", "counter", "trend", "refusal")
PRICE = Price(input=2.0, output=10.0, cache_write=2.5, cache_read=0.2)
MODEL = AgentInfo(name="model", kind="model", model="made-up", settings={"effort": "medium"}, price=PRICE)
SCRIPT = AgentInfo(name="reference", kind="scripted")
OUTSIDE = AgentInfo(name="mine", kind="outside")
HOSTILE = (
    '=1+1 </script><img src=x onerror="window.hit=1"><!-- | **bold** [link](http://127.0.0.1:9) '
    "\x1b[2J\x1b]0;title\x07 \u202e\nsecond line"
)


def make_tasks(templates=20, each=2, **fields):
    return [
        Task(
            **{
                "id": f"t{template:02d}-{number}",
                "template": f"t{template:02d}",
                "family": FAMILIES[template % len(FAMILIES)],
                "workload": "plant",
                "question": f"What was the mean pressure of machine {template} on day {number}?",
                "expected": Answer(value=6.0, unit="bar"),
                "check": TypedCheck(tolerance=0.01),
                "intents": tuple(range(1, 2 + template % 7)),
                **fields,
            }
        )
        for template in range(templates)
        for number in range(each)
    ]


def number_of(task):
    return int(task.template[1:])


def by_chance(accuracies):
    """A `play` in which each arm has about this accuracy, and bytes that depend on arm and task."""

    def play(variant, task, repeat):
        luck = random.Random(f"{variant.label}{task.id}{repeat}")
        size = (3 + number_of(task) % 5) * (300 + 100 * list(accuracies).index(variant.label)) * luck.uniform(0.7, 1.3)
        correct = luck.random() < accuracies[variant.label]
        trap = None if correct else luck.choice(["max-minus-min", "plain-mean", None])
        return {"correct": correct, "diagnosis": trap, "bytes_returned": round(size), "tool_calls": luck.randint(2, 6)}

    return play


def failed(sql, text, tool="run_sql"):
    return tool, {"sql": sql}, {"text": text, "is_error": True}


def make_episode(
    agent, variant, task, repeat, attempt, correct=True, text="value\n6", answer=None, tool="run_sql", **measured
):
    """`before` gives earlier turns, each a list of calls: a tool, its arguments, and the fields of its result."""
    earlier = [
        Turn(
            reply=Reply(
                content=[{"type": "tool_use", "id": "c", "name": name, "input": given} for name, given, _ in calls],
                stop_reason="tool_use",
            ),
            results=[ToolResult(call_id="c", **result) for *_, result in calls],
        )
        for calls in measured.pop("before", ())
    ]
    size = measured.get("bytes_returned", 1000)
    usage = Usage(input_tokens=size, output_tokens=100, cache_read_tokens=2000, cache_write_tokens=400)
    usage = usage if agent.kind == "model" else None
    outcome = measured.pop("outcome", "infra_error" if correct is None else "answered")
    answer = answer or Answer(value=6.0 if correct else 7.5, unit="bar", explanation="I averaged the day's readings.")
    query = {"type": "tool_use", "id": "c1", "name": tool, "input": {"sql": "SELECT avg(value)\nFROM readings"}}
    submit = {"type": "tool_use", "id": "c2", "name": "submit_answer"}
    turns = (
        Turn(
            reply=Reply(content=({"type": "text", "text": text[:300]}, query), stop_reason="tool_use", usage=usage),
            results=(ToolResult(call_id="c1", text=text, seconds=measured.pop("call_seconds", None)),),
        ),
        Turn(
            reply=Reply(
                content=({**submit, "input": answer.model_dump(mode="json", exclude_none=True)},),
                stop_reason="tool_use",
                usage=usage and Usage(),
            )
        ),
    )
    measures = {
        **variant.model_dump(),
        **task.model_dump(include={"template", "family", "workload"}),
        **(usage.model_dump() if usage else dict.fromkeys(Usage.model_fields)),
        "task_id": task.id,
        "band": task.band,
        "repeat": repeat,
        "outcome": outcome,
        "correct": correct,
        "score": None if correct is None else float(correct),
        "reason": "" if correct else "the value is outside the tolerance",
        "diagnosis": None,
        "executed": None,
        "turns": 2,
        "tool_calls": 1,
        "tool_errors": 0,
        "bytes_returned": size,
        "bytes_read": size + 5000,
        "discovery_calls": 0,
        "query_calls": measured.get("tool_calls", 1) - measured.get("discovery_calls", 0),
        "seconds": 1.5,
        "usd": agent.price.usd(usage) if agent.price else None,
        "usd_at_most": agent.price.usd_at_most(usage) if agent.price else None,
        **measured,
    }
    answered = outcome == "answered"
    return Episode(
        attempt=attempt,
        measures=Measures(**measures),
        answer=answer if answered else None,
        transcript=Transcript(
            prompt=task.question,
            turns=(*earlier, *(turns if answered else turns[:1])),
            outcome=outcome,
            detail="" if answered else "the API did not answer",
        ),
    )


def make_run(path, arms=("duckdb", "timelake-mcp"), play=lambda *_: {}, tasks=None, agent=MODEL, **fields):
    """`play(variant, task, repeat)` gives an episode's figures, a list for several attempts, or None for none."""
    tasks = {task.id: task for task in tasks or make_tasks()}
    variants = tuple(Variant(arm=arm) if isinstance(arm, str) else arm for arm in arms)
    manifest = Manifest(
        **{
            "kit_version": "0.1.0",
            "created": datetime(2026, 1, 1, tzinfo=UTC),
            "suite": SuiteSpec(name="made-up"),
            "suite_fingerprint": "5" * 64,
            "data_fingerprint": "d" * 64,
            "task_ids": tuple(tasks),
            "variants": variants,
            "agent": agent,
            "max_turns": 20,
            "prompt_hash": "9" * 64,
            "arms": tuple(started(variant) for variant in variants),
            **fields,
        }
    )
    episodes = []
    for key in manifest.planned():
        variant, task = Variant(arm=key.arm, without=key.without), tasks[key.task_id]
        played = play(variant, task, key.repeat)
        for figures in [] if played is None else played if isinstance(played, list) else [played]:
            episodes.append(make_episode(agent, variant, task, key.repeat, f"{path}-{len(episodes)}", **figures))
    charges = [
        Charge(attempt=episode.attempt, usage=turn.reply.usage)
        for episode in episodes
        for turn in episode.transcript.turns
        if turn.reply.usage
    ]
    path.mkdir(parents=True)
    (path / MANIFEST).write_text(manifest.model_dump_json())
    for name, records in ((TASKS, tasks.values()), (EPISODES, episodes), (CHARGES, charges)):
        (path / name).write_text("".join(record.model_dump_json() + "\n" for record in records))
    return RunFolder(path)


def started(variant, instructions="Query the database.", changes=None):
    engine, toolset = GRID.get(changes.base if changes else variant.arm, (None, None))
    info = ArmInfo(
        runtime="docker",
        engine=engine,
        toolset=toolset,
        instructions=instructions,
        tools=(ToolSpec(name="run_sql", description="Run a query.", input_schema={"type": "object"}),),
        limits=Limits(),
        sql_tool=("run_sql", "sql"),
        changes=changes,
        versions={"timescaledb": "2.19.3", "edition": "apache"} if engine == "timescaledb" else {"engine": "1.0"},
    )
    return StartedArm(variant=variant, info=info, tools_hash=info.tools_hash, system_prompt="Answer the question.")
