"""For the launcher: prints what is wrong with a policy, and then exits with 2."""

import sys

from trainstop.probe.policy.file import read_policies
from trainstop.probe.refusal import Refusal

if __name__ == "__main__":
    try:
        read_policies(sys.argv[1])
    except Refusal as refusal:
        sys.stdout.buffer.write(str(refusal).encode(errors="replace"))
        sys.exit(2)
