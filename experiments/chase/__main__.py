"""`python -m experiments.chase` is `pursuit chase`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments.chase", "chase")
