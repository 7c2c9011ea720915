"""`python -m experiments` is `pursuit`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments")
