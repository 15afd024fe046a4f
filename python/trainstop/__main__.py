"""python -m trainstop"""

import sys

if __name__ == "__main__":
    # -m has put the working directory first, where a user's file could stand in for one that we import.
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        del sys.path[0]

    from trainstop.launch.cli import main

    main(sys.argv[1:])
