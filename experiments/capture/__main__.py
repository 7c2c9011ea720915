"""`python -m experiments.capture` is `pursuit capture`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments.capture", "capture")
