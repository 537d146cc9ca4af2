"""Episodes as trajectories in ATIF, the Agent Trajectory Interchange Format that Harbor reads."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.agents.submission import submit_tool
from bench.core.blocks import Reasoning, Text
from bench.core.cost import Price, Usage, total_usage, total_usd
from bench.core.errors import InputError
from bench.core.frozen import digest
from bench.core.progress import progress
from bench.core.transcript import Turn
from bench.report.output import writing
from bench.runs.folder import RunFolder
from bench.runs.records import Episode, EpisodeKey

SCHEMA_VERSION = "ATIF-v1.7"

Json = dict[str, Any]


def write_trajectories(run: RunFolder, out: Path) -> int:
    """One file for each episode. Returns how many were written."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. ATIF has one file for each episode, so give --out a folder.")
    names = {_file_name(measures.key) for measures in run.measures() if measures.task_id in run.tasks}
    if out.exists() and any(file.name not in names for file in out.iterdir()):
        raise InputError(f"{out} holds files that are not this run's trajectories. Choose an empty or new folder.")
    out.mkdir(parents=True, exist_ok=True)
    with progress("Writing trajectories", len(names)) as advance:
        for episode in run.episodes():
            if episode.measures.task_id not in run.tasks:  # Its line is damaged.
                continue
            text = json.dumps(trajectory(run, episode), indent=1)
            file = out / _file_name(episode.measures.key)
            with writing(file):
                file.write_text(text + "\n", encoding="utf-8")
            advance(1)
    return len(names)


def trajectory(run: RunFolder, episode: Episode) -> Json:
    manifest, measures, transcript = run.manifest, episode.measures, episode.transcript
    agent, arm = manifest.agent, manifest.started(measures.variant)
    tools = [
        *(arm.info.tools if arm and manifest.mode == "agent" else ()),
        submit_tool(run.tasks[measures.task_id].form, arm.info.language if arm else None),
    ]
    steps = [
        *([{"source": "system", "message": arm.system_prompt}] if arm else []),
        {"source": "user", "message": transcript.prompt},
        *(step for turn in transcript.turns for step in _steps(turn, agent.price)),
    ]
    requests = [turn.reply.usage for turn in transcript.turns if turn.reply.usage]
    totals = _metrics(total_usage(requests), measures.usd) if requests else {}
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": episode.attempt,
        "agent": {
            "name": f"ts-agent-bench: {agent.label}",
            "version": manifest.kit_version,
            "model_name": agent.model,
            "tool_definitions": [
                {
                    "type": "function",
                    "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
                }
                for tool in tools
            ],
            "extra": {"kind": agent.kind, "settings": agent.settings},
        },
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": {**{f"total_{name}": value for name, value in totals.items()}, "total_steps": len(steps)},
        "extra": {"suite": manifest.suite.name, "mode": manifest.mode, **measures.model_dump(mode="json")},
    }


def _steps(turn: Turn, price: Price | None) -> Iterator[Json]:
    reply = turn.reply

    def written(kind: type[Text | Reasoning]) -> str:
        return "\n\n".join(block.text for block in reply.content if isinstance(block, kind))

    calls = [
        {
            "tool_call_id": call.id,
            "function_name": call.name,
            "arguments": call.arguments if isinstance(call.arguments, dict) else {"malformed": call.arguments},
        }
        for call in reply.calls
    ]
    results = [
        {"source_call_id": result.call_id, "content": result.text, "extra": {"is_error": result.is_error}}
        for result in turn.results
    ]
    optional = {
        "reasoning_content": written(Reasoning),
        "tool_calls": calls,
        "observation": results and {"results": results},
        "metrics": reply.usage and _metrics(reply.usage, total_usd([reply.usage], price)),
    }
    yield {
        "source": "agent",
        "message": written(Text),
        **{name: value for name, value in optional.items() if value},
        "extra": {"stop_reason": reply.stop_reason, "discarded": turn.discarded},
    }
    if turn.follow_up:
        yield {"source": "user", "message": turn.follow_up}


def _metrics(usage: Usage, usd: float | None) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.output_tokens,
        "cached_tokens": usage.cache_read_tokens,
        "cost_usd": usd,
    }


def _file_name(key: EpisodeKey) -> str:
    """Ids may hold any character, so the readable part is made safe and a hash keeps names apart."""
    readable = re.sub(
        r"[^A-Za-z0-9_-]+", "-", "_".join([key.arm, *(f"no-{each}" for each in key.without), key.task_id])
    )
    return f"{readable[:160]}_{key.repeat}_{digest(key)[:8]}.json"
