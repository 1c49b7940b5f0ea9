"""Jobs over files of a few lines, whose results are compared as text."""

import json
import subprocess
from dataclasses import dataclass


@dataclass
class Refused:
    """The run must fail, with a message that holds all these."""

    phrases: tuple

    def __init__(self, *phrases):
        self.phrases = phrases


def total(expression):
    return {"aggregate": {"values": {"v": expression}}}


def select(*items):
    return {"select": list(items)}


def column(*cells, name="x", delimiter=","):
    """A file with a row number `n` beside the cells."""
    quoted = [f'"{cell}"' if delimiter in cell else cell for cell in cells]
    return f"n{delimiter}{name}\n" + "".join(f"{n}{delimiter}{cell}\n" for n, cell in enumerate(quoted, 1))


class Jobs:
    def __init__(self, program, folder, device="cpu"):
        self.program, self.folder, self.device = program, folder, device

    def put(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")

    def command(self, *arguments):
        return subprocess.run([self.program, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=300)

    def save(self, *steps, **others):
        self.put({"job.yaml": json.dumps({"graphynx": 1, "flows": {**others, "main": steps}}, ensure_ascii=False)})
        return "job.yaml"

    def outcome(self, *steps, **others):
        """The lines under the header, parted by `|`, or None; and the messages."""
        done = self.command("run", self.save(*steps, {"write": "out/rows.csv"}, **others), "--device", self.device)
        assert done.returncode in (0, 1, 2), done.stderr
        lines = (
            (self.folder / "out/rows.csv").read_text(encoding="utf-8").splitlines() if done.returncode == 0 else None
        )
        return lines and "|".join(lines[1:]), done.stderr

    def check(self, wanted, *steps, **others):
        rows, messages = self.outcome(*steps, **others)
        if isinstance(wanted, Refused):
            assert rows is None
            assert all(phrase in messages for phrase in wanted.phrases), messages
        else:
            assert rows == wanted, messages
