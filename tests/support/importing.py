"""Runs `import` as users do, and writes small logs for it."""

import json
from dataclasses import dataclass

from tests.support.repos import run_cli

KEY = {"KERNOS_PSEUDONYM_KEY": "a key of sixteen or more characters"}


@dataclass
class Imported:
    code: int
    said: str
    """This is its standard error."""
    cases: list | None
    """They are None if no corpus was written."""


def run_import(folder, log, source, *options, map=None, name="log.jsonl", env=None):
    """Imports text, bytes or a list of values, one a line, from a file of this name into out.jsonl."""
    if isinstance(log, list):
        log = "".join(json.dumps(each) + "\n" for each in log)
    (folder / name).write_bytes(log if isinstance(log, bytes) else log.encode())
    if map is not None:
        (folder / "map.yml").write_text(map, encoding="utf-8")
        options = (*options, "--map", "map.yml")
    out = folder / "out.jsonl"
    out.unlink(missing_ok=True)
    done = run_cli("import", name, "--from", source, "-o", out.name, *options, cwd=folder, env=env)
    assert "Traceback" not in done.stderr
    assert (done.stdout, out.exists()) == ("", done.returncode == 0), done.stderr
    cases = [json.loads(line) for line in out.read_bytes().splitlines()] if out.exists() else None
    return Imported(done.returncode, done.stderr, cases)


def calls(*each):
    """Returns an OpenAI message with calls, each given as its id, its tool and its arguments."""
    functions = [
        {
            "id": call_id,
            "type": "function",
            "function": {"name": tool, "arguments": args if isinstance(args, str) else json.dumps(args)},
        }
        for call_id, tool, args in each
    ]
    return {"role": "assistant", "content": None, "tool_calls": functions}


def answer(call_id, result):
    content = result if isinstance(result, str) else json.dumps(result)
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def conversation(*messages, **more):
    return {"messages": [{"role": "user", "content": "Hello"}, *messages], **more}
