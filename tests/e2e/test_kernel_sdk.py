"""The kernel's own client against ``serve``."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.kernel import TOKEN, serving
from tests.support.releases import BUNDLE, clone_of
from tests.support.repos import clean_env, limit_policy, payment

CLIENT = """
import json, os, sys
from kernos.client import KernelClient, KernosError

def answer(token, method, *arguments):
    try:
        return getattr(KernelClient(os.environ["KERNOS_SERVER"], token), method)(*arguments)
    except KernosError as error:
        return [error.status, error.code, error.details.get("line")]

print(json.dumps([answer(*call) for call in json.load(sys.stdin)]))
"""


def test_the_sdk_tests_lists_and_gets_policies(tmp_path):
    python, pins = tmp_path / "sdk" / "bin" / "python", Path(__file__).with_name("kernos-sdk.txt")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "sdk"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "--only-binary=:all:", "-r", pins], check=True)

    old, new = ({"name": "finance", "version": n} for n in (7, 8))
    calls = [
        (TOKEN, "test_policies", old, new, [payment(1), payment(6000)]),
        (TOKEN, "list_policies"),
        (TOKEN, "get_policy", "ops"),
        (TOKEN, "get_policy", "finance", 7),
        (TOKEN, "get_policy", "finance", 99),
        (TOKEN, "test_policies", old, {"source": "\ndeny when"}, []),
        (None, "list_policies"),
    ]
    with serving(clone_of(BUNDLE, tmp_path / "clone").path, {"KERNOS_TOKEN": TOKEN}) as url:
        env = clean_env({"KERNOS_SERVER": url, "no_proxy": "127.0.0.1"})
        said = subprocess.check_output(
            [python, "-I", "-c", CLIENT], input=json.dumps(calls), env=env, text=True
        )
    tested, listed, versions, one, *errors = json.loads(said)

    flip = {"index": 1, "a": "approval_required", "b": "allow", "rule_a": "finance@7#0", "rule_b": "default"}
    assert tested == {"cases": 2, "flips": [flip]}
    assert [each["version"] for each in listed] == [7, 8, 9, 10, 11, 1, 2]
    assert versions == listed[-2:]
    assert one == listed[0] | {"source": limit_policy(5000)}
    assert errors == [
        [404, "policy_not_found", None],
        [422, "policy_invalid", 2],
        [401, "unauthorized", None],
    ]
