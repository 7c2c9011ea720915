"""`python -m experiments.tracking` is `pursuit track`, unless its first word is `check` or `particles`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments.tracking", "track", "check", "particles")
