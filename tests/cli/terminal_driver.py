"""Runs the program in a real pseudo-terminal, and keeps the screen that a person would see."""

import codecs
import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

from conftest import PATIENCE, PROGRAM, ROOT, SANITIZER_MARKS, clean_environment, wait_until

PROMPT = "trainstop> "
CTRL_C, CTRL_D, UP, LEFT, BACKSPACE = "\x03", "\x04", "\x1b[A", "\x1b[D", "\x7f"
TOKEN = re.compile(r"\x1b\[([0-9;?]*)([@-~])|[^\x1b]|\x1b[^\[]", re.DOTALL)


def tiny_spec(steps=10**9, loss="mean(softmax_cross_entropy(output, label))"):
    return {
        "version": 1,
        "params": {"batch_size": 4, "learning_rate": 0.01, "max_steps": steps},
        "input": {"format": "synthetic", "records": 16, "x": {"shape": [3]}, "label": {"classes": 2}},
        "model": {"output": "dense(x, 2)", "loss": loss},
        "train": {"minimize": "loss", "optimizer": "adam"},
    }


FAILING_SPEC = tiny_spec(steps=5, loss="mean(log(output * 0))")


class Screen:
    """As much of xterm as the program uses, with rows that never scroll away."""

    def __init__(self, width):
        self.width, self.rows, self.row, self.column = width, [[]], 0, 0

    def feed(self, text):
        """Returns the end of the text, if that is an unfinished sequence."""
        at = 0
        while found := TOKEN.match(text, at):
            at = found.end()
            if found[2]:
                self.obey(found[2], int(found[1]) if found[1].isdigit() else 1)
            else:
                self.put(found[0])
        return text[at:]

    def put(self, character):
        if character == "\n" or (character >= " " and self.column == self.width):
            self.row += 1
            self.rows += [[]] * (self.row == len(self.rows))
        if character == "\r" or (character >= " " and self.column == self.width):
            self.column = 0
        if character == "\b":
            self.column -= 1
        if character >= " ":
            cells = self.rows[self.row]
            cells += " " * (self.column + 1 - len(cells))
            cells[self.column] = character
            self.column += 1

    def obey(self, letter, count):
        cells = self.rows[self.row]
        self.row -= count * (letter == "A")
        self.column = {"C": self.column + count, "D": self.column - count, "G": count - 1}.get(
            letter, self.column
        )
        if letter in "JK":
            del cells[self.column :]
        if letter == "J":
            del self.rows[self.row + 1 :]
        if letter == "P":
            del cells[self.column : self.column + count]
        if letter == "@":
            cells[self.column : self.column] = " " * count

    def text(self):
        """Rows that are full are joined to the next."""
        lines = ("".join(cells) for cells in self.rows)
        return "".join(line if len(line) == self.width else line.rstrip() + "\n" for line in lines).rstrip(
            "\n"
        )


class Terminal:
    def __init__(self, arguments, rows=200, width=200, stdout=None, **environment):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", rows, width, 0, 0))
        self.modes = termios.tcgetattr(self.slave)
        # After Ctrl-C the kernel drops pending output, which can include a quick program's answer to it.
        self.modes[3] |= termios.NOFLSH
        termios.tcsetattr(self.slave, termios.TCSANOW, self.modes)
        self.process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=ROOT,
            env=clean_environment(**{"TERM": "xterm", "NO_COLOR": "", "LANG": "C", **environment}),
            stdin=self.slave,
            stdout=stdout or self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.screen, self.raw, self.unfinished, self.seen = Screen(width), "", "", 0
        self.decoder = codecs.getincrementaldecoder("utf-8")()

    def read(self, timeout):
        if not select.select([self.master], [], [], timeout)[0]:
            return False
        text = self.decoder.decode(os.read(self.master, 65536))
        self.raw += text
        self.unfinished = self.screen.feed(self.unfinished + text)
        return True

    def wait_for(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            has_ended = self.process.poll() is not None
            is_stuck = not self.read(0.02) and (has_ended or time.monotonic() > deadline)
            assert not is_stuck or condition(), f"gave up waiting for {what}:\n{self.screen.text()}"

    def expect(self, wanted, then=None):
        """Waits for new text, and for the screen to end with `then`. Returns all that is new."""

        def is_shown():
            new = self.screen.text()[self.seen :]
            return wanted in new and (
                then is None or new[new.index(wanted) + len(wanted) :].endswith(then.rstrip())
            )

        self.wait_for(is_shown, repr(wanted))
        text, start = self.screen.text(), self.seen
        self.seen = text.rfind("\n") + 1
        return text[start:]

    def type(self, keys):
        os.write(self.master, keys.encode())

    @contextlib.contextmanager
    def frozen(self):
        """The program sees what happens meanwhile all at once, and a line that is typed is there for it."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
            wait_until(lambda: select.select([self.slave], [], [], 0)[0], "the keys to arrive")
        finally:
            self.process.send_signal(signal.SIGCONT)

    def run(self, line, wanted, then=PROMPT):
        self.type(line + "\r")
        return self.expect(wanted, then)

    def exit_status(self):
        """Also fails if the terminal is not left as it was found."""
        self.wait_for(lambda: self.process.poll() is not None, "the end")
        while self.read(0):
            pass
        assert not any(mark in self.raw for mark in SANITIZER_MARKS), self.raw
        assert termios.tcgetattr(self.slave) == self.modes
        return self.process.returncode

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        for file in filter(None, (self.master, self.slave)):
            os.close(file)


def open_terminals(folder):
    """The body of a fixture: a function that starts the program, with a home and a TMPDIR of its own."""
    opened = []
    (folder / "tmp").mkdir()

    def start(*arguments, **options):
        own = {"HOME": folder / "home", "XDG_STATE_HOME": "", "TMPDIR": folder / "tmp", "PAGER": ""}
        opened.append(Terminal(arguments, **{**own, **options}))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


def start_job(server, spec=None, **options):
    """Returns the id of a session that has stopped."""
    session = server.call("session.create", spec=spec or tiny_spec(), **{"paused": True, **options})["id"]
    assert server.call("session.wait", id=session, timeout=PATIENCE)["state"] == "paused"
    return session


def link_to(server, session=None):
    return f"{server.url}/#token={server.token}" + (f"&session={session}" if session else "")
