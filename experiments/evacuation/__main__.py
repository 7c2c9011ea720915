"""`python -m experiments.evacuation` is `pursuit evacuate`."""

from experiments.cli.main import main

if __name__ == "__main__":
    main("python -m experiments.evacuation", "evacuate")
