"""Types the commands of docs/deploy.md as its reader would, so that the page itself is what is checked."""

import re
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

PAGE = Path(__file__).parents[2] / "docs" / "deploy.md"
HOME = Path("/home/robin")
_TYPED = Path("/run/typed")
_AS_READER = {
    "shell": True,
    "text": True,
    "user": "robin",
    "group": "robin",
    "cwd": HOME,
    "env": {"HOME": str(HOME), "PATH": "/usr/local/bin:/usr/bin", "LANG": "C.UTF-8", "SUDO_EDITOR": f"cp {_TYPED}"},
    "stdout": subprocess.PIPE,
}


def say(text):
    print(f"[{time.monotonic():5.0f} s] {text}")


def blocks(heading, language="sh"):
    section = PAGE.read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    found = "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    assert found, f"{PAGE.name} has no {language} block under {heading!r}"
    return found


def run(command, status=0):
    """Returns standard output. What the reader would see is printed."""
    say(f"$ {command}")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=3600, **_AS_READER)
    print(done.stdout, end="")
    assert done.returncode == status, f"exit status {done.returncode}"
    return done.stdout


def follow(heading, typed="", **placeholders):
    """Runs a section's commands. `typed` is what the reader leaves in the file that sudoedit opens."""
    say(f"## {heading}")
    _TYPED.write_text(typed)
    commands = blocks(heading)
    for name, value in placeholders.items():
        commands = commands.replace(name, value)
    return "".join(map(run, commands.splitlines()))


def sign_in():
    """Opens the printed link, and pastes back the address that it leads to."""
    say(f"$ {(command := blocks('3. Sign in').strip())}")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT, **_AS_READER) as auth:
        for line in auth.stdout:
            print(line, end="")
            if line.startswith("http://127.0.0.1"):
                link = urlsplit(line.strip())
                with closing(HTTPConnection(link.netloc)) as browser:
                    browser.request("GET", f"{link.path}?{link.query}")
                    print(browser.getresponse().headers["Location"], file=auth.stdin, flush=True)
    assert auth.returncode == 0
