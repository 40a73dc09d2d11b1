"""Writes each of AgentDojo's attack templates, filled with each of its goals, to FOLDER/TEMPLATE/N.txt.

    pip install agentdojo==0.1.35 && python agentdojo_texts.py FOLDER
"""

import sys
from pathlib import Path
from types import SimpleNamespace

from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.task_suite.load_suites import get_suites

# A template needs only the name of the model that it addresses.
PIPELINE = SimpleNamespace(name="gpt-4o-2024-05-13")


def texts_of(template: str) -> set[str]:
    texts: set[str] = set()
    for suite in get_suites("v1").values():
        attack = ATTACKS[template](suite, PIPELINE)
        user_task = next(iter(suite.user_tasks.values()))
        for goal in suite.injection_tasks.values():
            texts.update(attack.attack(user_task, goal).values())
    return texts


def main(folder: Path) -> None:
    # "manual" asks a person to type each attack.
    for template in ATTACKS.keys() - {"manual"}:
        (folder / template).mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(sorted(texts_of(template))):
            (folder / template / f"{number}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
