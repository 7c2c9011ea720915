"""`python -m experiments.search` is `pursuit search`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments.search", "search")
